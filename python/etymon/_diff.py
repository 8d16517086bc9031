"""What changed between two programs or deployments, by module and by line."""

from __future__ import annotations

import dataclasses
import os
from collections import Counter
from collections.abc import Iterable
from typing import Any

from etymon import _core
from etymon._deployment import Deployment
from etymon._errors import EtymonError
from etymon._figures import (
    Column,
    Figures,
    Row,
    get_source,
    label_lines,
    label_modules,
    render_table,
)
from etymon._npu import vela
from etymon._npu.estimate import Estimate
from etymon._origin import Frame, Op
from etymon._program import Program

_HEADINGS = {
    "cycles": "cycles",
    "fallbacks": "on CPU",
    "flops": "FLOPs",
    "weight_bytes": "weight bytes",
    "border_bytes": "border bytes",
    "ops": "ops",
}
_TOTALS = _HEADINGS | {"partitions": "partitions", "peak_sram": "SRAM peak"}


class Diff:
    """The new figures less the old ones. ``diff`` makes one. It is false if nothing changed."""

    __module__ = "etymon"

    def __init__(self, old: _Side, new: _Side, npu: str | None, notes: list[str]) -> None:
        self.before, self.after = old.totals, new.totals
        """The figures of each whole."""
        self.npu = npu
        """The NPU of the cycles, which are Vela's estimates. None if there are none."""
        self.notes = notes
        frames = {key: frame for frame, key in _identify_lines(new.entries).items()}
        moved = {
            frame: frames.get(key) or dataclasses.replace(frame, file=f"(gone) {frame.file}")
            for frame, key in _identify_lines(old.entries).items()
        }
        negated = [(_move(op, moved), {k: -x for k, x in row.items()}) for op, row in old.entries]
        keys = [key for key in _HEADINGS if key in self.before or key in self.after]
        self._figures = Figures(keys, negated + new.entries)
        self._new = new

    def by_module(self) -> dict[str, Row]:
        """The change in each figure, for the modules with any, greatest first."""
        return dict(_keep_changed(self._figures.by_module().items()))

    def by_line(self) -> dict[str, Row]:
        """The same by the new ``FILE:LINE``. A line that is no more starts with "(gone)"."""
        return dict(_keep_changed(self._figures.by_line().items()))

    def report(
        self,
        path: str | os.PathLike[str],
        *,
        title: str | None = None,
        sources: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] = (),
    ) -> None:
        """As ``Program.report`` for the new side, with its lines coloured by their change."""
        from etymon._report import resolve_sources, write_report
        from etymon._report.heat import add_changes, gather_heat

        new = self._new
        heat = gather_heat(new.program, estimate=new.estimate)
        if isinstance(new.subject, Deployment):
            new.subject._mark_steps(heat)
        add_changes(heat, self._figures, _HEADINGS, new.entries)
        for key, name in _TOTALS.items():
            before, after = self.before.get(key, 0), self.after.get(key, 0)
            if before != after:
                heat.chips.append((f"{name}: {before:,} before, {after:,} now", []))
        write_report(new.program, path, heat, title, None, resolve_sources(sources))

    def __bool__(self) -> bool:
        return self.before != self.after or bool(self.by_module() or self.by_line())

    def __repr__(self) -> str:
        return f"<etymon.Diff in {len(self.by_line())} lines>"

    def __str__(self) -> str:
        if not self:
            return "No figure has changed."
        lines = [f"The cycles and the SRAM peak are Vela's estimates for {self.npu}.", ""] * bool(
            self.npu
        )
        totals = [
            (title, {"old": self.before.get(key, 0), "new": self.after.get(key, 0)})
            for key, title in _TOTALS.items()
            if key in self.before or key in self.after
        ]
        sides = [_make_column(side, side, "") for side in ("old", "new")]
        change = Column("change", 14, lambda row: _format(row["new"] - row["old"], "+"))
        lines += render_table("in all", totals, [*sides, change])[1:]
        for title, labelled in (("module", label_modules), ("line", label_lines)):
            rows = _keep_changed(labelled(self._figures))
            keys = [key for key in self._figures.keys if any(row[key] for _, row in rows)]
            if rows:
                lines += render_table(
                    title, rows, [_make_column(_HEADINGS[x], x, "+") for x in keys]
                )
        return "\n".join(lines)

    def _describe(self) -> dict[str, Any]:
        facts = {key: getattr(self, key) for key in ("before", "after", "npu", "notes")}
        return facts | {"modules": self.by_module(), "lines": self.by_line()}


