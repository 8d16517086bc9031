"""The ``etymon`` command."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import etymon


@pytest.fixture
def sample(inputs):
    return inputs / "net.v1.mlir"


def index_of(path, name):
    (index,) = [op.index for op in etymon.load(path).ops if op.name == name]
    return index


def test_capture_writes_the_program_and_its_debug_json(command, inputs):
    script = shutil.copy(inputs / "net.py", 'my: "né\'t".py')
    run = command("capture", f"{script}:build", "-o", "né t.mlirbc", "--debug-json", "debug.json")
    program = etymon.load("né t.mlirbc")
    summary = f"{len(program.ops)} TOSA ops from 7 origins; wrote né t.mlirbc and debug.json\n"
    assert run == (0, summary, "")
    assert Path("debug.json").read_text() == program.debug_json()
    assert f"{Path(script).absolute()}:14" in command("why", "né t.mlirbc", "--node", "abs_1").out


def test_capture_converts_a_file(command, sample):
    run = command("capture", sample, "-o", "net.mlirbc", "--json")
    ops = etymon.load(sample).ops
    assert json.loads(run.out) == {
        "ops": len(ops),
        "origins": 7,
        "dead": 1,
        "files": ["net.mlirbc"],
    }
    assert etymon.load("net.mlirbc").ops == ops


def test_the_debug_json_can_go_to_standard_output(command, sample):
    run = command("capture", sample, "--debug-json", "-")
    assert run == (0, etymon.load(sample).debug_json(), "")


def test_a_script_has_neighbours_keywords_and_its_own_output(command):
    Path("cli_neighbour.py").write_text("from torch.nn import Tanh\n")
    Path("model.py").write_text(
        "import argparse, torch, cli_neighbour\n"
        "argparse.ArgumentParser().parse_args()\n"
        "def build():\n"
        "    print('building')\n"
        "    return cli_neighbour.Tanh(), (), {'input': torch.ones(2)}\n"
        "if __name__ == '__main__':\n"
        "    raise SystemExit('not to be run')\n"
    )
    run = command("why", "model.py:build", "--op", "0", "--json")
    assert (run.status, run.err) == (0, "building\n")
    assert json.loads(run.out)["ops"][0]["name"] == "tosa.tanh"


def test_a_script_that_changes_the_folder_does_not_move_the_output(command, tmp_path):
    Path("models").mkdir()
    Path("models/model.py").write_text(
        "import os, torch\n"
        "os.chdir(os.path.dirname(__file__))\n"
        "def build():\n"
        "    assert os.path.isfile('model.py')\n"
        "    return torch.nn.Tanh(), (torch.ones(2),)\n"
    )
    assert command("capture", "models/model.py:build", "-o", "net.mlir").status == 0
    assert (tmp_path / "net.mlir").is_file()


@pytest.mark.parametrize(
    ("stem", "module"),
    [("cli_named", "cli_named")]
    + [(stem, "__etymon_model__") for stem in ("json", "__main__", "net.v2")],
)
def test_classes_bear_the_scripts_name_unless_it_is_taken(command, inputs, stem, module):
    shutil.copy(inputs / "net.py", f"{stem}.py")
    run = command("why", f"{stem}.py:build", "--node", "abs_1")
    assert f"module: the model ({module}.Net)" in run.out
    assert sys.modules["json"] is json


SCRIPT = """\
# coding: {}
import torch
class Net(torch.nn.Module):
    def forward(self, x):
        return x.abs()  # é
