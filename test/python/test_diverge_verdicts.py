"""What ``diverge`` says where the evidence is thin: integers, lost marks, masked NaNs."""

import math
import re
import subprocess

import numpy as np
import pytest
import torch
from torch import nn

import etymon
from etymon import EtymonError
from etymon._diverge.probe import Probe
from saved_tosa import SavedTosa
from test_diverge import PLUGIN, Call, build, get_op

HALVES = pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16], ids=str)
DECISIONS = pytest.mark.parametrize(
    "decide",
    [lambda x: x.argmax(-1), lambda x: x > 0, lambda x: (x * 4096).int()],
    ids=["index", "bool", "truncation"],
)


def build_mlp(*tail, dtype=torch.float32):
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(16, 16), nn.ReLU(), nn.Linear(16, 100), *tail)
    return model.eval().to(dtype), (torch.randn(256, 16).to(dtype),)


def strip_marks(program, tmp_path):
    program.save(tmp_path / "bare.tosa", debug_mode="json", narrow_int64=True)
    return etymon.load(tmp_path / "bare.tosa", debug_json=tmp_path / "debug.json")


class TestIntegers:
    @HALVES
    @DECISIONS
    def test_without_marks(self, decide, dtype, run_tool, tmp_path):
        model, args = build_mlp(Call(decide), dtype=dtype)
        saved = SavedTosa(etymon.capture(model, args), tmp_path / "model.mlir")
        for sign in (1, -1):
            saved.set_weight("2.weight", sign * model[2].weight)
            run_tool("mlir-opt", tmp_path / "model.mlir", "-o", tmp_path / "bare.mlir")
            result = etymon.diverge(model, args, program=tmp_path / "bare.mlir")
            assert result.ok == (sign == 1) == (result.compared[-1].ratio <= 1)

    @DECISIONS
    def test_the_fused_build(self, decide, monkeypatch):
        model, args = build_mlp(nn.LayerNorm(100), nn.GELU(), Call(decide), dtype=torch.bfloat16)
        assert etymon.diverge(model, args).ok
        run = Probe.run_whole
        monkeypatch.setattr(Probe, "run_whole", lambda self: [x.roll(1, 0) for x in run(self)])
        assert etymon.diverge(model, args).first.kind == "fused"

    def test_a_narrowed_program(self, tool, tmp_path):
        model, args = Call(lambda x, y: (x - y).abs()), (torch.tensor([5, 1]), torch.tensor([2, 3]))
        program, file = etymon.capture(model, args), tmp_path / "model.tosa"
        with pytest.warns(UserWarning, match="narrowed to int32"):
            program.save(file, narrow_int64=True)
        result = etymon.diverge(model, args, program=file)
        assert result.ok and len(result.compared) == 2
        with pytest.raises(EtymonError, match=r"holds 2147483648, but .* narrowed to int32"):
            etymon.diverge(model, (torch.tensor([0, 2**31]), args[1]), program=file)

        saved = SavedTosa(program, tmp_path / "model.mlir")
        with pytest.warns(UserWarning, match="narrowed to int32"):
            saved.replace(get_op(program, "tosa.sub"), "sub", "add").save(file, narrow_int64=True)
        result = etymon.diverge(model, args, program=file)
        assert [each.origin.node for each in result.findings] == ["sub"]
        name, *arguments = result.save_reproducer(tmp_path)
        subprocess.run([tool(name), *arguments], check=True)
        assert np.load(tmp_path / "actual.npy").tolist() == [7, 4]
        assert np.load(tmp_path / "expected.npy").tolist() == [3, -2]


