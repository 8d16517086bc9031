"""Whole-array arithmetic, with NumPy's broadcasting and dtypes.

An expression grows into a tree, which is computed in one sweep when its value is needed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

import numpy as np

from etymon._snippets import arrays, kernels, numbers, types
from etymon._snippets.arrays import View
from etymon._snippets.builder import NOTHING, Builder
from etymon._snippets.errors import Refusal
from etymon._snippets.types import BOOL, COMPLEX, FLOAT, I1, INT, NUMBERS, Array, Dtype, Value
from etymon._snippets.values import DTYPES

# NumPy's names for those of the C library.
FUNCTIONS = {
    **{name: name for name in ("sqrt", "exp", "expm1", "log", "log2", "log10", "log1p")},
    **{name: name for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "floor", "ceil")},
    **{"arcsin": "asin", "arccos": "acos", "arctan": "atan", "arctan2": "atan2", "hypot": "hypot"},
}


@dataclass(frozen=True)
class Tree:
    op: str
    # The dtype that the operands are converted to, and that of the result.
    inner: Dtype
    dtype: Dtype
    shape: tuple[str, ...]
    operands: tuple[Tree | View | Value, ...]

    def get_leaves(self) -> list[View | Value]:
        nested = (o.get_leaves() if isinstance(o, Tree) else [o] for o in self.operands)
        return list(dict.fromkeys(leaf for leaves in nested for leaf in leaves))


def get_tree(value: Value) -> Tree:
    if value.pending:
        tree: Tree = value.pending
        return tree
    view = View.of(value)
    return Tree("copy", view.type.dtype, view.type.dtype, view.shape, (view,))


def get_kind(operands: Sequence[Value]) -> str:
    kinds = {value.type.kind for value in operands if isinstance(value.type, Array)}
    return types.TORCH if types.TORCH in kinds else types.NUMPY


def promote(operands: Sequence[Value], least: types.Scalar = BOOL) -> Dtype:
    """A number counts only if it is of a higher kind than the arrays."""
    is_torch = get_kind(operands) == types.TORCH
    dtypes = list(dict.fromkeys(v.type.dtype for v in operands if isinstance(v.type, Array)))
    if Dtype("u", 8) in dtypes:
        raise Refusal("whole-array arithmetic on uint64 is not supported in compiled code")
    if is_torch and any(dtype.number in (FLOAT, COMPLEX) for dtype in dtypes):
        dtypes = [dtype for dtype in dtypes if dtype.number in (FLOAT, COMPLEX)]
    names = ["float32" if dtype.family == "B" else str(dtype) for dtype in dtypes]
    dtype = dtypes[0] if len(dtypes) == 1 else DTYPES[np.result_type(bool, *names).name]
    scalars = (
        value.type for value in operands if isinstance(value.type, types.Scalar) and value.parts
    )
    number = numbers.get_widest(least, dtype.number, *scalars)
    if number == dtype.number:
        return dtype
    is_single = dtype.size <= 4 if dtype.number == FLOAT else is_torch
    if is_single and number != INT:
        return types.FLOAT32 if number == FLOAT else Dtype("c", 8)
    return types.DEFAULT_DTYPES[number]


def broadcast(b: Builder, shapes: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
    longest: tuple[str, ...] = max(shapes, key=len, default=())
    result, one = list(longest), b.integer(1)
    for shape in shapes:
        for axis in range(-len(shape), 0):
            ours, theirs = result[axis], shape[axis]
            if ours != theirs:
                result[axis] = b.select(b.compare("eq", ours, one), theirs, ours)
                _require_fit(b, theirs, result[axis])
    return tuple(result)


def _require_fit(b: Builder, size: str, target: str) -> None:
    fits = b.arith("ori", b.compare("eq", size, target), b.compare("eq", size, b.integer(1)), I1)
    b.require(fits, "ValueError", "cannot broadcast a size of {0} to one of {1}", size, target)


def apply(b: Builder, op: str, *operands: Value) -> Value:
    """Gives an array that is still to be computed, or a number if no operand has axes."""
    for value in operands:
        if value.type not in NUMBERS and not isinstance(value.type, Array):
            raise Refusal(f"unsupported operand type for {op}: {value.type}", "TypeError")
    is_real = op == "/" or (op in FUNCTIONS and op not in ("floor", "ceil"))
    inner = dtype = promote(operands[op == "where" :], FLOAT if is_real else BOOL)
    if inner.number == BOOL and op in ("-", "neg", "**", "//", "%", "<<", ">>"):
        raise Refusal(f"'{op}' is not supported on arrays of bool", "TypeError")
    if op in numbers.COMPARISONS:
        inner, dtype = types.INT64 if inner.number == INT else inner, types.BOOL8
    elif op == "abs" and inner.number == COMPLEX:
        dtype = Dtype("f", inner.size // 2)

    nodes: list[Tree | View | Value] = []
    for index, value in enumerate(operands):
        if value.type in NUMBERS:
            nodes.append(value if (op, index) == ("where", 0) else arrays.round_to(b, value, inner))
        else:
            nodes.append(value.pending or View.of(value))
    shape = broadcast(b, [node.shape for node in nodes if not isinstance(node, Value)])
    tree = Tree(op, inner, dtype, shape, tuple(nodes))
    if not shape:
        return evaluate(b, tree, lambda view: view.load(b, []))
    return Value(Array(get_kind(operands), dtype, len(shape)), pending=tree)


def evaluate(b: Builder, node: Tree | View | Value, load: Callable[[View], Value]) -> Value:
    """Computes one element. As in NumPy, ints wrap and no float raises."""
    with b.unchecked():
        if not isinstance(node, Tree):
            return load(node) if isinstance(node, View) else node
        values = [evaluate(b, operand, load) for operand in node.operands]
        if node.op == "where":
            choices = (arrays.round_to(b, value, node.inner) for value in values[1:])
            return numbers.select(b, numbers.is_nonzero(b, values[0]), *choices)
        values = [arrays.round_to(b, value, node.inner) for value in values]
        return arrays.round_to(b, compute(b, node.op, *values), node.dtype)


def compute(b: Builder, op: str, *values: Value) -> Value:
    first = values[0]
    if op == "copy" or (op in ("floor", "ceil") and first.type in (BOOL, INT)):
        return first
    if op in FUNCTIONS:
        return numbers.call_libm(b, FUNCTIONS[op], *values)
    if op == "~" and first.type == BOOL:
        return numbers.invert(b, first)
    if len(values) == 1:
        return numbers.unary(b, {"neg": "-", "pos": "+"}.get(op, op), first)
    if op in numbers.COMPARISONS:
        return numbers.compare(b, op, *values)
    if op in ("maximum", "minimum"):
        if first.type == COMPLEX:
            raise Refusal(f"complex numbers have no {op}", "TypeError")
        name = f"{op}f" if first.type == FLOAT else op[:3] + ("ui" if first.type == BOOL else "si")
        return Value(first.type, (b.arith(name, first.name, values[1].name, *first.type.parts),))
    if op == "**" and first.type == INT:
        return b.call_library("raise_element", *values)
    return numbers.binary(b, op, *values)


@contextmanager
def loops(b: Builder, shape: Sequence[str]) -> Iterator[list[str]]:
    with ExitStack() as stack:
        yield [stack.enter_context(b.loop(size)) for size in shape]


def stretch(b: Builder, view: View, keeps_last: bool) -> View:
    """Lets any position along an axis of size 1 give its element."""
    strides = [
        b.select(b.compare("eq", size, b.integer(1)), b.integer(0), stride)
        for size, stride in zip(view.shape, view.strides, strict=True)
    ]
    type = replace(view.type, is_dense=view.type.is_dense and keeps_last)
    return replace(view, type=type, strides=tuple(strides))


def sweep(
    b: Builder,
    tree: Tree,
    shape: Sequence[str],
    write: Callable[[Callable[[Sequence[str]], Value]], Value],
) -> Value:
    """Has ``write`` emit loops, given a way to compute the element at some positions.

    They are emitted once more for the usual case, in which LLVM can vectorise them.
    """
    views = [leaf for leaf in tree.get_leaves() if isinstance(leaf, View)]

    def emit(keeps_last: bool) -> Value:
        stretched = {view: stretch(b, view, keeps_last) for view in views}

        def get_element(positions: Sequence[str]) -> Value:
            start = len(positions)
            return evaluate(
                b, tree, lambda v: stretched[v].load(b, positions[start - v.type.rank :])
            )

        return write(get_element)

    sizes = {view.shape[-1] for view in views if view.shape and view.type.is_dense} - {*shape[-1:]}
    if not sizes:
        return emit(True)
    is_usual = b.all([b.compare("eq", size, shape[-1]) for size in sorted(sizes)])
    return b.either(numbers.make_bool(is_usual), lambda: emit(True), lambda: emit(False))


def fill(b: Builder, target: View, tree: Tree) -> Value:
    def write(get_element: Callable[[Sequence[str]], Value]) -> Value:
        with loops(b, target.shape) as positions, b.unchecked():
            target.store(b, positions, get_element(positions))
        return NOTHING

    return sweep(b, tree, target.shape, write)


def copy(b: Builder, value: Value, dtype: Dtype | None = None) -> View:
    """Computes ``value`` into a new array."""
    tree = get_tree(value)
    result = arrays.allocate(b, get_kind([value]), dtype or tree.dtype, tree.shape, zeroed=False)
    kernels.run_or(b, kernels.for_tree(tree, result), lambda: fill(b, result, tree))
    return result


def make_contiguous(b: Builder, view: View) -> View:
    def get_copy() -> Value:
        return replace(copy(b, view.value), type=view.type).value

    is_contiguous = numbers.make_bool(view.is_contiguous(b))
    return View.of(b.either(is_contiguous, lambda: view.value, get_copy))


def force(b: Builder, value: Value) -> Value:
    return copy(b, value).value if value.pending else value


def assign(b: Builder, target: View, value: Value) -> Value:
    """``target[...] = value``."""
    arrays.check_writable(target.type)
    dtype = target.type.dtype
    if isinstance(value.type, Array):
        if value.type.rank > target.type.rank:
            raise Refusal(f"cannot assign a {value.type} to {target.type.rank} axes", "ValueError")
        # The value may overlap the target.
        source = copy(b, value)
        for size, whole in zip(source.shape[::-1], target.shape[::-1], strict=False):
            _require_fit(b, size, whole)
        return fill(b, target, get_tree(source.value))
    if not target.shape:
        target.store(b, [], value)
        return NOTHING
    return fill(b, target, Tree("copy", dtype, dtype, (), (arrays.round_to(b, value, dtype),)))
