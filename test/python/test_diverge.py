"""``etymon.diverge`` and its command, on small models."""

import json
import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn

import etymon
from etymon import EtymonError
from etymon._diverge.probe import Probe
from saved_tosa import SavedTosa

BUILD = Path(__file__).resolve().parents[2] / "build"
PLUGIN = BUILD / "test" / "Plugin" / "EtymonTestPasses.so"


class Gate(nn.Module):
    def forward(self, x):
        return torch.tanh(x * 2 * 0.75)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(3, 4, 3)
        self.gate = Gate()
        self.head = nn.Linear(4 * 3 * 5, 6)

    def forward(self, x):
        return self.head(self.gate(self.conv(x)).flatten(1))


class Call(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *args):
        return self.function(*args)


def build(dtype=torch.float32):
    torch.manual_seed(0)
    return Net().eval().to(dtype), (torch.randn(2, 3, 5, 7).to(dtype),)


@pytest.fixture
def save(tmp_path):
    def save(model, args):
        program = etymon.capture(model, args)
        return program, SavedTosa(program, tmp_path / "model.mlir")

    return save


def get_op(program, name):
    return next(op for op in program.ops if op.name == name)


def test_a_right_program_has_no_finding():
    result = etymon.diverge(*build())
    assert result.ok and result.first is None and result.skipped == []
    nodes = [each.origin.node for each in result.compared]
    assert nodes[:6] == ["p_conv_weight", "p_conv_bias", "convolution", "mul", "mul_1", "tanh"]
    assert all(each.max_abs_error < 1e-5 and each.drift < 1e-5 for each in result.compared)
    errors = result.by_op()
    work = {op.index for op in result.program.ops if not op.name.startswith("tosa.const")}
    assert work <= errors.keys() and 0 < max(errors.values()) < 1
    with pytest.raises(EtymonError, match="nothing to reproduce"):
        result.save_reproducer("unused")


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16], ids=str)
def test_names_a_wrong_op_and_reproduces_it(dtype, save, place, tool, tmp_path):
    model, args = build(dtype)
    program, saved = save(model, args)
    tanh = get_op(program, "tosa.tanh")
    result = etymon.diverge(model, args, program=saved.replace(tanh, "tanh", "erf"))

    # The ops after it are right for what they are given, though they drift.
    (first,) = result.findings
    assert (first.kind, first.op.index, first.op.name) == ("wrong", tanh.index, "tosa.erf")
    assert (first.origin.module, str(first.origin.source)) == ("gate", place(Gate, "tanh"))
    assert result.compared[-1].drift > 1e-2 and result.compared[-1].ratio < 1
    with torch.no_grad():
        x = (model.conv(*args) * 2 * 0.75).double()
    assert first.max_abs_error == pytest.approx((x.erf() - x.tanh()).abs().max().item(), rel=0.05)
    assert first.expected == pytest.approx(x.tanh()[first.index].item(), rel=0.02)
    wrong = {index for index, ratio in result.by_op().items() if ratio > 1}
    assert wrong == {op.index for op in program.find(node="tanh")}

    folder = tmp_path / "new" / "bug"
    name, *arguments = result.save_reproducer(folder)
    subprocess.run([tool(name), *arguments], check=True)
    actual, expected = (
        torch.from_numpy(np.load(folder / f"{stem}.npy").view(np.uint8)).view(dtype)
        for stem in ("actual", "expected")
    )
    torch.testing.assert_close(actual, x.erf().permute(0, 2, 3, 1).to(dtype), rtol=0.02, atol=0.02)
    assert (actual - expected).abs().max().item() == pytest.approx(first.max_abs_error, rel=0.05)
    assert {op.origins[0].node for op in etymon.load(folder / "reproducer.mlir").ops} == {"tanh"}


def test_lists_each_of_two_faults(save, tmp_path):
    model, args = build()
    program, saved = save(model, args)
    program = saved.set_weight("head.bias", model.head.bias + 0.1)
    program = SavedTosa(program, tmp_path / "twice.mlir").replace(
        get_op(program, "tosa.tanh"), "tanh", "erf"
    )
    result = etymon.diverge(model, args, program=program)
    assert [each.origin.target for each in result.findings] == ["aten.tanh.default", "head.bias"]


@pytest.mark.parametrize("located", [True, False])
def test_an_added_op_counts_for_the_value_that_it_changes(located, save):
    model, args = build()
    program, saved = save(model, args)
    changed = saved.scale(get_op(program, "tosa.conv2d"), 1.01, located)
    first = etymon.diverge(model, args, program=changed).first
    assert first.origin.module == "conv"
    assert changed.ops[get_op(program, "tosa.conv2d").index + 3] in first.ops


