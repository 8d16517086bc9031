"""``@``."""

from __future__ import annotations

from dataclasses import replace

from etymon._snippets import arrays, elements, elementwise, kernels, reductions, types
from etymon._snippets.arrays import View
from etymon._snippets.builder import NOTHING, Builder
from etymon._snippets.elementwise import Tree
from etymon._snippets.errors import Refusal
from etymon._snippets.types import FLOAT, Array, Dtype, Value


def multiply(b: Builder, first: Value, second: Value) -> Value:
    """``first @ second``."""
    for value in (first, second):
        if not (isinstance(value.type, Array) and types.is_array(value) and value.type.rank):
            raise Refusal(f"'@' takes arrays with at least one axis, not {value.type}", "TypeError")
    kind, rules = elementwise.get_kind([first, second]), elementwise.get_rules([first, second])
    dtype = elementwise.promote(b, "*", [first, second], rules)[-1]
    left, right = (View.of(elementwise.force(b, value)) for value in (first, second))
    ours, theirs = left.shape[-1], right.shape[-2 if right.type.rank > 1 else 0]
    message = "'@' needs equal inner sizes, not {0} and {1}"
    b.require(b.compare("eq", ours, theirs), "ValueError", message, ours, theirs)
    wide = types.FLOAT32 if dtype.number == FLOAT and dtype.size == 2 else dtype

    if right.type.rank == 1:
        products = Tree("*", (wide, wide), wide, left.shape, (left, replace(right, shape=(ours,))))
        result = reductions.fold(b, "+", products, [left.type.rank - 1], kind, wide)
    elif left.type.rank == 1:
        result = _multiply_matrices(b, left.with_axes(b, [None, 0]), right, kind, wide)
        result = result.with_axes(b, [*range(result.type.rank - 2), result.type.rank - 1])
    else:
        result = _multiply_matrices(b, left, right, kind, wide)
    return arrays.read(b, result if wide == dtype else elementwise.copy(b, result.value, dtype))


def _multiply_matrices(b: Builder, left: View, right: View, kind: str, dtype: Dtype) -> View:
    batch = elementwise.broadcast(b, [left.shape[:-2], right.shape[:-2]])
    rows, depth, columns = *left.shape[-2:], right.shape[-1]
    result = arrays.allocate(b, kind, dtype, [*batch, rows, columns], zeroed=True)

    def run(op: str, *operands: Value) -> Value:
        values = (elements.cast(b, value, result.type.element) for value in operands)
        return elements.compute(b, op, types.NUMPY, *values)

    def run_loops() -> Value:
        lhs, rhs = (elementwise.stretch(b, view, keeps_last=True) for view in (left, right))
        with b.unchecked(), elementwise.loops(b, [*batch, rows, depth]) as (*outer, row, step):
            factor = lhs.load(b, [*outer, row, step][-lhs.type.rank :])
            with b.loop(columns) as column:
                other = rhs.load(b, [*outer, step, column][-rhs.type.rank :])
                total = result.load(b, [*outer, row, column])
                result.store(b, [*outer, row, column], run("+", total, run("*", factor, other)))
        return NOTHING

    if not kernels.has_matmul(left, right, dtype):
        run_loops()
        return result
    left, right = elementwise.make_contiguous(b, left), elementwise.make_contiguous(b, right)
    same_batch = [b.compare("eq", left.shape[0], right.shape[0])] if batch else []
    kernels.run_or(b, kernels.for_matmul(b, left, right, result), run_loops, *same_batch)
    return result
