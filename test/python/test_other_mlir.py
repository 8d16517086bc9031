"""``etymon why`` on other people's MLIR, and short locations for the trip there."""

import json
import re
from pathlib import Path

import pytest

import etymon

KERNELS = """\
#site = loc("kernel.py":7:2)
npu.module @device {
  npu.func @scale(%x: !npu.vec<4>) -> !npu.vec<4> {
    %two = npu.constant 2.0 : !npu.vec<4> loc(unknown)
    %y = npu.mul %x by %two [rounding up] : !npu.vec<4> loc(callsite("lib.py":3:0 at #site))
    npu.return %y : !npu.vec<4> loc("kernel.py":8:0)
  }
  npu.func @shift(%x: tensor<4xf32>) {
    %y = tosa.abs %x : (tensor<4xf32>) -> tensor<4xf32> loc(fused["a"("kernel.py":9:0), "b"(#site)])
    npu.launch @device::@scale(%y) loc("kernel.py":10:0)
  }
}
"""


@pytest.fixture
def why(command):
    Path("kernels.ttir").write_text(KERNELS)

    def ask(*arguments):
        done = command("why", *arguments, "--json")
        assert (done.status, done.err) == (0, "")
        return json.loads(done.out)

    return ask


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("--op 0", ["tosa.abs"]),
        ("--op 3", ["npu.mul"]),
        ("--line kernel.py:7", ["tosa.abs", "npu.mul"]),
        ("--line lib.py:3", ["npu.mul"]),
        ("--line kernels.ttir:5", ["npu.mul"]),
        ("--node b", ["tosa.abs"]),
        ("--symbol @sc*", ["npu.mul", "npu.return", "npu.launch"]),
        ("--symbol shift --line kernel.py:7", ["tosa.abs"]),
    ],
)
def test_ops_of_any_dialect(why, query, names):
    assert [op["name"] for op in why("kernels.ttir", *query.split())["ops"]] == names


def test_the_answer_for_people(why, command):
    text = command("why", "kernels.ttir", "--line", "kernels.ttir:5").out
    assert text.startswith("op 3: npu.mul : !npu.vec<4>\n")
    assert re.findall(r"\w+\.py:\d+", text) == ["kernel.py:7", "lib.py:3"]
    assert (
        "no op comes from --symbol none" in command("why", "kernels.ttir", "--symbol", "none").err
    )


def test_a_known_dialect_as_another_llvm_spells_it(why):
    Path("new.mlir").write_text(
        "func.func @f(%x: f32) {\n"
        '  %y = arith.addf %x, %x with_new_keyword : f32 loc("net.py":4:0)\n'
        "  return\n}\n"
    )
    assert [op["name"] for op in why("new.mlir", "--line", "net.py:4")["ops"]] == ["arith.addf"]


@pytest.fixture
def program(inputs):
    return etymon.load(inputs / "net.v1.mlir")


@pytest.mark.parametrize(
    ("name", "generic"), [("m.mlir", False), ("m.mlir", True), ("m.mlirbc", False)]
)
def test_short_locations_come_back_whole(program, tmp_path, name, generic):
    full = program.mlir()
    program.save(tmp_path / name, locations="short", generic=generic)
    assert program.mlir() == full
    assert b"net.py" not in (tmp_path / name).read_bytes()
    assert (b'"func.func"()' in (tmp_path / name).read_bytes()) == generic
    assert etymon.load(tmp_path / name).mlir() == full


def test_short_locations_after_another_compiler(program, run_tool, command, why):
    program.save("m.mlir", locations="short", generic=True)
    pipeline = "builtin.module(func.func(tosa-to-linalg-named,tosa-to-linalg),cse)"
    flags = [f"--pass-pipeline={pipeline}", "--mlir-print-debuginfo", "-o", "out.mlir"]
    run_tool(
        "mlir-opt", "m.mlir", *flags, "--mlir-print-ir-after-all", "--mlir-print-ir-tree-dir=d"
    )

    ops = why("out.mlir", "--origins", "m.origins.mlir", "--module", "fc")["ops"]
    (matmul,) = [op for op in ops if op["name"] == "linalg.batch_matmul"]
    (expected,) = [op for op in program.ops if op.name == "tosa.matmul"]
    assert matmul["origins"][0]["source"]["line"] == expected.origins[0].source.line
    followed = command("why", "d", "--origins", "m.origins.mlir", "--module", "fc").out
    assert "linalg.batch_matmul" in followed
    for path in ("out.mlir", "d"):
        assert "--origins" in command("why", path, "--module", "fc").err

    Path("other.mlir").write_text(program.mlir().replace("net.py", "new.py"))
    etymon.load("other.mlir").save("o.mlir", locations="short")
    assert "another module" in command("audit", "d", "--origins", "o.origins.mlir").err


def test_the_table_of_another_module_is_refused(program, command, inputs):
    program.save("m.mlir", locations="short")
    Path("other.mlir").write_text((inputs / "net.v1.mlir").read_text().replace("net.py", "new.py"))
    done = command("capture", "other.mlir", "-o", "o.mlir", "--locations", "short", "--generic")
    assert done.out.endswith("wrote o.mlir and o.origins.mlir\n")
    with pytest.raises(etymon.EtymonError, match="was saved with another module"):
        etymon.load("m.mlir", origins="o.origins.mlir")
    with pytest.raises(etymon.EtymonError, match="it is not the file that is saved beside"):
        etymon.load("m.mlir", origins="o.mlir")


def test_short_locations_without_their_table(program, tmp_path):
    program.save(tmp_path / "m.mlir", locations="short")
    (tmp_path / "m.origins.mlir").unlink()
    with pytest.warns(UserWarning, match="are short"):
        loaded = etymon.load(tmp_path / "m.mlir")
    with pytest.raises(etymon.EtymonError, match="short already"):
        loaded.save(tmp_path / "again.mlir", locations="short")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("m.tosa", {"locations": "short"}, "short locations are for"),
        ("m.mlirbc", {"generic": True}, "the generic form is for"),
        ("m.mlir", {"locations": "tiny"}, "must be full or short"),
    ],
)
def test_what_cannot_be_saved(program, tmp_path, name, options, message):
    with pytest.raises(etymon.EtymonError, match=message):
        program.save(tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_words_with_a_dot_are_no_program(command):
    Path("notes.mlir").write_text("see readme.md\nwww.example and more\n")
    done = command("why", "notes.mlir", "--op", "0")
    assert done.status == 2
    assert "cannot load 'notes.mlir'" in done.err
