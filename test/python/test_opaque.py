"""A file opens whatever it holds. Only running it is refused, at the line that is the cause."""

import re

import numpy as np
import pytest

import etymon

X = np.ones(4, np.float32)
TEMPLATE = """\
#conv = loc("conv"("net.py":7:0))
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = tosa.abs %x : (tensor<4xf32>) -> tensor<4xf32> loc("net.py":6:0)
  %1 = OP loc(#conv)
  %2 = tosa.exp %1 : (tensor<4xf32>) -> tensor<4xf32> loc(#last)
  return %2 : tensor<4xf32>
}
#last = loc(callsite("lib.py":2:0 at "net.py":8:0))
"""
UNARY = ": (tensor<4xf32>) -> tensor<4xf32>"


def write(tmp_path, op):
    (tmp_path / "net.mlir").write_text(TEMPLATE.replace("OP", op))
    return tmp_path / "net.mlir"


def check_commands(command, path, name):
    found = command("why", path, "--line", "net.py:7")
    assert found.status == 0 and name in found.out
    assert "tosa.exp : tensor<4xf32>" in command("why", path, "--line", "net.py:8").out
    assert command("report", path, "-o", "net.html").status == 0
    assert name in path.with_name("net.html").read_text()


@pytest.mark.parametrize("name", ["npu.warp", "tosa.warp"])
def test_an_unknown_op_in_generic_form(command, tmp_path, name):
    path = write(tmp_path, f'"{name}"(%0) <{{rate = #npu.rate<2>}}> {UNARY}')
    check_commands(command, path, name)
    etymon.load(path).save(tmp_path / "copy.mlirbc")
    copy = etymon.load(tmp_path / "copy.mlirbc")
    assert "#npu.rate<2>" in copy.mlir()
    with pytest.raises(etymon.UnsupportedOpError, match=rf"net\.py:7: cannot run '{name}'"):
        copy(X)


OLD = "TOSA from before 1.0.*export the model again"


@pytest.mark.parametrize(
    ("op", "reason"),
    [
        ("npu.warp %0 by [1, 2] {fast} : tensor<4xf32>", "not an op that Etymon knows"),
        (f"tosa.warp %0 {{mode = FAST}} {UNARY}", "not an op that Etymon knows"),
        ('"tosa.const"() <{value = dense<1.0> : tensor<4xf32>}> : () -> tensor<4xf32>', OLD),
        (f"tosa.reshape %0 {{new_shape = array<i64: 4>}} {UNARY}", OLD),
        (f'"tosa.slice"(%0) {{start = [0], size = [4]}} {UNARY}', OLD),
        (f"tosa.negate %0 {UNARY}", OLD),
    ],
)
def test_text_that_mlir_cannot_parse(command, tmp_path, op, reason):
    path, name = write(tmp_path, op), re.search(r"[\w.]+", op)[0]
    check_commands(command, path, name)
    message = rf"net\.mlir:4:8: '{name}' .*{reason}"
    with pytest.warns(UserWarning, match=message):
        program = etymon.load(path)
    # What is held of it has no attributes, and must not replace the file.
    for use in (lambda: program(X), lambda: program.save(path)):
        with pytest.raises(etymon.UnsupportedOpError, match=message):
            use()


def test_scanning_finds_the_origins_that_parsing_does(inputs, command, tmp_path):
    text = (inputs / "net.v1.mlir").read_text()
    (tmp_path / "net.mlir").write_text(text.replace("    return", "    npu.sync\n    return"))
    with pytest.warns(UserWarning, match="npu.sync"):
        scanned = etymon.load(tmp_path / "net.mlir")
    parsed = etymon.load(inputs / "net.v1.mlir")
    assert (scanned.ops, scanned.dead) == (parsed.ops, parsed.dead)
    assert scanned.debug_json() == parsed.debug_json()


def test_a_mistake_in_a_known_op_stays_an_error(tmp_path):
    with pytest.raises(etymon.EtymonError, match=r"net\.mlir:4:\d+: "):
        etymon.load(write(tmp_path, f"tosa.abs %missing {UNARY}"))
