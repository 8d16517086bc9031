"""Compiles a softmax and a matmul for a named GPU, which need not be there.

With MLIR_ENABLE_DUMP=1, Triton prints its IR before each pass.
"""

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget


@triton.jit
def softmax(out, x, columns, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    offsets = tl.arange(0, BLOCK)
    values = tl.load(x + row * columns + offsets, mask=offsets < columns, other=-1e30)
    powers = tl.exp(values - tl.max(values, axis=0))
    tl.store(out + row * columns + offsets, powers / tl.sum(powers, axis=0), mask=offsets < columns)


@triton.jit
def matmul(out, a, b, depth, BLOCK: tl.constexpr):
    rows = tl.arange(0, BLOCK)
    columns = tl.arange(0, BLOCK)
    left = a + rows[:, None] * depth + columns[None, :]
    right = b + rows[:, None] * BLOCK + columns[None, :]
    total = tl.zeros((BLOCK, BLOCK), dtype=tl.float32)
    for _ in range(0, depth, BLOCK):
        total += tl.dot(tl.load(left), tl.load(right))
        left += BLOCK
        right += BLOCK * BLOCK
    tl.store(out + rows[:, None] * BLOCK + columns[None, :], total)


for kernel, types, block in (
    (softmax, {"out": "*fp32", "x": "*fp32", "columns": "i32"}, 256),
    (matmul, {"out": "*fp32", "a": "*fp16", "b": "*fp16", "depth": "i32"}, 32),
):
    source = triton.compiler.ASTSource(kernel, types | {"BLOCK": "constexpr"}, {"BLOCK": block})
    triton.compile(source, target=GPUTarget("cuda", 80, 32))
