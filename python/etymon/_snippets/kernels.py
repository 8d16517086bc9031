"""Whole-array work as TOSA functions, which the codegen pipeline compiles for each shape."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from etymon._snippets import arrays, numbers, types
from etymon._snippets.arrays import View
from etymon._snippets.builder import NOTHING, Builder
from etymon._snippets.types import I64, POINTER, Dtype, Value

if TYPE_CHECKING:
    from etymon._snippets.elementwise import Tree

# Below this many steps, loops are done before a kernel has been called.
MIN_WORK = 1 << 14
_MAX_RANK = 6
_DTYPES = (types.FLOAT32, types.DTYPES["int32"], types.INT64)
# TOSA has no division of floats, and its other ops would round differently or trap.
_OPS = {"+": "add", "-": "sub", "*": "mul", "abs": "abs"} | {
    name: name for name in ("maximum", "minimum", "exp", "log", "tanh", "sin", "cos")
}
_REDUCTIONS = {"+": "sum", "*": "product", "maximum": "max", "minimum": "min"}


@dataclass(frozen=True)
class Kernel:
    body: list[str]
    dtype: Dtype
    # All have the rank of the kernel, or fewer axes. A number is a tensor of one element.
    inputs: Sequence[View | Value]
    output: View
    output_shape: Sequence[str]
    # The sizes whose product is the number of steps.
    work: Sequence[str]


def _get_type(dtype: Dtype, rank: int) -> str:
    return f"tensor<{'?x' * rank}{dtype.stored}>"


def _write_tree(tree: Tree, dtype: Dtype, body: list[str]) -> list[View | Value] | None:
    """Appends the ops of ``tree`` and returns its inputs, unless TOSA lacks any of it."""
    leaves, tensor = tree.get_leaves(), _get_type(dtype, len(tree.shape))

    def write(node: Tree | View | Value) -> str | None:
        if isinstance(node, View | Value):
            fits = isinstance(node, Value) or node.type.dtype == dtype
            return f"%in{leaves.index(node)}" if fits else None
        operands = list(map(write, node.operands))
        if None in operands or {*node.inner, node.dtype} != {dtype}:
            return None
        if node.op not in _OPS:
            return operands[0] if node.op == "copy" else None
        signature = [tensor] * len(operands)
        if node.op == "*":
            operands, signature = [*operands, "%shift"], [*signature, "tensor<1xi8>"]
        call = f"{', '.join(map(str, operands))} : ({', '.join(signature)}) -> {tensor}"
        body.append(f"%{len(body)} = tosa.{_OPS[node.op]} {call}")
        return f"%{len(body) - 1}"

    if dtype not in _DTYPES or not 0 < len(tree.shape) <= _MAX_RANK:
        return None
    body.append('%shift = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>')
    return leaves if write(tree) else None


def for_tree(tree: Tree, output: View) -> Kernel | None:
    body: list[str] = []
    inputs = _write_tree(tree, output.type.dtype, body)
    if not inputs or len(body) == 1:
        return None
    return Kernel(body, output.type.dtype, inputs, output, tree.shape, tree.shape)


def for_reduction(b: Builder, op: str, tree: Tree, axes: list[int], output: View) -> Kernel | None:
    body: list[str] = []
    inputs = _write_tree(tree, output.type.dtype, body)
    # Whether a product of floats overflows depends on the order, which TOSA leaves open.
    if not inputs or op not in _REDUCTIONS or (op, output.type.dtype) == ("*", types.FLOAT32):
        return None
    tensor = _get_type(output.type.dtype, len(tree.shape))
    for axis in reversed(axes):
        operand = f"%{len(body) - 1}" if len(body) > 1 else "%in0"
        call = f"{operand} {{axis = {axis} : i32}} : ({tensor}) -> {tensor}"
        body.append(f"%{len(body)} = tosa.reduce_{_REDUCTIONS[op]} {call}")
    shape = [b.integer(1) if axis in axes else size for axis, size in enumerate(tree.shape)]
    return Kernel(body, output.type.dtype, inputs, output, shape, tree.shape)


def has_matmul(left: View, right: View, dtype: Dtype) -> bool:
    dtypes = {left.type.dtype, right.type.dtype, dtype}
    return dtypes == {types.FLOAT32} and left.type.rank == right.type.rank <= 3


def for_matmul(b: Builder, left: View, right: View, output: View) -> Kernel:
    tensor, zero = _get_type(types.FLOAT32, 3), "tensor<1xf32>"
    body = [
        f'%0 = "tosa.const"() {{values = dense<0.0> : {zero}}} : () -> {zero}',
        f"%1 = tosa.matmul %in0, %in1, %0, %0 : ({tensor}, {tensor}, {zero}, {zero}) -> {tensor}",
    ]
    shape = [b.integer(1), *output.shape][-3:]
    return Kernel(body, types.FLOAT32, [left, right], output, shape, [*shape, left.shape[-1]])


def call(b: Builder, text: str, tensors: Sequence[tuple[str, Sequence[str]]], inputs: int) -> str:
    """Runs the TOSA in ``text`` on dense tensors, and returns whether it has."""
    words = [b.integer(inputs), b.integer(len(tensors) - inputs)]
    for data, shape in tensors:
        words += [b.cast("llvm.ptrtoint", data, POINTER, I64), b.integer(len(shape)), *shape]
    operands = b.slot(I64, count=len(words))
    for index, word in enumerate(words):
        b.store(word, b.offset(operands, index), I64)
    b.long_steps += 1
    signature = f"(i64, {POINTER}, i64) -> i64"
    b.module.declare(f"llvm.func @etymon_run_kernel{signature}")
    arguments = f"{b.integer(b.module.add_kernel(text))}, {operands}, {b.integer(b.site())}"
    ran = b.op(f"llvm.call @etymon_run_kernel({arguments}) : {signature}")
    return b.compare("ne", ran, b.integer(0))


def is_worthwhile(b: Builder, work: Sequence[str]) -> str:
    return b.compare("sge", arrays.count_elements(b, work), b.integer(MIN_WORK))


def run_or(
    b: Builder, kernel: Kernel | None, loops: Callable[[], Value], *conditions: str
) -> Value:
    """Runs ``kernel`` if its operands are large and contiguous, and ``loops`` otherwise."""
    if kernel is None:
        return loops()
    rank, location = len(kernel.output_shape), b.module.get_location(b.unit, b.node)
    tensor = _get_type(kernel.dtype, rank)
    parameters = ", ".join(f"%in{index}: {tensor}" for index in range(len(kernel.inputs)))
    lines = [*kernel.body, f"return %{len(kernel.body) - 1} : {tensor}"]
    body = "".join(f"  {line}{location}\n" for line in lines)

    def run() -> Value:
        tensors: list[tuple[str, Sequence[str]]] = []
        for leaf in kernel.inputs:
            if isinstance(leaf, View):
                tensors.append((leaf.data, ([b.integer(1)] * rank + [*leaf.shape])[-rank:]))
            else:
                slot = b.slot(kernel.dtype.stored)
                b.store(leaf.name, slot, kernel.dtype.stored)
                tensors.append((slot, [b.integer(1)] * rank))
        tensors.append((kernel.output.data, kernel.output_shape))
        text = f"func.func @main({parameters}) -> {tensor} {{\n{body}}}\n"
        return numbers.make_bool(call(b, text, tensors, len(kernel.inputs)))

    layouts = [leaf.is_contiguous(b) for leaf in kernel.inputs if isinstance(leaf, View)]
    applies = numbers.make_bool(b.all([is_worthwhile(b, kernel.work), *layouts, *conditions]))
    return b.either(b.either(applies, run, lambda: b.constant(False)), lambda: NOTHING, loops)
