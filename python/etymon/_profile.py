"""What a call of a program costs, by op, module and line."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from etymon import _core
from etymon._origin import Op

if TYPE_CHECKING:
    from etymon._program import Program

_Key = TypeVar("_Key")
_SECONDS, _FEWEST_CALLS, _MOST_CALLS = 0.5, 5, 1000


class Cost(NamedTuple):
    seconds: float
    flops: float


class Profile:
    """The time of one call of a program, in seconds. ``Program.profile`` makes one."""

    __module__ = "etymon"

    def __init__(
        self, costs: Sequence[tuple[Op, Cost]], total: float, overhead: float, calls: int
    ) -> None:
        self._costs = costs
        self.total = total
        """The wall time of the program: its checks, its kernels and what lies between them."""
        self.overhead = overhead
        """What Python adds to ``total``: passing tensors, allocating and nesting the results."""
        self.calls = calls
        """How many calls were timed."""
        self.flops = sum(cost.flops for _, cost in costs)
        """The arithmetic operations of a call."""
        placed = sum(cost.seconds for op, cost in costs if _get_modules(op) or _get_line(op))
        self.unattributed = max(total - placed, 0.0)
        """The part of ``total`` that has neither a module nor a line."""

    def by_op(self) -> dict[int, float]:
        """Seconds by index in ``program.ops``, slowest first, for the ops that take any."""
        return _get_seconds(self._group(lambda op: [op.index]))

    def by_module(self) -> dict[str, float]:
        """Seconds by module path, submodules included, slowest first. The model is ``""``."""
        return _get_seconds(self._by_module())

    def by_line(self) -> dict[str, float]:
        """Seconds by ``FILE:LINE`` of each op's source, slowest first."""
        return _get_seconds(self._by_line())

    def flops_by_module(self) -> dict[str, float]:
        return {key: cost.flops for key, cost in self._by_module().items()}

    def flops_by_line(self) -> dict[str, float]:
        return {key: cost.flops for key, cost in self._by_line().items()}

    def __repr__(self) -> str:
        return f"<etymon.Profile of {self.total * 1e3:.3g} ms a call>"

    def __str__(self) -> str:
        from etymon._cli.tables import render_profile

        return render_profile(self)

    def _by_module(self) -> dict[str, Cost]:
        return self._group(_get_modules)

    def _by_line(self) -> dict[str, Cost]:
        return self._group(_get_line)

    def _group(self, get_keys: Callable[[Op], Iterable[_Key]]) -> dict[_Key, Cost]:
        sums: dict[_Key, Cost] = {}
        for op, cost in self._costs:
            for key in get_keys(op):
                seconds, flops = sums.get(key, (0.0, 0.0))
                sums[key] = Cost(seconds + cost.seconds, flops + cost.flops)
        return dict(sorted(sums.items(), key=lambda item: -item[1].seconds))


def measure(
    program: Program, args: tuple[Any, ...], kwargs: dict[str, Any], calls: int | None = None
) -> Profile:
    """Averages the middle half of the calls, by their time, after one that warms up."""

    def call() -> tuple[float, _core.KernelTimes]:
        times = _core.KernelTimes()
        run = partial(program._core.run_timed, times)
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
        (op, Cost(seconds / len(kept), flops / len(kept)))
        for op, (seconds, flops) in zip(program._ops, program._core.share_out(kernels), strict=True)
        if seconds or flops
    ]
    total = kernels.elapsed * 1e-9 / len(kept)
    overhead = sum(seconds for seconds, _ in kept) / len(kept) - total
    return Profile(costs, total, overhead, len(samples))


def _get_seconds(costs: dict[_Key, Cost]) -> dict[_Key, float]:
    return {key: cost.seconds for key, cost in costs.items()}


def _get_modules(op: Op) -> list[str]:
    """Gives the model, and each path down to the op's module."""
    module = op.origins[0].module if op.origins else None
    if not module:
        return [] if module is None else [""]
    return list(dict.fromkeys(["", *accumulate(module.split("."), "{}.{}".format)]))


def _get_line(op: Op) -> list[str]:
    source = op.origins[0].source if op.origins else None
    return [str(source)] if source else []
