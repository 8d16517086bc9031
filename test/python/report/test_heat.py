"""Time and error, from the profiler and from diverge, on the page and in the overlays."""

import copy
import json
import re

import pytest
import torch
from reading import details, labelled, row, selected
from torch import nn

import etymon

pytestmark = pytest.mark.alone

X = torch.linspace(-1, 1, 16 * 64).reshape(16, 64)
UNITS = {"s": 1, "ms": 1e-3, "µs": 1e-6, "ns": 1e-9}


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.heavy = nn.Sequential(nn.Linear(64, 2048), nn.ReLU(), nn.Linear(2048, 8))
        self.light = nn.Linear(8, 8)

    def forward(self, x):
        x = self.heavy(x)
        return self.light(x)


class Logarithm(nn.Module):
    def forward(self, x):
        return x.log()


@pytest.fixture(scope="module")
def model():
    torch.manual_seed(0)
    return Net().eval()


@pytest.fixture(scope="module")
def program(model):
    """It has another weight than the model."""
    changed = copy.deepcopy(model)
    changed.light.weight.data[0, 0] += 1
    return etymon.capture(changed, (X,))


@pytest.fixture(scope="module")
def profile(program):
    return program.profile(X)


@pytest.fixture(scope="module")
def divergence(model, program):
    return etymon.diverge(model, (X,), program=program)


def heat(element):
    return element.locator(".heat").inner_text()


def seconds(element):
    number, unit = heat(element).split()
    return pytest.approx(float(number) * UNITS[unit], rel=0.01)


def test_the_page_has_the_times_of_the_profile(show, program, profile, place):
    page = show(program, profile=profile)
    by_module, slowest = profile.by_module(), next(iter(profile.by_op()))
    assert seconds(labelled(page, "tosa", f"%{slowest}")) == profile.by_op()[slowest]
    for text, module in {"Net": "", "heavy": "heavy", "2 Linear": "heavy.2"}.items():
        assert seconds(row(page, "modules", text)) == by_module[module]
    line = profile.by_line()[place(Net, "self.heavy(x)")]
    assert seconds(row(page, "source", "self.heavy(x)")) == line
    assert seconds(labelled(page, "aten", "addmm_2")) == by_module["light"]
    assert re.search(rf"Slowest ops [\d.]+ \w+ %{slowest} ", details(page))


def test_the_page_opens_at_the_first_wrong_op(show, program, profile, divergence):
    page = show(program, profile=profile, divergence=divergence)
    first = divergence.first
    assert f"First wrong value: {first.origin.node} in light" in page.locator("#bar").inner_text()
    assert selected(page).startswith(f"%{first.op.index} ")
    shown = float(heat(labelled(page, "tosa", f"%{first.op.index}")).removesuffix("×"))  # noqa: RUF001
    assert shown == pytest.approx(first.ratio, rel=0.35)
    wrong = page.locator("#modules .row:has(.wrong) .name").all_inner_texts()
    assert wrong == ["Net", "light"]
    page.keyboard.press("h")
    assert page.locator(".heat").count() == 0
    page.get_by_role("button", name="Time").click()
    assert seconds(row(page, "modules", "light")) == profile.by_module()["light"]


def test_a_nan_is_shown_as_one(show, tmp_path):
    divergence = etymon.diverge(Logarithm(), (X,))
    page = show(divergence.program, divergence=divergence, model_explorer=tmp_path / "graph.json")
    assert "First NaN: log" in page.locator("#bar").inner_text()
    assert heat(row(page, "source", "x.log()")) == "NaN"
    overlay = json.loads((tmp_path / "graph.error.json").read_text(), parse_constant=pytest.fail)
    (most,) = overlay["tosa"]["results"].values()
    assert most["value"] == overlay["tosa"]["thresholds"][-1]["value"]


def test_overlays_name_the_nodes_of_the_graph(program, profile, divergence, tmp_path):
    graph = tmp_path / "net.json"
    program.report(
        tmp_path / "a.html", profile=profile, divergence=divergence, model_explorer=graph
    )
    (graph,) = json.loads(graph.read_text())["graphs"]
    nodes = {node["id"]: node for node in graph["nodes"]}
    for name, values, unit in (("time", profile.by_op(), 1e6), ("error", divergence.by_op(), 1)):
        results = json.loads((tmp_path / f"net.{name}.json").read_text())[graph["id"]]["results"]
        assert {key: (nodes[key]["label"], each["value"]) for key, each in results.items()} == {
            f"op{index}": (program.ops[index].name, pytest.approx(value * unit, abs=1e-3))
            for index, value in values.items()
        }


def test_measurements_of_another_program_are_refused(profile, divergence, inputs, tmp_path):
    other = etymon.load(inputs / "net.v1.mlir")
    for options, message in (
        ({"profile": profile}, "the profile is of another program"),
        ({"divergence": divergence}, "the divergence is of another program"),
        ({"profile": profile.by_op()}, "profile must be a Profile, not dict"),
    ):
        with pytest.raises(etymon.EtymonError, match=message):
            other.report(tmp_path / "a.html", **options)
    assert not list(tmp_path.iterdir())
