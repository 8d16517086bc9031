"""When a value counts as right (docs/divergence.md)."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import torch

from etymon import _core
from etymon._diverge.evaluation import Span
from etymon._errors import EtymonError

# For 16 bits this is the spacing of the numbers, of which one rounding uses up half.
_RTOL = {torch.float32: 1e-4, torch.float16: 2.0**-10, torch.bfloat16: 2.0**-7}
# By how much of float32's tolerance the operands are shaken, and how often.
_SHAKE, _SHAKES = 1 / 16, 4
# Over several ops a program may be this many times as far off as eager is.
_DRIFT = 4
_NOTHING = np.empty(0)


class Verdict(NamedTuple):
    ratio: float
    worst: int
    max_abs_error: float
    wrong_elements: int
    expected: torch.Tensor

    @property
    def is_right(self) -> bool:
        return not self.wrong_elements


Measure = Callable[[torch.Tensor | None, torch.Tensor | None, float], Verdict]


@dataclass(frozen=True)
class Tolerance:
    rtol: float | None = None
    atol: float | None = None

    def __post_init__(self) -> None:
        for name, value in (("rtol", self.rtol), ("atol", self.atol)):
            if value is not None and not (isinstance(value, Real) and 0 <= value < math.inf):
                raise EtymonError(f"{name} must be a finite number of 0 or more, not {value!r}")

    def judge(self, actual: torch.Tensor, span: Span) -> Verdict:
        """Judges the program's value for the last node of ``span``."""
        expected = span.settle_ties(actual, span.in_double())
        measure = self._prepare(actual, expected, span.is_pointwise())
        verdict = measure(None, None, 0)
        if verdict.is_right or not span.steps:
            return verdict

        # What follows costs more, and seldom matters. Eager overflows and rounds its scalars.
        eager = span.in_eager()
        # A tight tolerance finds mere rounding, which the drift of a longer span would excuse.
        may_drift = span.steps > 1 and not (span.distrusts and self._is_tight(actual.dtype))
        if not actual.is_floating_point():
            return _allow_flips(measure, eager, expected) if may_drift else measure(eager, None, 0)
        drift = _DRIFT * measure_drift(eager, expected) if may_drift else 0
        verdict = measure(eager, None, drift)
        if verdict.is_right or self.atol is not None:
            return verdict
        return measure(eager, self._measure_sensitivity(span, expected), drift)

    def judge_build(
        self, actual: torch.Tensor, right: torch.Tensor, eager: torch.Tensor
    ) -> Verdict:
        """Judges an output by that of a build whose ops are right."""
        measure = self._prepare(actual, right, is_pointwise=False)
        if not actual.is_floating_point():
            return _allow_flips(measure, eager, right)
        return measure(None, None, _DRIFT * measure_drift(right, eager))

    def _is_tight(self, dtype: torch.dtype) -> bool:
        """Whether the user may have asked for less error than the default allows."""
        default = _RTOL.get(dtype, _RTOL[torch.float32])
        return self.atol is not None or (self.rtol is not None and self.rtol < default)

    def _prepare(self, actual: torch.Tensor, expected: torch.Tensor, is_pointwise: bool) -> Measure:
        """Returns a function of another acceptable value, and slack for each element and all."""
        if actual.dtype == expected.dtype and torch.equal(actual, expected):
            return lambda *_: Verdict(0.0, 0, 0.0, 0, expected)
        ours, theirs = _flatten(actual), _flatten(expected)
        # Integers must be equal.
        kernel, rtol, atol = _core.measure_integers, 0.0, 0.5
        if actual.is_floating_point():
            kernel = _core.measure_floats
            rtol = _RTOL[actual.dtype] if self.rtol is None else float(self.rtol)
            scale = _core.typical_magnitude(theirs)
            # An element that depends on no others is not excused by their size.
            scale = min(scale, 1.0) if is_pointwise else scale
            atol = rtol * scale + _get_underflow(actual.dtype)
            atol = atol if self.atol is None else float(self.atol)

        def measure(other: torch.Tensor | None, slack: torch.Tensor | None, more: float) -> Verdict:
            others = theirs[:0] if other is None else _flatten(other)
            each = _NOTHING if slack is None else _flatten(slack)
            return Verdict(*kernel(ours, theirs, others, each, rtol, atol + more), expected)

        return measure

    def _measure_sensitivity(self, span: Span, expected: torch.Tensor) -> torch.Tensor:
        """How far each element moves with the last bits of the operands, as where a sum cancels."""
        size = _SHAKE * min(_RTOL[torch.float32], 1 if self.rtol is None else self.rtol)
        generator = torch.Generator().manual_seed(0)

        def shake(tensor: torch.Tensor) -> torch.Tensor:
            noise = torch.randn(tensor.shape, generator=generator, device="cpu")
            return torch.addcmul(tensor, tensor, noise.to(tensor.dtype), value=size)

        slack = torch.zeros_like(expected)
        for _ in range(_SHAKES):
            slack = slack.maximum((span.in_double(shake) - expected).abs().nan_to_num(0, 0, 0))
        return slack


def measure_drift(first: torch.Tensor, second: torch.Tensor) -> float:
    """The largest difference between elements that are both finite."""
    if first.dtype == second.dtype and torch.equal(first, second):
        return 0.0
    return float((first.double() - second.double()).abs_().nan_to_num_(0, 0, 0).max())


def _allow_flips(measure: Measure, eager: torch.Tensor, expected: torch.Tensor) -> Verdict:
    """For integers and bools. Rounding can move an index any distance, but flips few of them."""
    allowed = _DRIFT * int((eager != expected).sum())
    if allowed >= expected.numel():
        # Their number tells nothing then, as when large floats are truncated.
        return measure(eager, None, _DRIFT * measure_drift(eager, expected))
    verdict = measure(eager, None, 0)
    if 0 < verdict.wrong_elements <= allowed:
        return verdict._replace(ratio=verdict.wrong_elements / allowed, wrong_elements=0)
    return verdict


def _get_underflow(dtype: torch.dtype) -> float:
    """Programs compute in float32, whose subnormal numbers they may flush to zero."""
    info = torch.finfo(dtype)
    return max(info.smallest_normal * info.eps, torch.finfo(torch.float32).smallest_normal)


def _flatten(tensor: torch.Tensor) -> Any:
    dtype = torch.float64 if tensor.is_floating_point() else torch.int64
    return tensor.to(dtype, memory_format=torch.contiguous_format).contiguous().view(-1).numpy()
