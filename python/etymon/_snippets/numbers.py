"""Operators on bool, int, float and complex. No operand here is a union."""

from __future__ import annotations

from etymon._snippets.builder import Builder
from etymon._snippets.errors import Refusal
from etymon._snippets.types import (
    BOOL,
    COMPLEX,
    F64,
    FLOAT,
    I1,
    I64,
    INT,
    NUMBERS,
    UINT64,
    Element,
    Scalar,
    Value,
    is_number,
)

_ARITHMETIC = {"+": "add", "-": "sub", "*": "mul", "/": "div", "//": "floordiv", "%": "mod"}
_SHIFTS = {"<<": "shl", ">>": "shr"}
_BITWISE = {"&": "andi", "|": "ori", "^": "xori"}
# For ints, and for floats.
COMPARISONS = {
    **{"==": ("eq", "oeq"), "!=": ("ne", "une"), "<": ("slt", "olt")},
    **{"<=": ("sle", "ole"), ">": ("sgt", "ogt"), ">=": ("sge", "oge")},
}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


def make_bool(name: str) -> Value:
    return Value(BOOL, (name,))


def make_int(name: str) -> Value:
    return Value(INT, (name,))


def make_float(name: str) -> Value:
    return Value(FLOAT, (name,))


def get_widest(*types: Scalar) -> Scalar:
    return max(types, key=NUMBERS.index)


def extend(b: Builder, value: Value) -> Value:
    """An element as a Python number, except that a uint64 keeps its bits."""
    if not isinstance(value.type, Element):
        return value
    number = value.type.dtype.number
    name = {"i": "extsi", "u": "extui"}.get(value.type.dtype.family, "extf")
    parts = zip(value.parts, value.type.parts, number.parts, strict=True)
    return Value(number, tuple(b.cast(name, *part) for part in parts), value.constant)


def is_uint64(value: Value) -> bool:
    return isinstance(value.type, Element) and value.type.dtype == UINT64


def get_number(b: Builder, value: Value) -> Value:
    """What ``item`` gives for an element. Any other value stays as it is."""
    if is_uint64(value) and b.checks:
        fits = b.compare("sge", value.name, b.integer(0))
        b.require(fits, "OverflowError", "the element does not fit a 64-bit int")
    return extend(b, value)


def widen(b: Builder, value: Value, type: Scalar) -> Value:
    """Converts as Python does for an operand: from bool towards complex, and never back."""
    if is_uint64(value) and type in (FLOAT, COMPLEX):
        value = make_float(b.cast("uitofp", value.name, I64, F64))
    value = get_number(b, value)
    if value.type == type:
        return value
    if value.type not in NUMBERS[: NUMBERS.index(type)]:
        wanted = {INT: "an int", FLOAT: "a real number"}.get(type, "a number")
        raise Refusal(f"expected {wanted}, not {value.type}", "TypeError")
    if value.constant is not None:
        return b.constant({INT: int, FLOAT: float, COMPLEX: complex}[type](value.constant))
    if type == COMPLEX:
        return Value(COMPLEX, (widen(b, value, FLOAT).name, b.real(0.0)))
    if value.type == BOOL:
        return Value(
            type, (b.cast("extui" if type == INT else "uitofp", value.name, I1, *type.parts),)
        )
    return make_float(b.cast("sitofp", value.name, I64, F64))


def to_int(b: Builder, value: Value) -> Value:
    value = get_number(b, value)
    if value.type == FLOAT:
        return make_int(b.op(f"snippet.to_int {value.name}{b.checked()}"))
    return widen(b, value, INT)


def is_nonzero(b: Builder, value: Value) -> Value:
    value = extend(b, value)
    if value.constant is not None:
        return b.constant(bool(value.constant))
    return value if value.type == BOOL else compare(b, "!=", value, b.constant(0))


def invert(b: Builder, flag: Value) -> Value:
    if flag.constant is not None:
        return b.constant(not flag.constant)
    return make_bool(b.arith("xori", flag.name, b.constant(True).name, I1))


def call_libm(b: Builder, name: str, *inputs: Value, overflows: bool = False) -> Value:
    operands = ", ".join(widen(b, value, FLOAT).name for value in inputs)
    clauses = " overflows" * overflows + b.checked()
    return make_float(b.op(f'snippet.math "{name}"({operands}){clauses}'))


def unary(b: Builder, op: str, value: Value) -> Value:
    if value.type not in (NUMBERS[:2] if op == "~" else NUMBERS):
        raise Refusal(f"bad operand type for {op}: {value.type}", "TypeError")
    if value.type == BOOL:
        value = widen(b, value, INT)
    if op == "+":
        return value
    if op == "~":
        return binary(b, "^", value, b.constant(-1))
    if op == "abs":
        return _get_magnitude(b, value)
    if value.type == INT:
        return binary(b, "-", b.constant(0), value)
    return Value(value.type, tuple(b.op(f"arith.negf {part} : f64") for part in value.parts))


def _get_magnitude(b: Builder, value: Value) -> Value:
    if value.type == COMPLEX:
        return call_libm(b, "hypot", *map(make_float, value.parts), overflows=True)
    if value.type == FLOAT:
        return make_float(b.op(f"llvm.intr.fabs({value.name}) : (f64) -> f64"))
    return make_int(b.arith("maxsi", value.name, unary(b, "-", value).name))