def test_an_op_without_a_location_counts_for_the_node_that_it_replaced(save, place):
    model, args = build()
    program, saved = save(model, args)
    changed = saved.replace(get_op(program, "tosa.tanh"), r"tanh(.*) loc.*", r"erf\1")
    result = etymon.diverge(model, args, program=changed)
    assert (result.first.op.name, result.first.origin.module) == ("tosa.erf", "gate")
    assert str(result.first.origin.source) == place(Gate, "tanh")


def test_a_weight_within_its_tolerance_is_found_by_its_effect(save):
    model, args = nn.Sequential(nn.BatchNorm1d(4)).eval(), (1000 + torch.randn(8, 4),)
    model[0].running_mean += 1000
    _, saved = save(model, args)
    assert etymon.diverge(model, args, program=saved.unchanged()).ok
    changed = saved.set_weight("0.running_mean", model[0].running_mean + 0.1)
    first = etymon.diverge(model, args, program=changed).first
    assert (first.origin.kind, first.origin.module) == ("fx", "0")


def test_a_wrong_output_layout_is_found(save):
    model, args = nn.Sequential(nn.Conv2d(2, 2, 1)), (torch.randn(1, 2, 3, 3),)
    program, saved = save(model, args)
    changed = saved.replace(program.ops[-1], "0, 3, 1, 2", "0, 3, 2, 1")
    first = etymon.diverge(model, args, program=changed).first
    assert (first.op.index, first.origin.module) == (program.ops[-1].index, "0")


def test_a_mask_does_not_widen_the_tolerance(save):
    mask = torch.full((8, 8), torch.finfo(torch.float32).min).triu()
    model, args = Call(lambda x, y: x.exp() + y), (torch.randn(8, 8), mask + torch.rand(8, 8))
    program, saved = save(model, args)
    changed = saved.replace(get_op(program, "tosa.add"), "add", "minimum")
    assert etymon.diverge(model, args, program=changed).first.origin.node == "add"


def test_a_wrong_index_is_named_although_it_stops_the_program(save):
    model = Call(lambda table, at: F.embedding(at - 2, table).exp())
    args = (torch.randn(4, 3), torch.tensor([2, 5]))
    program, saved = save(model, args)
    changed = saved.replace(get_op(program, "tosa.sub"), "sub", "add")
    result = etymon.diverge(model, args, program=changed)
    assert (result.first.origin.node, result.first.max_abs_error) == ("sub", 4)
    assert [each.origin.node for each in result.skipped] == ["embedding", "exp"]


def test_large_integers_must_be_equal(save):
    model, args = Call(torch.add), (torch.tensor([2**60]), torch.tensor([1]))
    program, saved = save(model, args)
    changed = saved.replace(get_op(program, "tosa.add"), "add", "maximum")
    assert etymon.diverge(model, args, program=changed, rtol=0.5).first.max_abs_error == 1


def test_tolerances_can_be_given(save):
    model, args = build()
    program, saved = save(model, args)
    changed = saved.scale(get_op(program, "tosa.tanh"), 1.01, located=True)
    verdicts = [
        etymon.diverge(model, args, program=changed, **given).ok
        for given in ({}, {"rtol": 0.02}, {"atol": 0.02}, {"rtol": 0.005, "atol": 1e-6})
    ]
    assert verdicts == [False, True, True, False]


class TestNaN:
    def test_one_that_the_program_makes(self, save):
        model, args = build()
        program, saved = save(model, args)
        changed = saved.replace(get_op(program, "tosa.tanh"), "tanh", "log")
        result = etymon.diverge(model, args, program=changed)
        (first,) = result.findings
        assert (first.kind, first.op.name, first.ratio) == ("nan", "tosa.log", math.inf)
        assert math.isnan(first.actual) and not math.isnan(first.expected)

    def test_one_that_eager_makes_too(self):
        model = nn.Sequential(nn.Tanh(), Call(torch.sqrt), nn.Linear(3, 2))
        result = etymon.diverge(model, (torch.tensor([[1.0, -1.0, -2.0]]),))
        (first,) = result.findings
        assert (first.kind, first.origin.module, first.index) == ("nan", "1", (0, 1))
        assert first.wrong_elements == 2 and math.isnan(first.expected)
        assert result.by_op()[first.op.index] == math.inf

    def test_one_that_reaches_no_output_or_was_given(self):
        x = torch.tensor([1.0, -1.0])
        assert etymon.diverge(Call(lambda x: torch.where(x > 0, x.log(), 0)), (x,)).ok
        assert etymon.diverge(Call(torch.exp), (x.log(),)).ok


def centred(*shape):
    x = 100 * torch.randn(shape)
    return x - x.mean(-1, keepdim=True)


