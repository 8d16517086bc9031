"""Whole-array arithmetic, with the broadcasting and dtypes of NumPy or torch.

An expression grows into a tree, which is computed in one sweep when its value is needed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial

from etymon._snippets import arrays, elements, kernels, numbers, promotion, types
from etymon._snippets.arrays import View
from etymon._snippets.builder import NOTHING, Builder
from etymon._snippets.errors import Refusal
from etymon._snippets.types import BOOL, FLOAT, I1, INT, NUMPY, TORCH, Array, Dtype, Element, Value


@dataclass(frozen=True)
class Tree:
    op: str
    # The dtype that each operand is converted to, and that of the result.
    inner: tuple[Dtype, ...]
    dtype: Dtype
    shape: tuple[str, ...]
    operands: tuple[Tree | View | Value, ...]
    # Whose arithmetic it is: NumPy's or torch's.
    rules: str = NUMPY

    def get_leaves(self) -> list[View | Value]:
        nested = (o.get_leaves() if isinstance(o, Tree) else [o] for o in self.operands)
        return list(dict.fromkeys(leaf for leaves in nested for leaf in leaves))


def get_tree(value: Value) -> Tree:
    if value.pending:
        tree: Tree = value.pending
        return tree
    view = View.of(value)
    return Tree("copy", (view.type.dtype,), view.type.dtype, view.shape, (view,))


def get_kind(operands: Sequence[Value]) -> str:
    kinds = {value.type.kind for value in operands if isinstance(value.type, Array | Element)}
    return TORCH if TORCH in kinds else NUMPY


def get_rules(operands: Sequence[Value]) -> str:
    """An operator is torch's if it has a tensor, and no other array."""
    has_others = any(isinstance(v.type, Array) and v.type.kind != TORCH for v in operands)
    return NUMPY if has_others else get_kind(operands)


def promote(b: Builder, op: str, operands: Sequence[Value], rules: str) -> list[Dtype]:
    """The dtype of each operand, and last that of the result."""
    if op == "where":
        return [types.BOOL8, *promote(b, "+", operands[1:], rules)]
    given = [value.type for value in operands]
    if rules == TORCH:
        return promotion.for_torch(op, given, b.module.inputs.default_dtype)
    dtypes = promotion.for_numpy(op, given)
    # NumPy takes bfloat16 for float32.
    floats = {t.dtype for t in given if isinstance(t, Array | Element) and t.dtype.number == FLOAT}
    if floats == {bfloat16 := types.DTYPES["bfloat16"]}:
        return [bfloat16 if dtype.number == FLOAT else dtype for dtype in dtypes]
    return dtypes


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


def apply(b: Builder, op: str, *operands: Value, rules: str = NUMPY, warns: bool = False) -> Value:
    """Gives an array that is still to be computed, or an element if no operand has axes."""
    for value in operands:
        if not (types.is_number(value.type) or isinstance(value.type, Array)):
            raise Refusal(f"unsupported operand type for {op}: {value.type}", "TypeError")
    *inner, dtype = promote(b, op, operands, rules)
    nodes: list[Tree | View | Value] = []
    for value, wanted in zip(operands, inner, strict=True):
        if isinstance(value.type, Array):
            nodes.append(value.pending or View.of(value))
        else:
            wraps = isinstance(value.type, Element) or rules == TORCH or op == "where"
            convert = elements.cast if wraps else elements.convert
            nodes.append(convert(b, value, Element(NUMPY, wanted)))
    if op == "**" and operands[-1].type == INT:
        # Both refuse to raise ints to a negative Python int.
        rules = NUMPY
    # A root differs from the power at -inf. Both take one, except for scalars or torch's float16.
    takes_root = str(dtype) != "float16" if rules == TORCH else isinstance(operands[0].type, Array)
    if op == "**" and operands[1].constant == 0.5 and dtype.number == FLOAT and takes_root:
        op, inner, nodes = "sqrt", inner[:1], nodes[:1]

    shape = broadcast(b, [node.shape for node in nodes if not isinstance(node, Value)])
    tree, kind = Tree(op, tuple(inner), dtype, shape, tuple(nodes), rules), get_kind(operands)
    if shape:
        return Value(Array(kind, dtype, len(shape)), pending=tree)
    result = evaluate(b, tree, lambda view: view.load(b, []))
    if warns and b.checks:
        elements.warn_as_numpy(b, op, *(node for node in nodes if isinstance(node, Value)))
    return Value(Element(kind, dtype), result.parts)


