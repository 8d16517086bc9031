"""Programs survive files, stock tools and other processes."""

import json
import os
import runpy
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch import nn
from torch.testing import assert_close

import etymon

X = torch.linspace(-1, 1, 32).reshape(1, 2, 4, 4)
SUFFIXES = [".mlir", ".mlirbc"]


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(2, 3, 3)
        self.head = nn.Linear(12, 4)

    def forward(self, x):
        x.tanh()
        y = self.conv(x)
        y = y.abs() + y.abs() * 0.1
        return self.head(y.flatten(1)).softmax(-1), y > 0.3


@pytest.fixture(scope="module")
def model():
    torch.manual_seed(0)
    return Net().eval()


@pytest.fixture(scope="module")
def program(model):
    program = etymon.capture(model, (X,))
    assert_close(program(X), model(X))
    assert program.dead
    return program


def assert_same(loaded, program):
    assert loaded.ops == program.ops
    assert loaded.dead == program.dead
    assert loaded.debug_json() == program.debug_json()
    assert_close(loaded(X), program(X), rtol=0, atol=0)


def python(code, *arguments, **environment):
    command = [sys.executable, "-c", code, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_save_and_load(program, tmp_path, suffix):
    first, second = tmp_path / f"first{suffix}", tmp_path / f"second{suffix}"
    program.save(first)
    loaded = etymon.load(str(first))
    assert_same(loaded, program)
    loaded.save(str(second))
    assert first.read_bytes() == second.read_bytes()
    assert first.read_bytes().startswith(b"ML\xefR") == (suffix == ".mlirbc")


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    "flags", [[], ["--emit-bytecode"], ["--mlir-print-op-generic"]], ids=" ".join
)
def test_round_trip_through_stock_mlir_opt(program, run_tool, tmp_path, suffix, flags):
    saved = tmp_path / f"saved{suffix}"
    passed = tmp_path / ("passed.mlirbc" if "--emit-bytecode" in flags else "passed.mlir")
    program.save(saved)
    run_tool("mlir-opt", saved, "--mlir-print-debuginfo", *flags, "-o", passed)
    assert_same(etymon.load(passed), program)


def test_local_scope_keeps_origins_and_loses_weights(program, run_tool, tmp_path):
    """MLIR prints no resources in a local scope."""
    saved, passed = tmp_path / "saved.mlir", tmp_path / "passed.mlir"
    program.save(saved)
    run_tool("mlir-opt", saved, "--mlir-print-debuginfo", "--mlir-print-local-scope", "-o", passed)
    assert "dialect_resources" not in passed.read_text()
    loaded = etymon.load(passed)
    assert (loaded.ops, loaded.dead) == (program.ops, program.dead)
    with pytest.raises(etymon.EtymonError, match=r"the data of weight '.*' is missing"):
        loaded(X)


def test_a_file_without_locations_still_runs(program, run_tool, tmp_path):
    program.save(tmp_path / "saved.mlir")
    run_tool("mlir-opt", tmp_path / "saved.mlir", "-o", tmp_path / "bare.mlir")
    loaded = etymon.load(tmp_path / "bare.mlir")
    assert {op.origins[0].kind for op in loaded.ops} == {"location"}
    assert_close(loaded(X), program(X), rtol=0, atol=0)


def test_the_tosa_passes_strict_validation(program, run_tool, tmp_path):
    program.save(tmp_path / "saved.mlir")
    text = run_tool("mlir-opt", tmp_path / "saved.mlir", "--tosa-validate=strict-op-spec-alignment")
    assert "tosa.conv2d" in text


def test_pt2(model, program, tmp_path, place):
    path = tmp_path / "a né\"t's %d.pt2"
    torch.export.save(torch.export.export(model, (X,)), path)
    loaded = etymon.load(path)
    assert_close(loaded(X), program(X), rtol=0, atol=0)
    (origin,) = [op.origins[0] for op in loaded.ops if op.name == "tosa.conv2d"]
    assert (origin.module, str(origin.source)) == ("conv", place(Net, "self.conv(x)"))


WRITE_EVERYTHING = """
import pathlib, runpy, sys, etymon

def write(script, folder):
    program = etymon.capture(*runpy.run_path(script)["build"]())
    folder.mkdir()
    program.save(folder / "net.mlir")
    program.save(folder / "net.mlirbc")
    (folder / "debug.json").write_text(program.debug_json())
    for stage in ("aten", "linalg", "llvm"):
        (folder / stage).write_text(program.mlir(stage))

if __name__ == "__main__":
    write(sys.argv[1], pathlib.Path(sys.argv[2]))
"""


def test_two_processes_write_identical_bytes(inputs, tmp_path):
    """This process and a new one, which differ in their hash seeds and in what ran before."""
    script, here, there = str(inputs / "net.py"), tmp_path / "here", tmp_path / "there"
    scope = {"__name__": "writer"}
    exec(WRITE_EVERYTHING, scope)
    scope["write"](script, here)
    seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    python(WRITE_EVERYTHING, script, there, PYTHONHASHSEED=seed)
    assert len(list(here.iterdir())) == 6
    for path in here.iterdir():
        assert path.read_bytes() == (there / path.name).read_bytes(), path.name


def test_two_captures_in_one_process_are_identical(model, program):
    assert etymon.capture(model, (X,)).mlir() == program.mlir()


def test_etymon_opt_makes_the_same_program_from_the_aten_stage(program, run_tool, tmp_path):
    aten, tosa = tmp_path / "aten.mlir", tmp_path / "tosa.mlir"
    aten.write_text(program.mlir("aten"))
    run_tool("etymon-opt", aten, "--etymon-capture-pipeline", "--mlir-print-debuginfo", "-o", tosa)
    assert tosa.read_text().strip() == program.mlir().strip()
    assert_same(etymon.load(tosa), program)
    assert_same(etymon.load(aten), program)


