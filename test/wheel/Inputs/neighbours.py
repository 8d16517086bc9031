"""Imports the modules named in the arguments in that order, and makes each compile something."""

import importlib
import sys

for name in sys.argv[1:]:
    importlib.import_module(name)

import numba  # noqa: E402
import torch  # noqa: E402
import triton  # noqa: E402
import triton.language as tl  # noqa: E402
from triton.backends.compiler import GPUTarget  # noqa: E402

import etymon  # noqa: E402


@triton.jit
def fill(pointer):
    tl.store(pointer + tl.arange(0, 32), 1.0)


def compile_with_each(n):
    layer, x = torch.nn.Linear(64, n), torch.randn(64, 64)
    torch.testing.assert_close(etymon.capture(layer, (x,))(x), layer(x))
    assert numba.njit(lambda a: a * n)(2) == 2 * n
    # This runs triton's own MLIR and LLVM, and needs no GPU.
    source = triton.compiler.ASTSource(fill, {"pointer": "*fp32"})
    kernel = triton.compile(source, GPUTarget("cuda", 80, 32), {"num_warps": n})
    assert "st.global" in kernel.asm["ptx"]


compile_with_each(1)
compile_with_each(2)
print("equal")