@pytest.mark.parametrize(
    ("function", "make"),
    [
        (lambda x: x.sum(-1), lambda: centred(3, 1000)),
        (lambda x: F.layer_norm(x, [64]), lambda: 1e4 + torch.randn(4, 64)),
        (lambda x: (x > 0.1, (x / 0.1).floor()), lambda: torch.arange(20) / 10),
        (lambda x: (x * 1e30).square(), lambda: torch.randn(4)),
        (lambda x: (*x.topk(9, sorted=False), *x.sort()), lambda: torch.randn(4, 99).round()),
        (lambda x: x.t()[1:].exp().as_strided((2, 2), (1, 2)), lambda: torch.randn(3, 4)),
        (lambda x: (x + 100, x, x.add_(1)), lambda: torch.arange(200, 204, dtype=torch.uint8)),
    ],
    ids=["cancelling", "offset", "scalars", "overflow", "ties", "strides", "mutation"],
)
def test_rounding_is_no_finding(function, make):
    torch.manual_seed(0)
    x = make()
    given = x.clone()
    result = etymon.diverge(Call(function), (x,))
    assert result.ok, result.first
    assert result.compared and torch.equal(x, given)


def test_keywords_constants_and_exported_programs():
    class Scaled(nn.Module):
        def forward(self, pair, factor, *, shift):
            return {"y": pair[0] * factor - pair[1] + shift, "n": None}

    args, kwargs = ((torch.randn(3), torch.randn(3)), 2), {"shift": torch.randn(3)}
    for given in ((Scaled(), args, kwargs), (torch.export.export(Scaled(), args, kwargs),)):
        result = etymon.diverge(*given)
        assert result.ok and len(result.compared) == 3


def test_without_marks_the_outputs_are_judged(save, run_tool, tmp_path):
    model, args = build(torch.bfloat16)
    program, saved = save(model, args)
    for is_right in (True, False):
        saved.unchanged() if is_right else saved.replace(
            get_op(program, "tosa.tanh"), "tanh", "erf"
        )
        run_tool("mlir-opt", tmp_path / "model.mlir", "-o", tmp_path / "bare.mlir")
        result = etymon.diverge(model, args, program=tmp_path / "bare.mlir")
        assert result.ok == is_right
        assert [each.origin.module for each in result.compared] == ["head"]
        assert {"conv", "gate"} <= {each.origin.module for each in result.skipped}


def test_the_fused_build_is_checked(monkeypatch, tool, tmp_path):
    model, args = build()
    run = Probe.run_whole
    monkeypatch.setattr(Probe, "run_whole", lambda self: [each + 0.01 for each in run(self)])
    result = etymon.diverge(model, args)
    assert (result.first.kind, result.first.origin.module) == ("fused", "head")
    assert result.first.max_abs_error == pytest.approx(0.01, rel=0.01)
    name, *arguments = result.save_reproducer(tmp_path)
    subprocess.run([tool(name), *arguments], check=True)
    for stem in ("actual", "expected"):
        assert np.load(tmp_path / f"{stem}.npy") == pytest.approx(model(*args).detach(), abs=1e-5)


class TestPasses:
    def test_upstream_passes_change_nothing(self):
        passes = "canonicalize,tosa-layerwise-constant-fold,tosa-reduce-transposes,inline,cse"
        model, args = build()
        program = etymon.capture(model, args)
        before = program.mlir()
        result = etymon.diverge(model, args, program=program, passes=passes)
        assert result.ok and result.program.mlir() != before
        assert program.mlir() == before
        torch.testing.assert_close(result.program(*args), model(*args))

    @pytest.mark.parametrize(
        "passes",
        [
            "cse,swap-factors,tanh-to-sigmoid,canonicalize",
            "builtin.module(cse, func.func(swap-factors, tanh-to-sigmoid))",
            ["cse", "vendor-pipeline", "tosa-to-linalg"],
            'cse,etymon-tracked{pipeline="vendor-pipeline"}',
        ],
    )
    def test_names_the_first_wrong_pass(self, passes):
        result = etymon.diverge(*build(), passes=passes, plugins=[PLUGIN])
        (first,) = result.findings
        assert (first.pass_name, first.pass_number) == ("tanh-to-sigmoid", 3)
        assert (first.op.name, first.origin.module) == ("tosa.sigmoid", "gate")
        assert result.program.ops[first.op.index] == first.op

    def test_a_misplaced_mark_is_no_finding(self):
        plugins = [PLUGIN, BUILD / "lib" / "EtymonPlugin.so"]
        result = etymon.diverge(*build(), passes="swap-factors", plugins=plugins)
        assert result.ok and max(result.by_op().values()) < 1
        (skipped,) = result.skipped
        assert skipped.origin.node == "mul" and "mark is on another value" in skipped.reason

    def test_a_plugin_keeps_mlir_from_libraries_that_are_loaded_later(self):
        script = f"""
import ctypes
from etymon import _core
_core.load_pass_plugin({bytes(PLUGIN)!r})
print([hasattr(ctypes.CDLL(None), name) for name in ("malloc", "LLVMContextCreate")])
"""
        done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
        assert done.stdout == "[True, False]\n", done.stderr

    def test_a_fault_from_before_is_no_pass_s(self, save):
        model, args = build()
        changed = save(model, args)[1].set_weight("conv.bias", -model.conv.bias)
        result = etymon.diverge(
            model, args, program=changed, passes="tanh-to-sigmoid", plugins=[PLUGIN]
        )
        assert (result.first.origin.target, result.first.pass_name) == ("conv.bias", None)

    @pytest.mark.parametrize(
        ("passes", "message"),
        [
            (
                "cse,tosa-to-linalg-named,tosa-to-linalg",
                "before pass 2, tosa-to-linalg-named, .*TOSA alone",
            ),
            ("cse,no-such-pass", "'no-such-pass' does not refer to a registered pass"),
            ("func.func(cse", "cannot parse the passes"),
            ("always-fail", "the pass 'always-fail' failed"),
        ],
    )
    def test_errors(self, passes, message):
        with pytest.raises(EtymonError, match=message):
            etymon.diverge(*build(), passes=passes, plugins=[PLUGIN])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rtol": -1}, "rtol must be a finite number"),
        ({"atol": math.nan}, "atol must be a finite number"),
        ({"program": 3}, "program must be a Program or a path"),
        ({"program": "missing.mlir"}, "cannot load 'missing.mlir'"),
        ({"passes": 3}, "passes must be a pipeline"),
        ({"plugins": [__file__]}, "cannot load the pass plugin"),
        ({"plugins": None}, "plugins must be a list of paths, not NoneType"),
    ],
)
def test_refuses_bad_settings(settings, message):
    with pytest.raises(EtymonError, match=message):
        etymon.diverge(*build(), **settings)