@pytest.mark.parametrize(
    ("stage", "op"),
    [("aten", "aten.op"), ("tosa", "tosa.conv2d"), ("linalg", "linalg."), ("llvm", "llvm.func")],
)
def test_each_stage_prints_with_locations(program, stage, op):
    text = program.mlir(stage)
    assert op in text
    assert "loc(" in text


def test_text_without_weights_can_be_queried(program, tmp_path):
    (tmp_path / "light.mlir").write_text(program.mlir(weights=False))
    loaded = etymon.load(tmp_path / "light.mlir")
    assert loaded.ops == program.ops
    with pytest.raises(etymon.EtymonError, match="is missing"):
        loaded(X)


def test_a_loaded_program_does_not_need_its_file(program, tmp_path):
    path = tmp_path / "net.mlirbc"
    program.save(path)
    loaded = etymon.load(path)
    path.write_bytes(bytes(path.stat().st_size))
    assert_close(loaded(X), program(X), rtol=0, atol=0)


def test_tosa_of_other_tools_has_its_locations_as_origins(inputs):
    constant, add, greater = etymon.load(inputs / "foreign.mlir").ops
    assert constant.origins == ()
    (origin,) = add.origins
    assert (origin.kind, origin.node, origin.module) == ("location", "shift", None)
    assert str(origin.source) == "/models/other.py:7"
    assert [frame.line for frame in greater.origins[0].frames] == [8, 3]


def test_files_are_queried_and_run_without_torch(inputs):
    code = """if True:
        import json, sys, numpy, etymon
        from etymon._cli import main
        x = numpy.ones((2, 2), "float32")
        foreign = etymon.load(sys.argv[1])(x, x * 3)
        assert type(foreign) is tuple
        ours = etymon.load(sys.argv[2])(x[:1])
        assert main(["why", sys.argv[2], "--op", "0"]) == 0
        assert "torch" not in sys.modules
        print(json.dumps([result.tolist() for result in (*foreign, ours["y"])]))
    """
    output = python(code, inputs / "foreign.mlir", inputs / "net.v1.mlirbc")
    results = json.loads(output.splitlines()[-1])
    assert results == [[[2, 3], [4, 5]], [[False, False], [True, True]], [[1, 12]]]


def test_a_single_result_of_another_tool_is_no_tuple(tmp_path):
    (tmp_path / "abs.mlir").write_text(
        """func.func @f(%x: tensor<2xi32>) -> tensor<2xi32> {
             %0 = tosa.abs %x : (tensor<2xi32>) -> tensor<2xi32>
             return %0 : tensor<2xi32>
           }"""
    )
    result = etymon.load(tmp_path / "abs.mlir")(torch.tensor([-1, 2], dtype=torch.int32))
    assert_close(result, torch.tensor([1, 2], dtype=torch.int32))


ODD_NAMES = {
    "punctuation": 'my "best" net\'s \\n 100% %s %22 *',
    "accents": "réseau größe 模型",
    "like a frame": 'a", line 3, in b:4',
}


@pytest.mark.parametrize("kind", ODD_NAMES)
def test_odd_file_names_survive(inputs, run_tool, tmp_path, kind):
    name = ODD_NAMES[kind]
    folder = tmp_path / name
    folder.mkdir()
    script = shutil.copy(inputs / "net.py", folder / f"{name}.py")
    model, args = runpy.run_path(str(script))["build"]()
    program = etymon.capture(model, args, debug=True)
    assert_close(program(*args), model(*args))
    for suffix in SUFFIXES:
        saved, passed = folder / f"{name}{suffix}", folder / f"{name} 2.mlir"
        program.save(saved)
        run_tool("mlir-opt", saved, "--mlir-print-debuginfo", "-o", passed)
        for each in (program, etymon.load(saved), etymon.load(passed)):
            (op,) = each.find(line=f"{name}.py:14")
            assert op.origins[0].source == etymon.Frame(str(script), 14, "magnitude", "a = x.abs()")
    trace = json.loads(program.debug_json())[-1]["torch_info"]["stack_trace"]
    assert trace[0] == f'File "{script}", line 20, in forward'


def test_a_file_name_that_is_not_utf8(program, tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.mlir")
    program.save(path)
    assert os.listdir(os.fsencode(tmp_path)) == [b"caf\xe9.mlir"]
    assert etymon.load(path).ops == program.ops


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_format_version_1_stays_readable(inputs, suffix):
    """These samples are never written again: a new version gets new ones."""
    program = etymon.load(inputs / f"net.v1{suffix}")
    result = program(x=np.array([[2, 3]], np.float32))
    assert (result["y"].tolist(), result["scale"]) == ([[7, 34]], 2)

    (product,) = [op.origins[0] for op in program.ops if op.name == "tosa.matmul"]
    assert (product.kind, product.node, product.target) == ("fx", "addmm", "aten.addmm.default")
    assert (product.module, product.call) == ("fc", 0)
    assert product.module_class == "torch.nn.modules.linear.Linear"
    assert product.torch_fn == ("linear_1", "builtin_function_or_method.linear")
    assert (str(product.source), len(product.frames)) == ("/models/net.py:20", 2)
    (merged,) = program.find(line="net.py:15")
    assert [origin.source.text for origin in merged.origins] == ["a = x.abs()", "b = x.abs()"]
    assert program.find(node="p_fc_bias")[0].origins[0].target == "fc.bias"
    assert [(origin.node, origin.source.line) for origin in program.dead] == [("tanh", 19)]
    events = json.loads((inputs / "net.v1.debug.json").read_text())
    assert json.loads(program.debug_json()) == events
