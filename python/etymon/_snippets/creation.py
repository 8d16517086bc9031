"""The functions and methods that make a new array."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from etymon._snippets import (
    arrays,
    elements,
    elementwise,
    iteration,
    numbers,
    operators,
    promotion,
    types,
)
from etymon._snippets.arrays import View
from etymon._snippets.builder import NOTHING, Builder
from etymon._snippets.errors import Refusal
from etymon._snippets.types import DTYPES, Array, Dtype, Element, Static, Value

# The rank of an array is part of its type, but the length of a list or a tuple is not.
_RANKS_OF_GIVEN_SHAPES = (1, 2, 3, 4)


def _read_dtype(value: Value, default: Dtype, kind: str = types.NUMPY) -> Dtype:
    if value == NOTHING:
        return default
    name = str(value.type.what).rpartition(".")[2] if isinstance(value.type, Static) else "?"
    try:
        return DTYPES[name if (name, kind) == ("bfloat16", types.TORCH) else np.dtype(name).name]
    except (TypeError, ValueError, KeyError, SyntaxError):
        shown = name if isinstance(value.type, Static) else value.type
        raise Refusal(f"'{shown}' is no dtype that compiled code has", "TypeError") from None


def _make(b: Builder, kind: str, dtype: Dtype, shape: list[str], filler: Value | None) -> Value:
    is_zero = filler is not None and filler.type == types.INT and filler.constant == 0
    view = arrays.allocate(b, kind, dtype, shape, zeroed=is_zero)
    if filler and not is_zero:
        elementwise.assign(b, view, filler)
    return view.value


def _full(b: Builder, shape: Value, fill_value: Value | None, dtype: Value = NOTHING) -> Value:
    own = promotion.get_dtype(fill_value.type) if fill_value else types.FLOAT64
    chosen = _read_dtype(dtype, DTYPES[promotion.get_numpy_name(own)])
    if fill_value and isinstance(fill_value.type, Element):
        fill_value = elements.cast(b, fill_value, Element(types.NUMPY, chosen))

    def make(*sizes: Value) -> Value:
        names = [numbers.widen(b, size, types.INT).name for size in sizes]
        for name in names:
            is_size = b.compare("sge", name, b.integer(0))
            b.require(is_size, "ValueError", "an array cannot have the size {0}", name)
        return _make(b, types.NUMPY, chosen, names, fill_value)

    if not isinstance(shape.type, Array):
        return b.dispatch(make, *operators.get_indices(shape))
    length = operators.get_length(b, shape).name
    is_short = b.compare("ult", b.arith("subi", length, b.integer(1)), b.integer(4))
    b.require(is_short, "!", "a shape that is passed in must have 1 to 4 sizes, not {0}", length)

    def make_with_rank(rank: int) -> Value:
        return make(*types.unpack(iteration.take(b, shape, rank)))

    return b.choose(
        [
            (partial(b.compare, "eq", length, b.integer(rank)), partial(make_with_rank, rank))
            for rank in _RANKS_OF_GIVEN_SHAPES
        ]
    )


def _filled(filler: int | None, b: Builder, shape: Value, dtype: Value = NOTHING) -> Value:
    dtype = Value(Static("string", "float64")) if dtype == NOTHING else dtype
    return _full(b, shape, None if filler is None else b.constant(filler), dtype)


def _get_view(value: Value) -> View:
    if not isinstance(value.type, Array):
        raise Refusal(f"expected an array, not {value.type}", "TypeError")
    return View.of(value)


def _like(filler: int | None, b: Builder, array: Value, /, dtype: Value = NOTHING) -> Value:
    view, kind = _get_view(array), elementwise.get_kind([array])
    value = None if filler is None else b.constant(filler)
    return _make(b, kind, _read_dtype(dtype, view.type.dtype, kind), list(view.shape), value)


def _copy(b: Builder, array: Value, /, dtype: Value = NOTHING) -> Value:
    chosen = _read_dtype(dtype, _get_view(array).type.dtype, elementwise.get_kind([array]))
    return elementwise.copy(b, array, chosen).value


def _get_size(b: Builder, array: Value, /, dim: Value | None = None) -> Value:
    shape = operators.get_attribute(b, array, "shape")
    return operators.get_item(b, shape, dim) if dim else shape


def _arange(b: Builder, first: Value, /, *rest: Value, dtype: Value = NOTHING) -> Value:
    bounds = iteration.make_range(b, first, *rest[:2])
    if rest[2:]:
        raise Refusal("arange() takes its dtype by keyword in compiled code", "TypeError")
    count, (start, _, step) = operators.count_range(b, bounds), bounds.parts
    view = arrays.allocate(b, types.NUMPY, _read_dtype(dtype, types.INT64), [count], zeroed=False)
    with b.loop(count) as index:
        item = numbers.make_int(b.arith("addi", start, b.arith("muli", index, step)))
        view.store(b, [index], item)
    return view.value


def _make_scalar(dtype: Dtype, b: Builder, number: Value, /) -> Value:
    number = operators.as_operand(b, number)
    convert = elements.cast if isinstance(number.type, Element) else elements.convert
    return convert(b, number, Element(types.NUMPY, dtype))


_FILLERS = {"empty": None, "zeros": 0, "ones": 1}
FUNCTIONS: dict[str, Callable[..., Value]] = {
    **{name: partial(_filled, filler) for name, filler in _FILLERS.items()},
    **{f"{name}_like": partial(_like, filler) for name, filler in _FILLERS.items()},
    **{name: partial(_make_scalar, dtype) for name, dtype in DTYPES.items()},
    "arange": _arange,
    "copy": _copy,
    "full": _full,
}
METHODS: dict[str, Callable[..., Value]] = {
    **dict.fromkeys(("astype", "clone", "copy"), _copy),
    "fill": lambda b, array, value, /: elementwise.assign(b, View.of(array), value),
    "numel": lambda b, array, /: numbers.make_int(arrays.count_elements(b, View.of(array).shape)),
    "size": _get_size,
}
