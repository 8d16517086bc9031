"""What a call of a program costs, by op, module and line."""

from __future__ import annotations

import time
from collections.abc import Mapping
from functools import partial
from typing import Any

from etymon import _core
from etymon._figures import DEFAULT_THRESHOLD, Column, Figures, pick, render_figures
from etymon._program_like import ProgramLike

_SECONDS, _FEWEST_CALLS, _MOST_CALLS = 0.5, 5, 1000


class Profile:
    """The time of one call of a program, in seconds. ``Program.profile`` makes one."""

    __module__ = "etymon"

    def __init__(self, figures: Figures, total: float, overhead: float, calls: int) -> None:
        self._figures = figures
        self._program: ProgramLike | None = None
        self._ops = [op for op, _ in figures.entries]
        self.total = total
        """The wall time of the program: its checks, its kernels and what lies between them."""
        self.overhead = overhead
        """What Python adds to ``total``: passing tensors, allocating and nesting the results."""
        self.calls = calls
        """How many calls were timed."""
        self.flops = figures.sum("flops")
        """The arithmetic operations of a call."""
        self.unattributed = max(total - figures.sum_placed("seconds"), 0.0)
        """The part of ``total`` that has neither a module nor a line."""

    def by_op(self) -> dict[int, float]:
        """Seconds by index in ``program.ops``, slowest first, for the ops that take any."""
        return pick(self._figures.by_op(), "seconds")

    def by_module(self) -> dict[str, float]:
        """Seconds by module path, submodules included, slowest first. The model is ``""``."""
        return pick(self._figures.by_module(), "seconds")

    def by_line(self) -> dict[str, float]:
        """Seconds by ``FILE:LINE`` of each op's source, slowest first."""
        return pick(self._figures.by_line(), "seconds")

    def flops_by_module(self) -> dict[str, float]:
        return pick(self._figures.by_module(), "flops")

    def flops_by_line(self) -> dict[str, float]:
        return pick(self._figures.by_line(), "flops")

    def __repr__(self) -> str:
        return f"<etymon.Profile of {self.total * 1e3:.3g} ms a call>"

    def __str__(self) -> str:
        return self._render(DEFAULT_THRESHOLD)

    def _render(self, threshold: float) -> str:
        total = self.total
        unit, flop_unit, scale = ("ms", "MFLOP", 1e3) if total >= 1e-3 else ("us", "kFLOP", 1e6)
        flop_scale = scale / 1e9

        def find_rate(row: Mapping[str, float]) -> float:
            return row["flops"] / row["seconds"] / 1e9 if row["seconds"] else 0

        columns = [
            Column(unit, 9, lambda row: f"{row['seconds'] * scale:.3f}"),
            Column("%", 6, lambda row: f"{100 * row['seconds'] / total:.1f}"),
            Column(flop_unit, 10, lambda row: f"{row['flops'] * flop_scale:.1f}"),
            Column("GFLOP/s", 8, lambda row: f"{find_rate(row):.1f}"),
        ]
        lines = [
            f"{total * scale:.3f} {unit} a call, and {self.overhead * scale:.3f} {unit} in Python "
            f"around it; {self.calls} timed",
            f"{self.flops * flop_scale:.1f} {flop_unit} at {self.flops / total / 1e9:.1f} "
            f"GFLOP/s; {self.unattributed / total:.1%} unattributed",
        ]
        return "\n".join(lines + render_figures(self._figures, columns, total, threshold))

    def _describe(self) -> dict[str, Any]:
        facts = ("total", "overhead", "unattributed", "flops", "calls")
        return {key: getattr(self, key) for key in facts} | self._figures.describe()


def measure(
    program: ProgramLike, args: tuple[Any, ...], kwargs: dict[str, Any], calls: int | None = None
) -> Profile:
    """Averages the middle half of the calls, by their time, after one that warms up."""
    program = program.specialize(*args, **kwargs)
    stream = program._stream

    def call() -> tuple[float, _core.KernelTimes]:
        times = _core.KernelTimes()
        # Each call starts from the same state.
        run = partial(program._core.run_timed, times, state=stream and stream.fork())
        start = time.perf_counter()
        program._caller.call(args, kwargs, rehearse=run)
        return time.perf_counter() - start, times

    call()
    samples = [call() for _ in range(calls or _FEWEST_CALLS)]
    spent = sum(seconds for seconds, _ in samples)
    while calls is None and spent < _SECONDS and len(samples) < _MOST_CALLS:
        samples.append(call())
        spent += samples[-1][0]

    samples.sort(key=lambda sample: sample[0])
    quarter = len(samples) // 4
    kept = samples[quarter : len(samples) - quarter]
    kernels = _core.KernelTimes()
    for _, times in kept:
        kernels.add(times)
    costs = [
        (op, {"seconds": seconds / len(kept), "flops": flops / len(kept)})
        for op, (seconds, flops) in zip(program._ops, program._core.share_out(kernels), strict=True)
        if seconds or flops
    ]
    total = kernels.elapsed * 1e-9 / len(kept)
    overhead = sum(seconds for seconds, _ in kept) / len(kept) - total
    profile = Profile(Figures(("seconds", "flops"), costs), total, overhead, len(samples))
    profile._program = program
    return profile