class TestBlame:
    def test_a_deleted_op(self, tmp_path):
        model, args = build_mlp(nn.Tanh())
        text = etymon.capture(model, args).mlir()
        clamp = re.search(r"(%\w+) = tosa.clamp (%\w+).*\n", text)
        rest = re.sub(rf"{clamp[1]}\b", clamp[2], text[clamp.end() :])
        (tmp_path / "model.mlir").write_text(text[: clamp.start()] + rest)
        (first,) = etymon.diverge(model, args, program=tmp_path / "model.mlir").findings
        assert (first.origin.node, first.origin.module) == ("relu", "1")

    def test_a_node_that_capture_folds_away_is_not_blamed(self, tmp_path):
        model = Call(lambda x: x.exp().clamp(min=0.5).clamp(max=2))
        args = (torch.linspace(-2, 2, 9),)
        program = etymon.capture(model, args)
        program.save(tmp_path / "model.mlir")
        text = (tmp_path / "model.mlir").read_text()
        # The origin that was merged into the second clamp goes to a graph that is not the model's.
        text, count = re.subn(r'"main"(?=[^\n]*"clamp")', '"other"', text)
        (tmp_path / "model.mlir").write_text(text.replace("max_val = 2.0", "max_val = 3.0"))
        result = etymon.diverge(model, args, program=tmp_path / "model.mlir")
        assert count and [each.origin.node for each in result.skipped] == ["clamp"]
        assert result.first.origin.node == "clamp_1"

    def test_without_marks_no_module_is_called_wrong(self, command, tmp_path):
        model, args = build()
        saved = SavedTosa(etymon.capture(model, args), tmp_path / "model.mlir")
        strip_marks(saved.set_weight("conv.weight", 2 * model.conv.weight), tmp_path)
        files = ("--program", "bare.tosa", "--debug-json", "debug.json", "--reproducer", "bug")
        status, out, _ = command("diverge", f"{__file__}:build", *files)
        verdict, op, *_ = out.splitlines()
        assert status == 1 and "tosa.matmul" in op and "Compared 1 value.\n" in out
        assert verdict == (
            "The first wrong value shows in module head. "
            "The cause is there, or in the 8 values before it that could not be compared:"
        )

    @pytest.mark.parametrize("given", [{"rtol": 0, "atol": 0}, {"rtol": 1e-8}], ids=str)
    def test_a_tight_tolerance_is_not_taken_for_a_misplaced_mark(self, given, tmp_path):
        model, args = Call(lambda x: x * 3 + 100), (torch.linspace(-1, 1, 64),)
        # Each constant moves by its last bit. The order of a sum would differ between processors.
        text = etymon.capture(model, args).mlir()
        text = text.replace("3.000000e+00", "3.00000024").replace("1.000000e+02", "100.000008")
        file = tmp_path / "model.mlir"
        file.write_text(text)
        assert etymon.diverge(model, args, program=file).ok
        result = etymon.diverge(model, args, program=file, **given)
        assert [each.origin.node for each in result.findings] == ["mul", "add"]
        assert not result.skipped

    def test_a_pass_that_breaks_only_the_fused_build(self, monkeypatch):
        model, args = build()
        program, run = etymon.capture(model, args), Probe.run_whole

        def run_badly(probe):
            return [each + (probe._program is not program) for each in run(probe)]

        monkeypatch.setattr(Probe, "run_whole", run_badly)
        passes = "cse,swap-factors,swap-factors"
        first = etymon.diverge(model, args, program=program, passes=passes, plugins=[PLUGIN]).first
        assert (first.kind, first.pass_name, first.pass_number) == ("fused", "swap-factors", 2)


@pytest.mark.parametrize(
    ("function", "given", "named"),
    [
        (lambda x: torch.where(x > 0, x.log(), x / x), [1, -1, 0, 4], [("div", (2,))]),
        (lambda x: torch.where(x > 0, x.log(), x.sqrt()), [1, -1], [("sqrt", (1,))]),
        (lambda x: torch.cat([x.log(), x / x])[2:].sum(), [-1, 0], [("div", (1,))]),
        (lambda x: x.log() + x / x, [-1, 0], [("log", (0,)), ("div", (1,))]),
        (lambda x: x.log().sum(), [math.nan, -1], [("log", (1,))]),
        (lambda x: x.log()[:1].exp(), [math.nan, -1], []),
        (lambda x: nn.functional.layer_norm(x.log(), [2]), [1, -1], [("log", (1,))]),
        (lambda x: x.log().split(1)[1].half(), [1, -1], [("log", (1,))]),
    ],
    ids=["masked", "same-place", "moved", "two", "beside-given", "given", "norm", "split"],
)
def test_names_the_nans_that_reach_an_output(function, given, named):
    result = etymon.diverge(Call(function), (torch.tensor(given, dtype=torch.float32),))
    assert [(each.origin.node, each.index) for each in result.findings] == named


def test_keywords_of_an_exported_program_may_come_in_any_order():
    class Keywords(nn.Module):
        def forward(self, *, a, b):
            return a.log() - b

    a, b = torch.ones(3), -torch.ones(3)
    exported = torch.export.export(Keywords(), (), {"a": a, "b": b})
    for program in (None, etymon.capture(exported)):
        assert etymon.diverge(exported, (), {"b": b, "a": a}, program=program).ok


def test_a_program_with_a_dynamic_size_is_judged(tmp_path):
    (tmp_path / "model.mlir").write_text(
        "func.func @main(%x: tensor<?x4xf32>) -> tensor<?x4xf32> { return %x : tensor<?x4xf32> }"
    )
    assert not etymon.diverge(nn.Tanh(), (torch.ones(2, 4),), program=tmp_path / "model.mlir").ok


def test_a_script_without_its_function_gets_a_hint(command):
    status, _, err = command("diverge", "net.py")
    assert status == 2 and "as in 'net.py:build'" in err
