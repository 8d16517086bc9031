"""Etymon's interface against its baselines, and its lowerings against torch's signatures."""

import json

import pytest
import torch
from torch.nn import functional

import etymon
import own_api
from compiled import compare, fresh_dynamo  # noqa: F401

ADVICE = "run ./dev api if this is meant, and commit test/api"
LEAKY_RELU = "aten::leaky_relu(Tensor self, Scalar negative_slope=0.01) -> Tensor"


def test_the_python_api_is_as_recorded(command):
    done = command("api", "check", own_api.CALLABLES, "--package=etymon")
    assert done.status == 0 and done.out.endswith(": no change\n"), f"{done.out}{ADVICE}"


def test_the_flags_and_pass_options_are_as_recorded():
    assert own_api.compare_flags() == [], ADVICE


def test_each_kind_of_name_is_recorded():
    assert {
        "etymon capture --debug-mode=json",
        "etymon api check <2> (takes ?)",
        "etymon-run --input",
        "etymon-translate --import-tosa",
        "etymon-opt --etymon-track",
        "etymon-opt --etymon-debug-pipeline mode=<string>",
        "etymon-opt --etymon-audited strict (default false)",
    } <= set(own_api.FLAGS.read_text().splitlines())
    names = {key.partition("(")[0] for key in json.loads(own_api.CALLABLES.read_text())}
    wanted = ("capture", "Program.ops", "Program.__call__", "inline.mlir", "compat.check_signature")
    assert {f"op_api: etymon.{name}" for name in wanted} <= names


def test_the_installed_torch_has_the_signatures_of_the_lowerings(command):
    recorded = own_api.CHECKOUT / "lib/Conversion/AtenToTosa/Signatures.txt"
    done = command("api", "check", recorded, "--ops=aten", "--ops=prims", "--listed-only", "--json")
    assert done.status == 0, done.out
    assert json.loads(done.out)["compared"] > 200


class Leaky(torch.nn.Module):
    def forward(self, x):
        return functional.leaky_relu(x.sin(), 0.25) + 1


@pytest.fixture
def pretend(monkeypatch):
    """Gives leaky_relu the signature that another release of torch might."""

    def change(old, new):
        schema = torch._C.parse_schema(LEAKY_RELU.replace(old, new))
        monkeypatch.setattr(torch.ops.aten.leaky_relu.default, "_schema", schema)

    return change


def test_capture_names_an_operator_whose_signature_broke(pretend, place):
    pretend("0.01", "0.5")
    with pytest.raises(etymon.UnsupportedOpError) as caught:
        etymon.capture(Leaky(), (torch.randn(4),))
    assert str(caught.value) == (
        f"{place(Leaky, 'leaky_relu')}: cannot lower aten.leaky_relu.default (node leaky_relu): "
        "its signature is not the one that the lowering was written for: "
        "argument 'negative_slope' changed its default: "
        "was Scalar negative_slope=0.01, now Scalar negative_slope=0.5"
    )


def test_capture_takes_a_new_argument_at_its_default(pretend):
    pretend(") ->", ", *, int[2] window=1, float scale=1e-6, str? mode=None) ->")
    x = torch.randn(4)
    program = etymon.capture(Leaky(), (x,))
    assert "window = [1, 1]" in program.mlir("aten")
    torch.testing.assert_close(program(x), Leaky()(x))


def test_the_backend_leaves_such_an_operator_to_eager(pretend):
    pretend("0.01", "0.5")
    outcome = compare(Leaky(), (torch.randn(4),))
    (warning,) = outcome.warnings
    assert "aten.leaky_relu.default: its signature is not the one" in warning
    assert {"aten.sin.default", "aten.add.Tensor"} <= {x.target for x in outcome.origins}