def build(): return Net(), (torch.ones(2),)
"""


@pytest.mark.parametrize(
    ("name", "encoding", "newline"),
    [
        ("MODEL.PY", "utf-8", "\r"),
        ("my net-v1.2.Py", "utf-8-sig", "\r\n"),
        ("a.py:b/12:30 model.py", "latin-1", "\n"),
    ],
)
def test_a_script_runs_however_it_was_saved(command, name, encoding, newline):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(SCRIPT.format(encoding.removesuffix("-sig")), encoding, newline=newline)
    saved = Path(name).with_name("NET.MLIR")
    assert command("capture", f"{name}:build", "-o", saved).status == 0
    assert "5 | return x.abs()  # é" in command("why", saved, "--op", "0").out
    assert command("diverge", f"{name}:build").out.startswith("No divergence")
    run = command("report", f"{name}:build", "-o", "a.html", "--no-profile")
    assert "No divergence" in run.out and "class Net(" in Path("a.html").read_text()
    assert f"as in '{name}:build'" in command("capture", name).err


def test_a_script_does_not_hide_the_module_of_its_name(command, monkeypatch, tmp_path):
    Path("installed").mkdir()
    Path("installed/cli_layers.py").write_text("from torch.nn import Tanh\n")
    monkeypatch.syspath_prepend(tmp_path / "installed")
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    Path("cli_layers.py").write_text(
        "import torch\nfrom cli_layers import Tanh\ndef build(): return Tanh(), (torch.ones(2),)"
    )
    assert "tosa.tanh" in command("why", "cli_layers.py:build", "--op", "0").out


def test_a_script_that_was_just_edited_runs_as_it_is(command, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    for op in ("abs", "exp"):
        Path("model.py").write_text(SCRIPT.format("utf-8").replace("abs", op), "utf-8")
        os.utime("model.py", (1, 1))
        assert f"tosa.{op}" in command("why", "model.py:build", "--op", "0").out


@pytest.mark.parametrize(("name", "kind"), [("P.HATCHET", list), ("P.Chrome_Trace", dict)])
def test_a_profiles_suffixes_have_any_case(command, sample, name, kind):
    with open("X.NPY", "wb") as file:
        np.save(file, np.ones((1, 2), "float32"))
    assert command("profile", sample, "--input", "X.NPY", "--calls", 1, "-o", name).status == 0
    assert isinstance(json.loads(Path(name).read_text()), kind)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def build():\n    return 1 / 0\n", "model.py:2: ZeroDivisionError: division by zero"),
        ("\nimport absent_package\n", "model.py:2: ModuleNotFoundError"),
        ("\n\ndef build(:\n", "model.py:3: SyntaxError: invalid syntax\n"),
        ("import sys\nsys.exit(0)\n", "model.py:2: SystemExit"),
        ("def other(): pass\n", "'model.py' has no function 'build'"),
        ("def build(): pass\n", "must return (module, args), not NoneType"),
        ("def build(): return 1, 2, 3, 4\n", "must return (module, args), not 4 values"),
        ("def build(): return 1, ()\n", "expected an nn.Module"),
    ],
)
def test_a_faulty_script(command, source, message):
    Path("model.py").write_text(source)
    run = command("capture", "model.py:build", "-o", "net.mlir")
    assert (run.status, run.out) == (2, "")
    assert run.err.startswith("etymon: error: ")
    assert message in run.err
    assert not Path("net.mlir").exists()


def test_each_unsupported_op_is_one_line(command):
    Path("model.py").write_text(
        "import torch\n"
        "class Net(torch.nn.Module):\n"
        "    def forward(self, x):\n"
        "        y = x.mode().values\n"
        "        return y + torch.rand(2)\n"
        "def build(): return Net(), (torch.ones(2),)\n"
    )
    run = command("capture", "model.py:build")
    assert run.status == 2
    for line, number in zip(run.err.splitlines(), (4, 5), strict=True):
        assert line.startswith(f"etymon: error: {Path.cwd() / 'model.py'}:{number}: ")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "COMMAND"),
        ("explain", "invalid choice"),
        ("capture", "MODEL"),
        ("capture absent.py:build", "cannot load 'absent.py': no such file"),
        (f"capture {'a' * 300}.py:build", "no such file"),
        ("capture absent.py", "as in 'absent.py:build'"),
        ("capture absent.mlir", "cannot load 'absent.mlir'"),
        ("capture absent.py:build -o net.onnx", "expected a .mlir, .mlirbc or .tosa file"),
        ("capture absent.py:build -o absent/net.mlir", "its folder does not exist"),
        ("capture net.mlir -o a.mlir --debug-json ./a.mlir", "the same file"),
        ("capture net.mlir --debug-json net.mlir", "would overwrite the model"),
        ("why net.mlir", "give either --op"),
        ("why net.mlir --op 0 --node abs_1", "give either --op"),
        ("why net.mlir --op first", "invalid int value"),
        ("why net.mlir --op 99", "there is no op 99"),
        ("why net.mlir --op -1", "there is no op -1"),
        ("why net.mlir --line net.py", "expected FILE:LINE"),
        ("why net.mlir --line net.py:17", "the nearest lines with ops are 14, 15, 16, 20"),
        ("why net.mlir --line other.py:17", "the files with ops are linear.py, net.py"),
        ("why net.mlir --line other/net.py:14", "the file with that name is /models/net.py"),
        ("why net.mlir --module fc1", "no op comes from --module fc1; did you mean fc?"),
        ("why net.mlir --node abs", "no op comes from --node abs; did you mean abs_"),
    ],
)
def test_bad_arguments(command, sample, arguments, message):
    shutil.copy(sample, "net.mlir")
    run = command(*arguments.split())
    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_why_an_op(command, sample):
    index = index_of(sample, "tosa.abs")
    expected = f"""\
