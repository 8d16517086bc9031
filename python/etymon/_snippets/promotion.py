"""The dtypes that NumPy and torch compute an operation in."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

import numpy as np

from etymon._snippets import types
from etymon._snippets.errors import Refusal
from etymon._snippets.numbers import COMPARISONS
from etymon._snippets.types import (
    BOOL,
    BOOL8,
    COMPLEX,
    DTYPES,
    FLOAT,
    FLOAT32,
    INT,
    NUMBERS,
    Array,
    Dtype,
    Element,
    Scalar,
    Type,
)

# The name in NumPy of each operator.
UFUNCS = {
    **{"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "**": "power"},
    **{"//": "floor_divide", "%": "remainder", "<<": "left_shift", ">>": "right_shift"},
    **{"&": "bitwise_and", "|": "bitwise_or", "^": "bitwise_xor", "~": "invert"},
    **{"==": "equal", "!=": "not_equal", "<": "less", "<=": "less_equal", ">": "greater"},
    **{">=": "greater_equal", "neg": "negative", "pos": "positive", "abs": "absolute"},
}
_WEAK = {BOOL: np.dtype(bool), INT: int, FLOAT: float, COMPLEX: complex}


def get_dtype(type: Type) -> Dtype:
    if isinstance(type, Array | Element):
        return type.dtype
    if not (isinstance(type, Scalar) and type in NUMBERS):
        raise Refusal(f"expected a number or an array, not {type}", "TypeError")
    return types.DEFAULT_DTYPES[type]


def get_level(dtype: Dtype) -> int:
    return NUMBERS.index(dtype.number)


def for_numpy(op: str, operands: Sequence[Type]) -> list[Dtype]:
    """The dtype of each operand and of the result, which NumPy itself is asked for."""
    dtypes = list(map(get_dtype, operands))
    if op in COMPARISONS and all(dtype.number == INT for dtype in dtypes):
        # Ints are compared exactly, whatever their ranges.
        return [*dtypes, BOOL8]
    given = [
        _WEAK[type] if isinstance(type, Scalar) else np.dtype(get_numpy_name(dtype))
        for type, dtype in zip(operands, dtypes, strict=True)
    ]
    try:
        found = getattr(np, UFUNCS.get(op, op)).resolve_dtypes((*given, None))
    except TypeError:
        raise _refuse(op, operands) from None
    return [DTYPES[dtype.name] for dtype in found]


def for_torch(op: str, operands: Sequence[Type], default: Dtype) -> list[Dtype]:
    """The same for an operator of torch, whose default dtype is ``default``."""

    def get_default(type: Scalar) -> Dtype:
        if type == COMPLEX:
            return _promote(default, DTYPES["complex64"])
        return default if type == FLOAT else get_dtype(type)

    # Tensors with axes count most, then those without, then Python's numbers. Each group counts
    # only if it is of a higher kind than those before it.
    groups = (
        [type.dtype for type in operands if isinstance(type, Array)],
        [type.dtype for type in operands if isinstance(type, Element)],
        [get_default(type) for type in operands if isinstance(type, Scalar)],
    )
    dtype, *others = (reduce(_promote, group) for group in groups if group)
    for other in others:
        if get_level(other) > get_level(dtype):
            dtype = _promote(dtype, DTYPES["complex64"]) if dtype.number == FLOAT else other
    if op == "/" and dtype.number in (BOOL, INT):
        dtype = default
    if dtype == BOOL8 and op in ("-", "neg", "**", "//", "%", "<<", ">>"):
        raise _refuse(op, operands)

    inner = [dtype] * len(operands)
    for index, type in enumerate(operands):
        # A number that scales a 16-bit tensor is not rounded to 16 bits first.
        is_factor = not isinstance(type, Array) if index else op == "*" and isinstance(type, Scalar)
        if op in ("*", "/", "//") and is_factor and dtype.number == FLOAT and dtype.size == 2:
            inner[index] = FLOAT32
    if op == "**" and dtype.number == INT and isinstance(operands[1], Scalar):
        inner[1] = types.INT64
    if op == "abs" and dtype.number == COMPLEX:
        return for_numpy(op, operands)
    return [*inner, BOOL8 if op in COMPARISONS else dtype]


def can_update(target: Element, result: Dtype) -> bool:
    """Whether an operator in place may store its ``result``."""
    if target.kind == types.NUMPY and (target.dtype.family, result.family) == ("u", "i"):
        return False
    return get_level(result) <= get_level(target.dtype)


def get_numpy_name(dtype: Dtype) -> str:
    """NumPy has no bfloat16."""
    return "float32" if dtype.family == "V" else dtype.name


def _promote(first: Dtype, second: Dtype) -> Dtype:
    low, high = sorted((first, second), key=get_level)
    if low == high or get_level(low) <= NUMBERS.index(INT) < get_level(high):
        return high
    return DTYPES[np.promote_types(get_numpy_name(low), get_numpy_name(high)).name]


def _refuse(op: str, operands: Sequence[Type]) -> Refusal:
    symbol = {"neg": "-", "pos": "+"}.get(op, op)
    shown = " and ".join(map(str, operands))
    return Refusal(f"unsupported operand types for {symbol}: {shown}", "TypeError")
