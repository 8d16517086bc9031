"""The files of ``Program.report`` and ``etymon report``, without a browser."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from reading import read_data

import etymon


def test_aten_rows_have_their_arguments_and_operands(tmp_path):
    class Picker(torch.nn.Module):
        def forward(self, x, index):
            return x[:, index].clamp(max=0.25).max(1).indices

    program = etymon.capture(Picker(), (torch.ones(2, 3), torch.tensor([0, 2])))
    program.report(tmp_path / "a.html")
    rows = read_data(tmp_path / "a.html")["aten"]
    named = {row["name"]: row for row in reversed(rows)}
    assert named["aten.index.Tensor"]["attributes"] == [["indices", "[None, index]"]]
    assert named["aten.clamp.default"]["attributes"] == [["max", "0.25"], ["min", "None"]]
    assert named["aten.max.dim"]["types"] == ["tensor<2xf32>", "tensor<2xi64>"]
    assert named["operator.getitem"]["operands"] == [[rows.index(named["aten.max.dim"]), 1]]


def test_the_values_of_large_constants_are_left_out(tmp_path):
    constants = [
        f'%{size} = "tosa.const"() <{{values = dense<{list(range(size))}> : tensor<{size}xi8>}}> '
        f": () -> tensor<{size}xi8> loc(unknown)"
        for size in (2, 17)
    ]
    (tmp_path / "a.mlir").write_text("\n".join(["func.func @main() {", *constants, "return", "}"]))
    etymon.load(tmp_path / "a.mlir").report(tmp_path / "a.html")
    rows = read_data(tmp_path / "a.html")["tosa"]
    assert [row["attributes"] for row in rows if row["op"] is not None] == [
        [["values", "dense<[0, 1]>"]],
        [["values", "dense<...>"]],
    ]


def test_a_module_that_is_nested_too_deep_is_refused(inputs, tmp_path):
    text = (inputs / "net.v1.mlir").read_text().replace('"fc"', f'"{"a." * 300}"')
    (tmp_path / "deep.mlir").write_text(text)
    with pytest.raises(etymon.EtymonError, match="nested more than 256 deep"):
        etymon.load(tmp_path / "deep.mlir").report(tmp_path / "deep.html")


def test_model_explorers_graph_has_the_ops_edges_and_modules(inputs, tmp_path):
    program = etymon.load(inputs / "net.v1.mlir")
    program.report(tmp_path / "net.html", model_explorer=tmp_path / "net.json")
    assert sorted(os.listdir(tmp_path)) == ["net.html", "net.json"]
    collection = json.loads((tmp_path / "net.json").read_text())
    assert collection["label"] == "Net"
    nodes = {node["id"]: node for node in collection["graphs"][0]["nodes"]}
    # In the sample, the name of each value is the index of its op.
    text = (inputs / "net.v1.mlir").read_text()
    for op, operands in zip(program.ops, re.findall(r"%\d+ = (.*)", text), strict=True):
        node = nodes[f"op{op.index}"]
        assert (node["label"], node["namespace"]) == (op.name, op.origins[0].module)
        sources = [edge["sourceNodeId"] for edge in node["incomingEdges"]]
        assert [each if each.startswith("op") else nodes[each]["label"] for each in sources] == [
            "x" if name == "arg0" else f"op{name}" for name in re.findall(r"%(\w+)", operands)
        ]
        assert {"key": "node", "value": op.origins[0].node} in node["attrs"]


def test_an_overlay_of_an_earlier_graph_is_removed(command, inputs):
    arguments = ("report", inputs / "net.v1.mlir", "-o", "A.HTML", "--model-explorer", "A.JSON")
    Path("A.error.json").write_text('{"tosa": "of the user"}')
    assert command(*arguments).status == 0 and Path("A.time.json").exists()
    assert command(*arguments, "--no-profile").status == 0
    assert sorted(os.listdir()) == ["A.HTML", "A.JSON", "A.error.json"]


def test_a_loaded_file_is_timed_and_reported_without_torch(inputs, tmp_path):
    code = """if True:
        import sys
        from etymon._cli import main
        assert main(["report", sys.argv[1], "-o", "net.html", "--json"]) == 0
        assert "torch" not in sys.modules
    """
    command = [sys.executable, "-c", code, inputs / "net.v1.tosa"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    data = read_data(tmp_path / "net.html")
    assert data["time"] and data["error"] is None
    ops = len(etymon.load(inputs / "net.v1.tosa").ops)
    expected = {"ops": ops, "total": data["total"], "ok": None, "files": ["net.html"]}
    assert json.loads(done.stdout) == expected


def test_a_script_is_timed_and_compared(command, inputs):
    run = command("report", f"{inputs}/net.py:build", "-o", "a.html", "--model-explorer", "a.json")
    assert (run.status, run.err) == (0, "")
    assert "wrote a.html, a.json, a.time.json, a.error.json\nNo divergence in " in run.out
    data = read_data(Path("a.html"))
    assert data["time"] and data["error"]


def test_a_wrong_program_is_a_finding(command, inputs):
    assert command("capture", f"{inputs}/net.py:build", "-o", "net.mlir").status == 0
    Path("net.mlir").write_text(Path("net.mlir").read_text().replace("tosa.abs", "tosa.exp"))
    arguments = ["report", f"{inputs}/net.py:build", "--program", "net.mlir", "-o", "a.html"]
    run = command(*arguments, "--no-profile")
    assert run.status == 1 and "First wrong value: abs_1" in run.out
    data = read_data(Path("a.html"))
    assert (etymon.load("net.mlir").ops[data["firstWrong"]].name, data["time"]) == (
        "tosa.exp",
        None,
    )
    assert command(*arguments, "--no-diverge").status == 0
    assert read_data(Path("a.html"))["error"] is None


@pytest.mark.parametrize(
    ("examples", "message"),
    [("x", "its args as a tuple, not Tensor"), ("(), [1]", "its kwargs as a dict, not list")],
)
def test_examples_of_the_wrong_kind_are_refused(command, examples, message):
    Path("model.py").write_text(
        f"import torch\nx = torch.ones(2)\ndef build(): return torch.nn.Tanh(), {examples}\n"
    )
    run = command("report", "model.py:build", "-o", "a.html")
    assert run == (2, "", f"etymon: error: model.py:build must return {message}\n")


def test_the_same_program_gives_the_same_bytes(command, inputs):
    for name in ("a.html", "b.html"):
        command("report", f"{inputs}/net.py:build", "-o", name, "--no-profile", "--no-diverge")
    assert Path("a.html").read_bytes() == Path("b.html").read_bytes()


def test_a_program_that_cannot_run_is_reported_without_times(command, inputs):
    Path("bare.mlir").write_text(etymon.load(inputs / "net.v1.mlir").mlir(weights=False))
    run = command("report", "bare.mlir", "-o", "a.html")
    assert run.status == 0 and "warning: the report shows no times" in run.err
    assert read_data(Path("a.html"))["time"] is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-o net.mlir", "cannot write 'net.mlir': expected a .html file"),
        ("-o none/a.html", "its folder does not exist"),
        ("-o a.html --model-explorer graph", "expected a .json file"),
        ("-o a.html --model-explorer d.json --debug-json d.json", "would overwrite"),
        ("-o a.html --model-explorer d.json --debug-json d.time.json", "would overwrite"),
        ("-o a.html --source absent", "cannot read source from 'absent'"),
        ("-o a.html --input x.npy", "must have shape [1, 2], but has [3]"),
        ("-o a.html --input x.npy --no-profile", "--input is for timing"),
        ("-o a.html --program a.mlir", "the model must be FILE.py:FUNCTION or a .pt2 file"),
    ],
)
def test_bad_arguments_leave_an_old_report_as_it_was(command, inputs, arguments, message):
    Path("a.html").write_text("old")
    np.save("x.npy", np.ones(3, "float32"))
    run = command("report", inputs / "net.v1.mlir", *arguments.split())
    assert (run.status, run.out) == (2, "") and message in run.err
    assert sorted(os.listdir()) == ["a.html", "x.npy"] and Path("a.html").read_text() == "old"
