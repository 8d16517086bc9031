"""Numbers with a dtype: their conversions, and their arithmetic as NumPy and torch have it."""

from __future__ import annotations

from etymon._snippets import numbers, types
from etymon._snippets.builder import Builder
from etymon._snippets.errors import Refusal
from etymon._snippets.numbers import make_bool, make_int
from etymon._snippets.types import BOOL, COMPLEX, F64, FLOAT, I1, I64, INT, Element, Value

# NumPy's names for those of the C library.
FUNCTIONS = {
    **{name: name for name in ("sqrt", "exp", "expm1", "log", "log2", "log10", "log1p")},
    **{name: name for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "floor", "ceil")},
    **{"arcsin": "asin", "arccos": "acos", "arctan": "atan", "arctan2": "atan2", "hypot": "hypot"},
}
_WRAPPING = {"+": "add", "-": "sub", "*": "mul", "neg": "sub", "abs": "sub"}


def cast(b: Builder, value: Value, type: Element) -> Value:
    """Converts as ``astype`` does: ints wrap, and nothing raises."""
    if isinstance(value.type, Element) and value.type.dtype == type.dtype:
        return Value(type, value.parts, value.constant)
    dtype, plain = type.dtype, numbers.extend(b, value)
    if plain.type not in types.NUMBERS or (plain.type == COMPLEX and dtype.family not in "bc"):
        raise Refusal(f"cannot store {value.type} in an array of {dtype}", "TypeError")
    with b.unchecked():
        if dtype.number == BOOL:
            return Value(type, numbers.is_nonzero(b, plain).parts)
        if dtype.number == INT:
            whole = _truncate(b, plain) if dtype == types.UINT64 else numbers.to_int(b, plain)
            parts = [b.cast("trunci", whole.name, I64, dtype.stored)]
        else:
            # Not every C library can round a double to 16 bits.
            step = "f32" if dtype.size == 2 else F64
            parts = [
                b.cast("truncf", b.cast("truncf", part, F64, step), step, dtype.stored)
                for part in numbers.widen(b, value, dtype.number).parts
            ]
    # Every dtype holds these exactly, and powers look for them.
    if value.constant in (2, 3, 4) and dtype.number in (INT, FLOAT):
        return Value(type, tuple(parts), (int if dtype.number == INT else float)(value.constant))
    return Value(type, tuple(parts))


def _truncate(b: Builder, value: Value) -> Value:
    """A real number as the bits of a uint64."""
    if value.type != FLOAT:
        return numbers.to_int(b, value)
    is_high = numbers.compare(b, ">=", value, b.constant(2.0**63))
    lowered = numbers.binary(b, "-", value, b.constant(2.0**64))
    return numbers.to_int(b, numbers.select(b, is_high, lowered, value))


def convert(b: Builder, value: Value, type: Element) -> Value:
    """Converts as a store does, which raises for some ints that are out of range."""
    dtype, source = type.dtype, value.type
    if dtype.number != INT or not b.checks or not types.is_number(source):
        return cast(b, value, type)
    if isinstance(source, Element):
        wraps = source.kind == type.kind and (type.kind == types.TORCH or dtype.family == "u")
        if wraps or source.dtype == dtype:
            return cast(b, value, type)
    if (dtype, source) == (types.UINT64, FLOAT):
        fits = numbers.compare(b, "<", value, b.constant(2.0**64)).name
        fits = b.arith("andi", fits, numbers.compare(b, ">", value, b.constant(-1.0)).name, I1)
        b.require(fits, "OverflowError", "the float is out of range for uint64")
        return cast(b, value, type)
    whole, bits = numbers.to_int(b, value), 8 * dtype.size
    if dtype != types.INT64:
        most = min((1 << bits - (dtype.family == "i")) - 1, (1 << 63) - 1)
        # torch lets a negative int wrap around once.
        least = (
            -most - 1 if dtype.family == "i" else -most * (type.kind == types.TORCH and bits < 64)
        )
        distance = b.arith("subi", whole.name, b.integer(least))
        fits = b.compare("ule", distance, b.integer(most - least))
        b.require(fits, "OverflowError", f"{{0}} is out of range for {dtype}", whole.name)
    return cast(b, whole, type)


