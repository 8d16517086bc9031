"""The extension beside torch, which brings its own OpenMP and, with triton, its own LLVM."""

import subprocess
import sys

import pytest

RUN = """
import importlib.util
if importlib.util.find_spec("triton"):
    import triton
layer, x = torch.nn.Linear(64, 64), torch.randn(64, 64)
torch.testing.assert_close(etymon.capture(layer, (x,))(x), layer(x))
print("equal")
"""


@pytest.mark.parametrize("order", ["etymon, torch", "torch, etymon"])
def test_either_may_be_imported_first(order):
    command = [sys.executable, "-c", f"import {order}\n{RUN}"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "equal\n"), done.stderr