def operate(b: Builder, op: str, *operands: Value) -> Value:
    """An operator, as opposed to a function of NumPy."""
    if get_rules(operands) == NUMPY:
        run = partial(apply, b, op, *operands, warns=get_kind(operands) == NUMPY)
        base, exponent = operands[0], operands[-1]
        is_mask = isinstance(base.type, Array) and base.type.dtype == types.BOOL8
        if not (op == "**" and is_mask and exponent.type == INT):
            return run()
        # NumPy's square of bools is of int8, and any other power of int64.
        is_square = numbers.compare(b, "==", exponent, b.constant(2))
        return b.either(is_square, lambda: copy(b, base, types.DTYPES["int8"]).value, run)

    def for_torch(value: Value) -> Value:
        """To torch, a NumPy scalar is a Python number, and a float if it is a bool."""
        if not (isinstance(value.type, Element) and value.type.kind == NUMPY):
            return value
        is_float = value.type.dtype.number == BOOL and op not in ("&", "|", "^", "<<", ">>")
        return numbers.widen(b, value, FLOAT) if is_float else numbers.get_number(b, value)

    first, *rest = map(for_torch, operands)
    if op == "/" and first.type in types.NUMBERS:
        one = Value(Element(TORCH, types.BOOL8), b.constant(True).parts)
        return apply(b, "*", apply(b, "/", one, *rest, rules=TORCH), first, rules=TORCH)
    return apply(b, op, first, *rest, rules=TORCH)


def evaluate(b: Builder, node: Tree | View | Value, load: Callable[[View], Value]) -> Value:
    """Computes one element."""
    if not isinstance(node, Tree):
        return load(node) if isinstance(node, View) else node
    with b.unchecked():
        values = [
            elements.cast(b, evaluate(b, operand, load), Element(NUMPY, dtype))
            for operand, dtype in zip(node.operands, node.inner, strict=True)
        ]
        if node.op == "where":
            return numbers.select(b, *values)
        result = elements.compute(b, node.op, node.rules, *values)
        return elements.cast(b, result, Element(NUMPY, node.dtype))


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
    if view.type.is_swapped:
        return copy(b, view.value)

    def get_copy() -> Value:
        return replace(copy(b, view.value), type=view.type).value

    is_contiguous = numbers.make_bool(view.is_contiguous(b))
    return View.of(b.either(is_contiguous, lambda: view.value, get_copy))


def force(b: Builder, value: Value) -> Value:
    return copy(b, value).value if value.pending else value


def assign(b: Builder, target: View, value: Value, may_stretch: bool = True) -> Value:
    """``target[...] = value``."""
    type = target.type
    arrays.check_writable(type)
    if isinstance(value.type, Array) and not value.type.rank:
        value = elements.cast(b, View.of(value).load(b, []), type.element)
    if type.kind in types.BUFFERS:
        # Python's buffers neither broadcast nor round.
        value, may_stretch = numbers.get_number(b, value), False
        if promotion.get_dtype(value.type).number == FLOAT and type.dtype.number == INT:
            raise Refusal(f"cannot store {value.type} in a {type}", "TypeError")
    rank = value.type.rank if isinstance(value.type, Array) else 0
    if rank > type.rank or (rank < type.rank and not may_stretch):
        raise Refusal(f"cannot assign a {value.type} to {type.rank} axes", "ValueError")

    if isinstance(value.type, Array):
        tree = get_tree(_prepare_source(b, target, value, may_stretch).value)
    else:
        value = elements.convert(b, value, type.element)
        tree = Tree("copy", (type.dtype,), type.dtype, (), (value,))
    arrays.mark_written(b, target)
    if target.shape:
        return fill(b, target, tree)
    target.store(b, [], value)
    return NOTHING


def _prepare_source(b: Builder, target: View, value: Value, may_stretch: bool) -> View:
    """Copies ``value``, which may overlap the target, and checks all that may fail."""
    assert isinstance(value.type, Array)
    source = copy(b, value)
    for size, whole in zip(source.shape[::-1], target.shape[::-1], strict=False):
        if may_stretch:
            _require_fit(b, size, whole)
        else:
            message = "cannot assign a size of {0} to one of {1}"
            b.require(b.compare("eq", size, whole), "ValueError", message, size, whole)
    if target.type.kind == TORCH:
        for size, stride in zip(target.shape, target.strides, strict=True):
            is_lone = b.compare("sle", size, b.integer(1))
            is_apart = b.arith("ori", is_lone, b.compare("ne", stride, b.integer(0)), I1)
            b.require(is_apart, "RuntimeError", "the tensor's elements share their memory")
    if target.type.dtype.number == INT and not types.is_array(value):
        # The numbers of a sequence are stored one by one, and each must fit.
        with loops(b, source.shape) as positions:
            item = numbers.get_number(b, source.load(b, positions))
            elements.convert(b, item, target.type.element)
    return source