def binary(b: Builder, op: str, left: Value, right: Value) -> Value:
    allowed = NUMBERS if op in ("+", "-", "*", "/", "**") else NUMBERS[: 2 + (op in _ARITHMETIC)]
    if op == "@" or left.type not in allowed or right.type not in allowed:
        message = f"unsupported operand types for {op}: {left.type} and {right.type}"
        raise Refusal(message, "TypeError")
    assert isinstance(left.type, Scalar) and isinstance(right.type, Scalar)
    if op == "**":
        return _power(b, left, right)
    type = get_widest(left.type, right.type, BOOL if op in _BITWISE else INT)
    left, right = widen(b, left, type), widen(b, right, type)
    if op in _BITWISE:
        return Value(type, (b.arith(_BITWISE[op], left.name, right.name, *type.parts),))
    if type == COMPLEX:
        return _binary_on_complex(b, op, left, right)
    name = (_ARITHMETIC | _SHIFTS)[op]
    site = "" if type == FLOAT and op in "+-*" else b.checked()
    result = b.op(f"snippet.{name} {left.name}, {right.name}{site} : {type.parts[0]}")
    return Value(FLOAT if op == "/" else type, (result,))


def _binary_on_complex(b: Builder, op: str, left: Value, right: Value) -> Value:
    if op == "/":
        if b.checks:
            b.require(is_nonzero(b, right).name, "ZeroDivisionError", "complex division by zero")
        return b.call_library("divide_complex", left, right)
    (p, q), (r, s) = left.parts, right.parts
    if op != "*":
        name = f"{_ARITHMETIC[op]}f"
        return Value(COMPLEX, (b.arith(name, p, r, F64), b.arith(name, q, s, F64)))
    pr, qs, ps, qr = (b.arith("mulf", x, y, F64) for x, y in ((p, r), (q, s), (p, s), (q, r)))
    return Value(COMPLEX, (b.arith("subf", pr, qs, F64), b.arith("addf", ps, qr, F64)))


def _power(b: Builder, base: Value, exponent: Value) -> Value:
    """The type of a power may depend on the values, unless the exponent is a literal."""
    known = exponent.constant
    if COMPLEX in (base.type, exponent.type):
        operands = widen(b, base, COMPLEX), widen(b, exponent, COMPLEX)
        return b.call_library("raise_complex", *operands, b.constant(True))
    if FLOAT not in (base.type, exponent.type) and (known is None or known >= 0):
        base, exponent = widen(b, base, INT), widen(b, exponent, INT)
        if known == 2:
            return binary(b, "*", base, base)
        return b.call_library("raise_int" if known is not None else "raise_ints", base, exponent)
    if b.unit.options.fast_math and known in (2, 3, 4) and base.type == FLOAT:
        return binary(b, "*", base, base if known == 2 else _power(b, base, b.constant(known - 1)))
    if not b.checks:
        return call_libm(b, "pow", base, exponent)
    is_real = exponent.type != FLOAT or (known is not None and known % 1 == 0)
    is_real |= base.constant is not None and base.constant >= 0
    operands = widen(b, base, FLOAT), widen(b, exponent, FLOAT)
    return b.call_library("raise_real" if is_real else "raise_floats", *operands)


def compare(b: Builder, op: str, left: Value, right: Value) -> Value:
    allowed = NUMBERS if op in ("==", "!=") else NUMBERS[:3]
    if left.type not in allowed or right.type not in allowed:
        raise Refusal(f"'{op}' is not supported between {left.type} and {right.type}", "TypeError")
    for_ints, for_floats = COMPARISONS[op]
    if right.type == COMPLEX or (left.type, right.type) == (FLOAT, INT):
        left, right, op = right, left, _MIRRORED.get(op, op)
        for_floats = COMPARISONS[op][1]
    if left.type == COMPLEX:
        others = map(make_float, right.parts) if right.type == COMPLEX else (right, b.constant(0.0))
        pairs = zip(map(make_float, left.parts), others, strict=True)
        halves = [compare(b, op, *pair).name for pair in pairs]
        return make_bool(b.arith("andi" if op == "==" else "ori", halves[0], halves[1], I1))
    if FLOAT not in (left.type, right.type):
        return make_bool(b.compare(for_ints, widen(b, left, INT).name, widen(b, right, INT).name))
    if left.type == INT and (left.constant is None or abs(left.constant) > 1 << 53):
        left, right = make_float(b.op(f"snippet.compare {left.name}, {right.name}")), b.constant(0)
    operands = f"{widen(b, left, FLOAT).name}, {widen(b, right, FLOAT).name}"
    return make_bool(b.op(f"arith.cmpf {for_floats}, {operands} : f64"))


def select(b: Builder, test: Value, yes: Value, no: Value) -> Value:
    if yes.type != no.type or not is_number(yes.type):
        return b.either(test, lambda: yes, lambda: no)
    parts = zip(yes.parts, no.parts, yes.type.parts, strict=True)
    return Value(yes.type, tuple(b.select(test.name, *part) for part in parts))