def test_refuses_the_program_of_another_model_or_shape():
    x = torch.randn(3)
    program = etymon.capture(nn.Tanh(), (x,))
    with pytest.raises(EtymonError, match="the model has no node 'tanh'"):
        etymon.diverge(nn.Sigmoid(), (x,), program=program)
    with pytest.raises(EtymonError, match=r"its input 'input' is float32\[3\], not float32\[2\]"):
        etymon.diverge(nn.Tanh(), (x[:2],), program=program)


def test_an_input_that_eager_refuses_is_an_error():
    with pytest.raises(EtymonError, match=r"aten\.embedding\.default .* fails in eager"):
        etymon.diverge(nn.Embedding(4, 2), (torch.tensor([4]),))


class TestCommand:
    MODEL = f"{__file__}:build"

    def test_no_finding(self, command):
        torch.export.save(torch.export.export(*build()), "net.pt2")
        for model in (self.MODEL, "net.pt2"):
            status, out, _ = command("diverge", model)
            assert status == 0 and out.startswith("No divergence")

    def test_a_finding(self, command, save, place):
        program, saved = save(*build())
        saved.replace(get_op(program, "tosa.tanh"), "tanh", "log").save("wrong.tosa")
        arguments = ("diverge", self.MODEL, "--program", "wrong.tosa", "--reproducer", "a bug")
        status, out, _ = command(*arguments)
        assert status == 1 and out.startswith("The first NaN is made in module gate:\n")
        assert place(Gate, "tanh") in out and "etymon-run 'a bug/reproducer.mlir' --input" in out

        status, out, _ = command(*arguments, "--json")
        answer = json.loads(out, parse_constant=pytest.fail)
        assert (status, answer["ok"], answer["first"]["ratio"]) == (1, False, "inf")
        assert answer["first"]["origin"]["module"] == "gate"
        assert Path(answer["reproducer"][1]).is_file()

    def test_other_weights_get_a_hint(self, command, save):
        hint, (model, args) = "a script should seed or load them.\n", build()
        compare = ("diverge", self.MODEL, "--program", "model.mlir", "--reproducer", "bug")
        save(model, args)[1].set_weight("conv.weight", -model.conv.weight)
        status, out, _ = command(*compare)
        assert status == 1 and hint not in out

        save(Net().eval(), args)
        for arguments in (compare, ("report", *compare[1:4], "-o", "a.html", "--no-profile")):
            status, out, _ = command(*arguments)
            assert status == 1 and hint in out

    def test_a_wrong_pass(self, command, monkeypatch, tmp_path):
        monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
        passes = ("--passes", "vendor-pipeline", "--load-pass-plugin", PLUGIN)
        status, out, _ = command("diverge", self.MODEL, *passes)
        assert status == 1 and out.startswith("Pass 2, tanh-to-sigmoid, changes the result.")
        assert list(tmp_path.glob("etymon-reproducer-*/expected.npy"))

    def test_bad_input(self, command):
        status, _, err = command("diverge", "model.mlir")
        assert status == 2 and "its TOSA goes after --program" in err