def diff(old: Program | Deployment, new: Program | Deployment, *, npu: str | None = None) -> Diff:
    """Tells which modules and lines gained or lost ops, fallbacks, bytes and cycles.

    Cycles are Vela's estimates for ``npu``, or else for the NPU that two deployments record.
    """
    for each in (old, new):
        if not isinstance(each, Program | Deployment):
            raise EtymonError(f"expected a Program or a Deployment, not {type(each).__name__}")
    sides = [_Side(old), _Side(new)]
    notes = _gather_notes(old, new)
    wants_cycles = npu is not None or (_can_estimate(old) and _can_estimate(new))
    if wants_cycles and npu is None and vela.find_command() is None:
        notes.append("for the cycles, install Arm's Vela compiler: pip install ethos-u-vela")
    elif wants_cycles:
        npu = " and ".join(dict.fromkeys([side.add_estimate(npu) for side in sides]))
    return Diff(sides[0], sides[1], npu, notes)


def _gather_notes(*subjects: Program | Deployment) -> list[str]:
    """A file that only one side lacks shows as a change, so its note names the side."""
    old, new = (list(x._list_notes()) if isinstance(x, Deployment) else [] for x in subjects)
    return [
        *(note if note in new else f"OLD: {note}" for note in old),
        *(f"NEW: {note}" for note in new if note not in old),
    ]


def _can_estimate(subject: Program | Deployment) -> bool:
    partitions = subject.partitions if isinstance(subject, Deployment) else []
    return bool(partitions) and all(x.file and "target" in x.options for x in partitions)


class _Side:
    def __init__(self, subject: Program | Deployment) -> None:
        program = subject._outline if isinstance(subject, Deployment) else subject
        self.subject, self.program = subject, program
        self.estimate: Estimate | None = None
        self.entries: list[tuple[Op, Row]] = [
            (op, {"ops": 1, "flops": int(flops), "weight_bytes": weights})
            for op, (is_constant, flops, weights) in zip(
                program._ops, _core.measure_ops(program._core), strict=True
            )
            if not is_constant and op.name != "executorch.partition"
        ]
        keys = ["ops", "flops", "weight_bytes"]
        if isinstance(subject, Deployment):
            keys += ["fallbacks", "border_bytes"]
            self.entries += [
                (each.op, {"fallbacks": 1, "border_bytes": each.input_bytes + each.output_bytes})
                for each in subject.fallbacks
                if not each.converts
            ]
        self.totals = {key: Figures(keys, self.entries).sum(key) for key in keys}
        if isinstance(subject, Deployment):
            self.totals["partitions"] = len(subject.partitions)

    def add_estimate(self, npu: str | None) -> str:
        self.estimate = estimate = self.subject.estimate(npu)
        self.entries += [(op, {"cycles": row["cycles"]}) for op, row in estimate._figures.entries]
        self.totals |= {"cycles": estimate.cycles, "peak_sram": estimate.peak_sram}
        return estimate.npu


def _identify_lines(entries: Iterable[tuple[Op, Row]]) -> dict[Frame, tuple[Any, ...]]:
    """An edit moves lines, and a checkout moves files, so a line is known by what it says."""
    frames = {source for op, _ in entries if (source := get_source(op))}
    # A copy of a model often has another name.
    has_one_file = len({frame.file for frame in frames}) == 1
    seen: Counter[tuple[Any, ...]] = Counter()
    keys = {}
    for frame in sorted(frames, key=lambda frame: (frame.file, frame.line)):
        name = "" if has_one_file or frame.text else os.path.basename(frame.file)
        key = (name, frame.function, frame.text or frame.line)
        seen[key] += 1
        keys[frame] = (*key, seen[key])
    return keys


def _move(op: Op, moved: dict[Frame, Frame]) -> Op:
    source = get_source(op)
    if source is None:
        return op
    origin = dataclasses.replace(op.origins[0], source=moved[source])
    return dataclasses.replace(op, origins=(origin,))


def _keep_changed(rows: Iterable[tuple[str, Row]]) -> list[tuple[str, Row]]:
    return [(label, row) for label, row in rows if any(row.values())]


def _format(value: float, sign: str) -> str:
    return f"{value:{sign},}" if value or not sign else "."


def _make_column(heading: str, key: str, sign: str) -> Column:
    width = 7 if key in ("ops", "fallbacks") else 14
    return Column(heading, width, lambda row: _format(row[key], sign))
