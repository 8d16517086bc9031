"""The time of a deployment: from an ETDump, or from its partitions on this machine."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from etymon import _core
from etymon._deployment.listing import name_step
from etymon._deployment.steps import Fallback, Partition
from etymon._display import count
from etymon._errors import EtymonError
from etymon._figures import Column, Figures, Row, list_modules, render_figures, render_table
from etymon._origin import Op
from etymon._paths import encode_path
from etymon._profile import Profile

_KEYS = ("seconds", "flops")


class DeviceProfile(Profile):
    """The runtime times a delegate as a whole, so its lines are listed, but not told apart."""

    def __init__(
        self, times: list[tuple[Partition | Fallback, float]], total: float, runs: int
    ) -> None:
        entries = [(_summarize(step), {"seconds": seconds}) for step, seconds in times]
        super().__init__(Figures(_KEYS, entries), total, 0.0, runs)
        self._times, self._ops = times, [step.op for step, _ in times]

    def _render(self, threshold: float) -> str:
        total = self.total or 1
        unit, scale = ("ms", 1e3) if total >= 1e-3 else ("us", 1e6)
        columns = [
            Column(unit, 9, lambda row: f"{row['seconds'] * scale:.3f}"),
            Column("%", 6, lambda row: f"{100 * row['seconds'] / total:.1f}"),
        ]
        steps: list[tuple[str, Row]] = [
            (name_step(x), {"seconds": time}) for x, time in self._times
        ]
        lines = [
            f"{self.total * scale:.3f} {unit} a call in ExecuTorch's runtime: the median of "
            f"{count(self.calls, 'run')}",
            *render_table("step", steps, columns),
        ]
        if self.by_module() or self.by_line():
            lines += render_figures(self._figures, columns, total, threshold)
        return "\n".join(lines)

    def _describe(self) -> dict[str, Any]:
        steps = [
            {"op": step.op.index, "seconds": seconds}
            | (
                {"partition": step.number}
                if isinstance(step, Partition)
                else {"target": step.target}
            )
            for step, seconds in self._times
        ]
        return super()._describe() | {"steps": steps}


def _summarize(step: Partition | Fallback) -> Op:
    """A partition is in the module that holds all its ops, and on a line if it has only one."""
    if isinstance(step, Fallback):
        return step.op
    ops = [op for op in step.ops if list_modules(op)]
    if not ops:
        return step.op
    module = max(set.intersection(*(set(list_modules(op)) for op in ops)), key=len)
    source = step.lines[0] if len(step.lines) == 1 else None
    origin = dataclasses.replace(ops[0].origins[0], module=module, source=source)
    return dataclasses.replace(step.op, origins=(origin,))


def read_etdump(
    core: _core.Deployment,
    steps: Sequence[Partition | Fallback],
    path: str | os.PathLike[str],
    clock: float,
) -> Profile:
    if not (isinstance(clock, int | float) and 0 < clock < float("inf")):
        raise EtymonError(f"the clock must be a positive number of hertz, not {clock!r}")
    encode_path(path)
    try:
        runs, total, ticks = core.read_etdump(Path(path).read_bytes())
    except (OSError, EtymonError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise EtymonError(f"cannot use the ETDump '{os.fspath(path)}': {cause}") from error
    times = [(x, each / clock) for x, each in zip(steps, ticks, strict=True) if each is not None]
    return DeviceProfile(times, total / clock, runs)


def join_profiles(profiles: Sequence[tuple[Partition, Profile]]) -> Profile:
    """Makes one profile of those of the partitions' programs."""
    entries = [
        (partition.ops[op.index], row)
        for partition, profile in profiles
        for op, row in profile._figures.entries
    ]
    each = [profile for _, profile in profiles]
    total, overhead = sum(x.total for x in each), sum(x.overhead for x in each)
    return Profile(Figures(_KEYS, entries), total, overhead, min(x.calls for x in each))
