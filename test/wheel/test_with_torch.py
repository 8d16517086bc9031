"""The package beside each torch release, and beside others that hold an LLVM."""

import shutil

import pytest

from environment import HERE, ROOT


def test_resnet18_is_captured_queried_and_run(with_torch):
    shutil.copytree(ROOT / "examples", ".", dirs_exist_ok=True)
    # The demo fails if the results differ from eager's.
    output = with_torch.run("python", "demo.py")
    assert "module: layer1.0.conv1" in output
    assert "out = self.conv1(x)" in output


def test_a_snippet_takes_a_tensor(with_torch):
    assert (
        with_torch.run_python("""
import etymon, torch
print(etymon.inline("return x[1] * a", x=torch.arange(3.0), a=2))
""")
        == "2.0\n"
    )


def test_torch_compile_finds_the_backend(with_torch):
    compiles = with_torch.run_python("""
import torch
layer, x = torch.nn.Linear(8, 8), torch.randn(4, 8)
with torch.no_grad():
    torch.testing.assert_close(torch.compile(layer, backend="etymon")(x), layer(x))
import etymon
print(etymon.cache_info().compiles)
""")
    assert compiles == "1\n"


@pytest.mark.parametrize("order", ["etymon torch triton numba", "numba triton torch etymon"])
def test_any_may_be_imported_first(with_torch, order):
    shutil.copy(HERE / "Inputs/neighbours.py", ".")
    assert with_torch.run("python", "neighbours.py", *order.split()) == "equal\n"
