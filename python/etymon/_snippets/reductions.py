"""Reductions of arrays."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from etymon._snippets import arrays, elements, elementwise, kernels, numbers, types
from etymon._snippets.arrays import View
from etymon._snippets.builder import NOTHING, Builder
from etymon._snippets.elementwise import Tree
from etymon._snippets.errors import Refusal
from etymon._snippets.types import BOOL, F64, FLOAT, INT, NUMPY, Array, Dtype, Value

REDUCTIONS = {
    **{"sum": "+", "mean": "+", "prod": "*", "any": "|", "all": "&"},
    **{"max": "maximum", "amax": "maximum", "min": "minimum", "amin": "minimum"},
}
NAMES = (*REDUCTIONS, "argmax", "argmin", "std", "var")


def reduce(b: Builder, name: str, value: Value, axis: Value, keeps_axes: Value) -> Value:
    if not isinstance(value.type, Array):
        raise Refusal(f"{name}() takes an array, not {value.type}", "TypeError")
    if keeps_axes.constant is None:
        raise Refusal("keepdims must be a literal in compiled code")
    if name in ("std", "var"):
        return _get_spread(b, name, elementwise.force(b, value), axis, keeps_axes)
    op, rank = REDUCTIONS[name.removeprefix("arg")], value.type.rank
    axes = _read_axes(axis, rank)
    if name in ("max", "min") and value.type.kind == types.TORCH and axis != NOTHING:
        raise Refusal(f"a tensor's {name}() with an axis is not supported; use a{name}()")
    tree, kind = elementwise.get_tree(value), elementwise.get_kind([value])
    dtype = tree.dtype
    if op in "|&":
        dtype = types.BOOL8
    elif name == "mean" and dtype.number in (BOOL, INT):
        dtype = b.module.inputs.default_dtype if kind == types.TORCH else types.FLOAT64
    elif op in "+*" and dtype.number in (BOOL, INT):
        dtype = types.UINT64 if (kind, dtype.family) == (NUMPY, "u") else types.INT64
    count = arrays.count_elements(b, [tree.shape[axis] for axis in axes])
    if op in ("maximum", "minimum"):
        is_filled = b.compare("ne", count, b.integer(0))
        b.require(is_filled, "ValueError", f"an empty array has no {op}")

    # The sum behind a mean may be too large for 16 bits.
    wide = types.FLOAT32 if name == "mean" and dtype.size == 2 else dtype
    compute = _find_extreme if name.startswith("arg") else fold
    result = compute(b, op, tree, axes, kind, wide)
    if keeps_axes.constant:
        kept = iter(range(rank))
        result = result.with_axes(b, [None if axis in axes else next(kept) for axis in range(rank)])
    reduced = result.value
    if name == "mean":
        reduced = elementwise.apply(b, "/", reduced, numbers.make_int(count))
    elif op in "|&" and (kind, str(tree.dtype)) == (types.TORCH, "uint8"):
        dtype = tree.dtype
    else:
        return arrays.read(b, result)
    if types.is_number(reduced.type):
        return elements.cast(b, reduced, types.Element(kind, dtype))
    return arrays.read(b, elementwise.copy(b, reduced, dtype))


def _get_spread(b: Builder, name: str, value: Value, axis: Value, keeps_axes: Value) -> Value:
    assert isinstance(value.type, Array)
    if value.type.kind == types.TORCH or not value.type.rank:
        raise Refusal(f"{name}() of a {value.type} is not supported in compiled code")
    mean = reduce(b, "mean", value, axis, b.constant(True))
    distance = elementwise.apply(b, "abs", elementwise.apply(b, "-", value, mean))
    variance = reduce(b, "mean", elementwise.apply(b, "*", distance, distance), axis, keeps_axes)
    return elementwise.apply(b, "sqrt", variance) if name == "std" else variance


def _read_axes(axis: Value, rank: int) -> list[int]:
    if axis == NOTHING:
        return list(range(rank))
    given = axis.constant if types.is_record(axis) else (axis.constant,)
    if not given or any(type(number) is not int for number in given):
        raise Refusal("the axis must be a literal in compiled code")
    if any(not -rank <= number < rank for number in given):
        raise Refusal(f"axis {axis.constant} is out of range for {rank} axes", "ValueError")
    return sorted({number % rank for number in given})


def _get_identity(op: str, dtype: Dtype) -> object:
    if op not in ("maximum", "minimum"):
        return op in "*&"
    if dtype.number in (BOOL, INT):
        least = -(1 << 8 * dtype.size - 1) if dtype.family == "i" else 0
        return least if op == "maximum" else ~least
    return -math.inf if op == "maximum" else math.inf


def fold(b: Builder, op: str, tree: Tree, axes: list[int], kind: str, dtype: Dtype) -> View:
    kept = [axis for axis in range(len(tree.shape)) if axis not in axes]
    result = arrays.allocate(b, kind, dtype, [tree.shape[axis] for axis in kept], zeroed=False)
    # Floats add up in 64 bits. Their product must overflow where that of NumPy does.
    wide = dtype
    if op == "+":
        wide = types.DEFAULT_DTYPES[dtype.number] if dtype.number != INT else dtype
    elif dtype.number == FLOAT and dtype.size == 2:
        wide = types.FLOAT32
    total = View(Array(kind, wide, 0), "", b.slot(F64, count=2), (), ())

    def write(get_element: Callable[[Sequence[str]], Value]) -> Value:
        with b.unchecked(), elementwise.loops(b, result.shape) as outer:
            total.store(b, [], b.constant(_get_identity(op, dtype)))
            with elementwise.loops(b, [tree.shape[axis] for axis in axes]) as inner:
                positions = dict(zip(kept + axes, outer + inner, strict=True))
                element = get_element([positions[axis] for axis in sorted(positions)])
                element = elements.cast(b, element, total.type.element)
                total.store(b, [], _combine(b, op, total.load(b, []), element))
            result.store(b, outer, total.load(b, []))
        return NOTHING

    kernel = kernels.for_reduction(b, op, tree, axes, result)
    kernels.run_or(b, kernel, lambda: elementwise.sweep(b, tree, tree.shape, write))
    return result


def _find_extreme(
    b: Builder, op: str, tree: Tree, axes: list[int], kind: str, dtype: Dtype
) -> View:
    """The flat position of the first greatest or least element, or of the first NaN."""
    kept, sizes = (
        [a for a in range(len(tree.shape)) if a not in axes],
        [tree.shape[a] for a in axes],
    )
    result = arrays.allocate(b, kind, types.INT64, [tree.shape[a] for a in kept], zeroed=True)
    best = View(Array(kind, dtype, 0), "", b.slot(F64, count=2), (), ())

    def write(get_element: Callable[[Sequence[str]], Value]) -> Value:
        with b.unchecked(), elementwise.loops(b, result.shape) as outer:
            best.store(b, [], b.constant(_get_identity(op, dtype)))
            with elementwise.loops(b, sizes) as inner:
                positions = dict(zip(kept + axes, outer + inner, strict=True))
                new, old = get_element([positions[a] for a in sorted(positions)]), best.load(b, [])
                new = elements.cast(b, new, best.type.element)
                loses = elements.compute(b, "<=" if op == "maximum" else ">=", NUMPY, new, old)
                stays = numbers.binary(b, "|", loses, elements.compute(b, "!=", NUMPY, old, old))
                flat = b.integer(0)
                for position, size in zip(inner, sizes, strict=True):
                    flat = b.arith("addi", b.arith("muli", flat, size), position)
                best.store(b, [], numbers.select(b, stays, old, new))
                found = b.select(stays.name, result.load(b, outer).name, flat)
                result.store(b, outer, numbers.make_int(found))
        return NOTHING

    elementwise.sweep(b, tree, tree.shape, write)
    return result


def _combine(b: Builder, op: str, total: Value, element: Value) -> Value:
    if op == "+" and total.type.parts == (F64,):
        # NumPy does not add in order either.
        text = f"arith.addf {total.name}, {element.name} fastmath<reassoc> : f64"
        return numbers.make_float(b.op(text))
    return elements.compute(b, op, NUMPY, total, element)