def compute(b: Builder, op: str, rules: str, *operands: Value) -> Value:
    """Gives a number that is still to be cast. Checks must be off: ints wrap, no float raises."""
    values = [numbers.extend(b, value) for value in operands]
    first = values[0]
    is_unsigned = any(map(numbers.is_uint64, operands))
    if op == "copy" or (op in ("floor", "ceil") and first.type in (BOOL, INT)):
        return operands[0]
    if op in FUNCTIONS:
        return numbers.call_libm(b, FUNCTIONS[op], *operands)
    if op == "~" and first.type == BOOL:
        return numbers.invert(b, first)
    if op == "abs" and is_unsigned:
        return first
    if len(values) == 1:
        return numbers.unary(b, {"neg": "-", "pos": "+"}.get(op, op), first)
    if op in numbers.COMPARISONS:
        if not is_unsigned:
            return numbers.compare(b, op, *values)
        left, right = (
            b.cast("extui" if numbers.is_uint64(operand) else "extsi", value.name, I64, "i128")
            for operand, value in zip(operands, values, strict=True)
        )
        return make_bool(b.op(f"arith.cmpi {numbers.COMPARISONS[op][0]}, {left}, {right} : i128"))

    second = values[1]
    if op in ("maximum", "minimum"):
        if first.type == COMPLEX:
            raise Refusal(f"the {op} of complex numbers is not supported", "TypeError")
        sign = "ui" if first.type == BOOL or is_unsigned else "si"
        name = f"{op}f" if first.type == FLOAT else op[:3] + sign
        return Value(first.type, (b.arith(name, first.name, second.name, *first.type.parts),))
    if op == "**" and first.type == COMPLEX:
        return b.call_library("raise_complex", first, second, b.constant(False))
    if op == "**" and first.type == INT and second.constant != 2:
        name = "raise_truncating" if rules == types.TORCH else "raise_element"
        return b.call_library("raise_unsigned" if is_unsigned else name, first, second)
    if op in ("//", "%") and first.type == INT and rules == types.TORCH:
        b.require(numbers.is_nonzero(b, second).name, "ZeroDivisionError", "division by zero")
    if op in ("//", "%", ">>") and is_unsigned:
        if op == ">>":
            is_defined = b.compare("ult", second.name, b.integer(64))
        else:
            is_defined = numbers.is_nonzero(b, second).name
        name = {"//": "divui", "%": "remui", ">>": "shrui"}[op]
        result = b.arith(name, first.name, b.select(is_defined, second.name, b.integer(1)))
        return make_int(b.select(is_defined, result, b.integer(0)))
    return numbers.binary(b, op, first, second)


def warn_as_numpy(b: Builder, op: str, *operands: Value) -> None:
    """NumPy warns if an operator on scalars wraps around, or divides by zero."""
    last, type = operands[-1], operands[-1].type
    assert isinstance(type, Element)
    dtype = type.dtype
    if op in ("/", "//", "%"):
        is_zero = numbers.invert(b, numbers.is_nonzero(b, last)).name
        b.warn_if(is_zero, "divide", f"a division of {dtype} by zero")
    elif op in _WRAPPING and dtype.number == INT and (op, dtype.family) != ("abs", "u"):
        first = operands[0].name if operands[1:] else b.zero(dtype.stored)
        name = f"llvm.intr.{'s' if dtype.family == 'i' else 'u'}{_WRAPPING[op]}.with.overflow"
        pair = f"!llvm.struct<({dtype.stored}, i1)>"
        both = b.op(f'"{name}"({first}, {last.name}) : ({dtype.stored}, {dtype.stored}) -> {pair}')
        wraps = b.op(f"llvm.extractvalue {both}[1] : {pair}")
        b.warn_if(wraps, "over", f"overflow: the result does not fit {dtype}, and wraps around")