op {index}: tosa.abs : tensor<1x2xf32>
  aten:   aten.abs.default (node abs_1)
  module: the model (net.Net)
  stack, most recent call last:
    /models/net.py:20: in forward
        20 | return {{"y": self.magnitude(self.fc(x)), "scale": 2}}
    /models/net.py:14: in magnitude
        14 | a = x.abs()
           | ^~~~~~~~~~~
  also:   aten.abs.default (node abs_2)
    /models/net.py:15: in magnitude
        15 | b = x.abs()
"""
    assert command("why", sample, "--op", index) == (0, expected, "")


def test_why_underlines_the_users_line_and_not_torchs(command, sample):
    lines = command("why", sample, "--op", index_of(sample, "tosa.matmul")).out.splitlines()
    assert "  module: fc (torch.nn.modules.linear.Linear)" in lines
    (caret,) = [index for index, line in enumerate(lines) if "^~" in line]
    assert "self.fc(x)" in lines[caret - 1]
    assert "F.linear" in lines[-1]


@pytest.mark.parametrize(
    "conditions", [{"line": "net.py:15"}, {"module": "f*"}, {"module": "fc", "node": "addmm"}]
)
def test_why_finds_what_find_does(command, sample, conditions):
    flags = [f"--{key}={value}" for key, value in conditions.items()]
    ops = etymon.load(sample).find(**conditions)
    answer = json.loads(command("why", sample, *flags, "--json").out)
    assert [op["index"] for op in answer["ops"]] == [op.index for op in ops] != []
    text = command("why", sample, *flags).out
    assert all(f"op {op.index}: {op.name}" in text for op in ops if "const" not in op.name)


def test_why_shows_the_stack_of_a_call_once(command, sample):
    text = command("why", sample, "--module", "fc").out
    assert text.index("aten.permute") < text.index("aten.addmm") < text.index("self.fc(x)")
    assert text.count("self.fc(x)") == 1
    assert "    .../torch/nn/modules/linear.py:" in text


def test_why_as_json(command, sample):
    answer = json.loads(command("why", sample, "--line", "net.py:15", "--json").out)
    assert (answer["dead"], answer["warnings"]) == ([], [])
    (op,) = answer["ops"]
    assert [origin["node"] for origin in op["origins"]] == ["abs_1", "abs_2"]
    source = {"file": "/models/net.py", "line": 14, "function": "magnitude", "text": "a = x.abs()"}
    assert op["origins"][0]["source"] == source


def test_why_a_dead_line(command, sample):
    run = command("why", sample, "--line", "net.py:19")
    assert run.status == 0
    assert "no path to an output" in run.out
    assert "19 | x.tanh()" in run.out


def test_why_a_weight(command, sample):
    assert "weight: fc.bias" in command("why", sample, "--node", "p_fc_bias").out


@pytest.mark.parametrize("flags", [[], ["--emit-bytecode"], ["--strip-debuginfo"]], ids=" ".join)
def test_why_warns_when_locations_were_left_out(command, sample, run_tool, flags):
    run_tool("mlir-opt", sample, "-o", "bare.mlir")
    model = "bare.mlirbc" if "--emit-bytecode" in flags else "bare.mlir"
    if flags:
        run_tool("mlir-opt", "bare.mlir", *flags, "--mlir-print-debuginfo", "-o", model)
    run = command("why", model, "--op", "0", "--json")
    (warning,) = json.loads(run.out)["warnings"]
    assert "--mlir-print-debuginfo" in warning
    assert (run.status, run.err) == (0, f"etymon: warning: {warning}\n")


def test_why_on_tosa_of_other_tools(command, inputs):
    run = command("why", inputs / "foreign.mlir", "--line", "other.py:7")
    assert (run.status, run.err) == (0, "")
    assert "tosa.add" in run.out
    assert "It has no origin" in command("why", inputs / "foreign.mlir", "--op", "0").out


def test_text_from_a_file_cannot_steer_the_terminal(command, sample):
    Path("net.mlir").write_text(sample.read_text().replace("x.tanh()", r"x\1B[2J\E9"))
    assert r"x\x1b[2J" in command("why", "net.mlir", "--node", "tanh").out


def test_an_error_cannot_steer_the_terminal(command, sample):
    Path("net.mlir").write_text(sample.read_text().replace("/models/net.py", r"\1B[2J.py"))
    assert r"\x1b[2J.py" in command("why", "net.mlir", "--line", "other.py:1").err


def test_the_installed_command(sample):
    def run(*arguments):
        command = [Path(sys.executable).with_name("etymon"), *arguments]
        return subprocess.run(command, capture_output=True, text=True)

    assert run("why", sample, "--op", "0").returncode == 0
    failed = run("why", sample, "--op", "99")
    assert (failed.returncode, failed.stdout) == (2, "")
    assert "Traceback" not in failed.stderr


class TestEntry:
    @pytest.fixture(autouse=True)
    def files(self, command):
        Path("floor.py").write_text(
            "import torch\n"
            "class Floor(torch.nn.Module):\n"
            "    def forward(self, x): return x.floor()\n"
            "def build(): return Floor(), (torch.tensor([-1.5, 2.5]),)\n"
        )
        functions = (
            f"""func.func @{name}(%x: tensor<2xf32>) -> tensor<2xf32> {{
              %0 = tosa.{op} %x : (tensor<2xf32>) -> tensor<2xf32>
              return %0 : tensor<2xf32>
            }}\n"""
            for name, op in (("main", "ceil"), ("abs", "abs"), ("floor", "floor"))
        )
        Path("three.mlir").write_text("".join(functions))

    def test_profile(self, command):
        run = command("profile", "three.mlir", "--entry", "floor", "--calls", 1, "--json")
        assert list(json.loads(run.out)["ops"]) == ["2"]

    def test_diverge(self, command, run_tool):
        arguments = ("diverge", "floor.py:build", "--program", "three.mlir", "--reproducer", "bug")
        assert command(*arguments, "--entry", "floor", "--passes", "cse").status == 0
        answer = json.loads(command(*arguments, "--entry", "abs", "--json").out)
        assert answer["first"]["op"]["name"] == "tosa.abs"
        run_tool(*answer["reproducer"])
        assert np.load("bug/actual.npy").tolist() == [1.5, 2.5]

    def test_temporary_reproducers_do_not_pile_up(self, command, monkeypatch, tmp_path):
        monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
        earlier = {"old": ("input0.npy", 4), "noted": ("notes", 4), "recent": ("input0.npy", 2)}
        for name, (file, days) in earlier.items():
            folder = tmp_path / f"etymon-reproducer-{name}"
            folder.mkdir()
            (folder / file).touch()
            for path in (folder / file, folder):
                os.utime(path, (time.time() - days * 86400,) * 2)
        run = command("diverge", "floor.py:build", "--program", "three.mlir", "--json")
        left = {path.name for path in tmp_path.glob("etymon-reproducer-*")}
        left.remove(Path(json.loads(run.out)["reproducer"][1]).parent.name)
        assert left == {"etymon-reproducer-noted", "etymon-reproducer-recent"}

    @pytest.mark.parametrize("model", ["three.mlir", "floor.py:build --program three.mlir"])
    def test_report(self, command, model):
        run = command("report", *model.split(), "--entry", "floor", "-o", "a.html")
        assert (run.status, run.err) == (0, "")
        assert '"time":{"2":' in Path("a.html").read_text()

    @pytest.mark.parametrize(
        ("arguments", "message"),
        [
            ("profile three.mlir", "none is named 'exp'"),
            ("profile floor.py:build", "--entry goes with a file of TOSA only"),
            ("diverge floor.py:build", "--entry needs a file of TOSA as --program"),
            ("report floor.py:build -o a.html", "--entry needs a file of TOSA as --program"),
        ],
    )
    def test_bad_input(self, command, arguments, message):
        run = command(*arguments.split(), "--entry", "exp")
        assert (run.status, run.out) == (2, "") and message in run.err
