"""The functions of ``math``."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial, reduce

from etymon._snippets import numbers, types
from etymon._snippets.builder import Builder
from etymon._snippets.errors import Refusal
from etymon._snippets.numbers import make_bool, make_float
from etymon._snippets.types import F64, FLOAT, I64, INT, Value

Action = Callable[..., Value]

_PLAIN_MATH = (
    *("acos", "acosh", "asin", "asinh", "atan", "atanh", "cbrt", "cos", "erf", "erfc", "fabs"),
    *("log10", "log1p", "log2", "sin", "sqrt", "tan", "tanh"),
)
_GROWING_MATH = ("cosh", "exp", "exp2", "expm1", "sinh")
_BINARY_MATH = ("atan2", "copysign", "fmod", "nextafter", "remainder")


def round_with(name: str, b: Builder, x: Value, /) -> Value:
    x = numbers.get_number(b, x)
    if x.type == FLOAT:
        x = make_float(b.op(f"llvm.intr.{name}({x.name}) : (f64) -> f64"))
    return numbers.to_int(b, x)


def _classify(predicate: str, b: Builder, x: Value, /) -> Value:
    size = numbers.unary(b, "abs", numbers.widen(b, x, FLOAT)).name
    return make_bool(b.op(f"arith.cmpf {predicate}, {size}, {b.real(math.inf)} : f64"))


def _libm(name: str, count: int, overflows: bool = False) -> Action:
    def call(b: Builder, *inputs: Value) -> Value:
        if len(inputs) != count:
            raise Refusal(f"{name}() takes {count} arguments, not {len(inputs)}", "TypeError")
        return numbers.call_libm(b, name, *inputs, overflows=overflows)

    return call


def _guarded(name: str, raw: Action, count: int) -> Action:
    """The library's function checks for poles, and then calls the C library's."""

    def call(b: Builder, *inputs: Value) -> Value:
        if b.in_library or not b.checks or len(inputs) != count:
            return raw(b, *inputs)
        return b.call_library(name, *(numbers.widen(b, x, FLOAT) for x in inputs))

    return call


def _log(b: Builder, x: Value, base: Value | None = None, /) -> Value:
    result = numbers.call_libm(b, "log", x)
    return numbers.binary(b, "/", result, numbers.call_libm(b, "log", base)) if base else result


def _hypot(b: Builder, *inputs: Value) -> Value:
    with b.unchecked():
        return reduce(partial(numbers.call_libm, b, "hypot"), inputs, b.constant(0.0))


def _scale(factor: float, b: Builder, x: Value, /) -> Value:
    return numbers.binary(b, "*", numbers.widen(b, x, FLOAT), b.constant(factor))


def _ldexp(b: Builder, x: Value, power: Value, /) -> Value:
    # No double survives a larger power, which the C library could not take.
    bound = b.arith("minsi", numbers.widen(b, power, INT).name, b.integer(1 << 12))
    exponent = b.cast("sitofp", b.arith("maxsi", bound, b.integer(-1 << 12)), I64, F64)
    return numbers.call_libm(b, "scalb", x, make_float(exponent), overflows=True)


def _isclose(
    b: Builder, x: Value, y: Value, *, rel_tol: Value | None = None, abs_tol: Value | None = None
) -> Value:
    inputs = x, y, rel_tol or b.constant(1e-9), abs_tol or b.constant(0.0)
    return b.call_library("isclose", *(numbers.widen(b, value, FLOAT) for value in inputs))


def from_library(name: str, *wanted: types.Scalar | None) -> Action:
    def call(b: Builder, *inputs: Value) -> Value:
        if len(inputs) != len(wanted):
            raise Refusal(f"expected {len(wanted)} arguments, not {len(inputs)}", "TypeError")
        pairs = zip(inputs, wanted, strict=True)
        return b.call_library(name, *(numbers.widen(b, x, t) if t else x for x, t in pairs))

    return call


def _fold(name: str, start: int, b: Builder, *inputs: Value) -> Value:
    padding = [b.constant(start)] * (2 - len(inputs))
    return reduce(partial(from_library(name, INT, INT), b), [*inputs, *padding])


def accumulate(name: str, b: Builder, items: Value, /, start: Value | None = None) -> Value:
    return b.call_library(name, items, start or b.constant(int(name == "multiply_all")))


FUNCTIONS: dict[str, Action] = {
    **{name: _libm(name, 1, name in _GROWING_MATH) for name in _PLAIN_MATH + _GROWING_MATH},
    **{name: _libm(name, 2) for name in _BINARY_MATH},
    **{name: partial(round_with, name) for name in ("ceil", "floor", "trunc")},
    **{name: from_library(name, INT) for name in ("factorial", "isqrt")},
    **{name: from_library(name, INT, INT) for name in ("comb", "perm")},
    **{name: from_library(name, FLOAT) for name in ("frexp", "modf", "ulp")},
    "degrees": partial(_scale, 180 / math.pi),
    "dist": from_library("dist", None, None),
    "fsum": from_library("fsum", None),
    "gamma": _guarded("gamma", _libm("tgamma", 1, True), 1),
    "gcd": partial(_fold, "gcd", 0),
    "hypot": _hypot,
    "isclose": _isclose,
    "isfinite": partial(_classify, "olt"),
    "isinf": partial(_classify, "oeq"),
    "isnan": partial(_classify, "uno"),
    "lcm": partial(_fold, "lcm", 1),
    "ldexp": _ldexp,
    "lgamma": _guarded("lgamma", _libm("lgamma", 1, True), 1),
    "log": _log,
    "pow": _guarded("raise_strictly", _libm("pow", 2, True), 2),
    "prod": partial(accumulate, "multiply_all"),
    "radians": partial(_scale, math.pi / 180),
}
