"""``etymon why`` tells which pass moved or removed an origin."""

import json

import pytest
import torch
from torch import nn

import etymon


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.Linear(3, 3)
        self.second = nn.Linear(3, 3)

    def forward(self, x):
        x.tanh()
        y = self.second(self.first(x))
        a = y.abs()
        b = y.abs()
        total = a + b
        same = total * 1
        wide = same.to(torch.float32)
        low = wide.clamp(min=0.5)
        return low.clamp(max=2.0).exp()


@pytest.fixture(scope="module")
def program():
    return etymon.capture(Net().eval(), (torch.ones(2, 3),))


@pytest.fixture(scope="module", params=["net.mlir", "net.mlirbc"])
def saved(request, program, tmp_path_factory):
    path = tmp_path_factory.mktemp("history") / request.param
    program.save(path)
    return path


@pytest.fixture
def why(command):
    """Gives the text and the JSON of one answer."""

    def ask(*arguments):
        text, data = command("why", *arguments), command("why", *arguments, "--json")
        assert (text.status, text.err, data.status) == (0, "", 0)
        return text.out, json.loads(data.out)

    return ask


@pytest.fixture
def track(saved, run_tool, tmp_path):
    """Runs passes on the saved program under tracking, and gives a file of the same format."""

    def run(passes, source=saved):
        path = tmp_path / f"tracked{saved.suffix}"
        flags = ["--emit-bytecode"] if saved.suffix == ".mlirbc" else ["--mlir-print-debuginfo"]
        pipeline = f"--pass-pipeline=builtin.module({passes})"
        run_tool("etymon-opt", source, "--etymon-track", pipeline, *flags, "-o", path)
        return path

    return run


def node(name):
    return {"graph": "main", "node": name}


def test_a_merged_line_names_the_pass(why, saved, program, place):
    (op,) = program.find(node="abs_2")
    move = {"origin": node("abs_2"), "kind": "merged", "op": "abs", "into": node("abs_1")}
    for question in (["--op", op.index], ["--line", place(Net, "b = y.abs()")]):
        text, answer = why(saved, *question)
        assert "(node abs_2)\n          its abs was merged into abs_1 by cse\n" in text
        assert answer["history"] == [move | {"pass": "cse", "pattern": None}]
        assert answer["dead"] == answer["elsewhere"] == []


def test_the_line_that_stayed_has_no_history(why, saved, place):
    text, answer = why(saved, "--line", place(Net, "a = y.abs()"))
    assert " by " not in text
    assert answer["history"] == []


def test_an_absorbed_line_names_the_pattern(why, saved, place):
    text, answer = why(saved, "--line", place(Net, "low = "))
    assert "absorbed into clamp_1 by canonicalize (ClampClampOptimization)\n" in text
    assert [move["pattern"] for move in answer["history"]] == ["ClampClampOptimization"]


def test_a_line_that_lowering_dropped_names_the_op_with_its_value(why, saved, place):
    text, answer = why(saved, "--line", place(Net, "total * 1"))
    assert "into add by etymon-convert-aten-to-tosa\n" in text
    assert "its op" not in text
    assert [op["name"] for op in answer["ops"]] == ["tosa.add"]


def test_merged_constants_are_told_only_for_the_constant(why, saved, program):
    assert why(saved, "--module", "second")[1]["history"] == []
    shared = [op for op in program.ops if op.name == "tosa.const" and len(op.origins) > 1]
    text, answer = why(saved, "--op", shared[0].index)
    assert "its const was merged into" in text
    assert {move["op"] for move in answer["history"]} == {"const"}


def test_a_dead_line_names_the_pass_that_removed_it(why, saved, place):
    text, answer = why(saved, "--line", place(Net, "x.tanh()"))
    assert text.startswith(
        "no op: this has no path to an output\n"
        "  aten:   aten.tanh.default (node tanh)\n"
        "          removed by decomposition\n"
    )
    assert [(dead["node"], dead["pass"]) for dead in answer["dead"]] == [("tanh", "decomposition")]


def test_a_line_that_does_nothing_is_not_dead(why, saved, place):
    text, answer = why(saved, "--line", place(Net, "same.to("))
    assert (
        "no op: this left nothing to compute\n"
        "  aten:   aten.to.dtype (node to)\n"
        "          folded away by decomposition\n"
    ) in text
    assert [(each["node"], each["held_by"]) for each in answer["elsewhere"]] == [("to", [])]
    assert answer["history"] == [
        {"origin": {"graph": "exported", "node": "to"}, "kind": "folded", "op": None}
        | {"into": None, "pass": "decomposition", "pattern": None}
    ]
    assert "to" not in {origin.node for origin in etymon.load(saved).dead}


def test_a_file_that_was_lowered_further(why, track, place):
    lowered = track("func.func(tosa-to-linalg-named,tosa-to-linalg,linalg-fuse-elementwise-ops)")
    text, answer = why(lowered, "--line", place(Net, "a = y.abs()"))
    assert [op["name"] for op in answer["ops"]] == ["linalg.generic", "math.absf"]
    assert [each["held_by"] for each in answer["elsewhere"]] == [["linalg.generic", "math.absf"]]
    assert "absorbed into exp by linalg-fuse-elementwise-ops" in text
    assert answer["dead"] == []
    assert {move["op"] for move in answer["history"]} == {"generic"}
    assert "merged into abs_1 by cse" in why(lowered, "--node", "abs_2")[0]


def test_a_file_in_the_llvm_dialect(why, track, command, place):
    lowered = track("etymon-codegen-pipeline")
    (held,) = why(lowered, "--line", place(Net, "b = y.abs()"))[1]["elsewhere"]
    assert "llvm.call" in held["held_by"]
    assert "removed by decomposition" in why(lowered, "--node", "tanh")[0]
    assert "did you mean abs_" in command("why", lowered, "--node", "abs").err


FOREIGN = """
!t = tensor<2xf32>
func.func @main(%x: !t) -> !t {
  %0 = tosa.cast %x : (!t) -> !t loc("copy"("net.py":1:0))
  return %0 : !t loc(unknown)
}
func.func private @unused(%x: !t) -> !t {
  %0 = tosa.abs %x : (!t) -> !t loc("abs"("net.py":2:0))
  return %0 : !t loc(unknown)
}
"""


@pytest.fixture
def foreign(tmp_path):
    (tmp_path / "foreign.mlir").write_text(FOREIGN)
    return tmp_path / "foreign.mlir"


def test_a_line_that_folded_into_an_input(why, track, foreign):
    text, answer = why(track("etymon-attach-provenance,canonicalize", foreign), "--node", "copy")
    assert "held by func.return\n" in text
    assert "by canonicalize" in text
    assert answer["ops"] == answer["dead"] == []


def test_the_record_of_a_function_that_is_gone(why, track, foreign):
    path = track("etymon-attach-provenance,symbol-dce", foreign)
    assert "removed by symbol-dce\n" in why(path, "--line", "net.py:2")[0]
    assert [origin.node for origin in etymon.load(path).dead] == ["abs"]
