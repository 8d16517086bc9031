"""Origins, and how a program is called, survive a flatbuffer in both debug modes."""

import dataclasses
import json
import re

import pytest
import torch
from torch import nn
from torch.testing import assert_close

import etymon

X = torch.linspace(-1, 1, 32).reshape(1, 2, 4, 4)

pytestmark = pytest.mark.filterwarnings("error:.*(location|debug)")


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(2, 2, 1)
        self.norm = nn.BatchNorm2d(2)

    def magnitude(self, x):
        a = x.abs()
        b = x.abs()
        return a + b

    def forward(self, x, *, scale, limit):
        x.tanh()
        y = self.norm(self.conv(self.conv(x)))
        y = self.magnitude(y).clamp(max=3).clamp(min=1)
        return {"y": y * scale, "same": (x.reshape(-1).reshape(x.shape), limit)}


KEYWORDS = {"scale": 0.1, "limit": float("inf")}


@pytest.fixture(scope="module")
def program():
    torch.manual_seed(0)
    return etymon.capture(Net().eval(), (X,), KEYWORDS)


def value_marks(program):
    return sorted(re.findall(r"\{etymon\.value = [^}]*\}", program.mlir(weights=False)))


def test_location_text_keeps_everything(program, tmp_path):
    program.save(tmp_path / "net.tosa")
    loaded = etymon.load(tmp_path / "net.tosa")
    assert loaded.ops == program.ops
    assert loaded.dead == program.dead != []
    assert loaded._explain() == program._explain()
    assert any(account.moves for account in loaded._explain())
    assert loaded.debug_json() == program.debug_json()
    assert value_marks(loaded) == value_marks(program) != []
    assert_close(loaded(X, **KEYWORDS), program(X, **KEYWORDS), rtol=0, atol=0)


def test_location_text_is_an_event_with_one_more_key(program, tmp_path):
    program.save(tmp_path / "net.tosa")
    texts = re.findall(rb'\{"event_id":[^\0]*', (tmp_path / "net.tosa").read_bytes())
    assert len(texts) == len(program.ops)
    assert not any(b"\n" in text for text in texts)
    events = sorted(map(json.loads, texts), key=lambda event: event["event_id"])
    assert {event.pop("etymon")["version"] for event in events} == {1}
    expected = json.loads(program.debug_json())
    for event in expected:
        del event["tosa_info"]
    assert [event for event in events if event["event_id"] >= 0] == expected


def test_a_debug_json_keeps_the_origins_of_all_but_constants(program, tmp_path):
    paths = tmp_path / "net.tosa", tmp_path / "debug.json"
    program.save(paths[0], debug_mode="json", debug_json=paths[1])
    assert b"test_tosa_origins" not in paths[0].read_bytes()
    loaded = etymon.load(paths[0], debug_json=paths[1])

    def without_graphs(op):
        return [dataclasses.replace(origin, graph=None) for origin in op.origins]

    for before, after in zip(program.ops, loaded.ops, strict=True):
        if before.name in ("tosa.const", "tosa.const_shape"):
            assert [(origin.kind, origin.source) for origin in after.origins] == [
                ("location", None)
            ]
        else:
            assert without_graphs(after) == without_graphs(before)
    assert any(len(op.origins) > 1 for op in loaded.ops)
    assert {op.origins[0].call for op in loaded.find(module="conv")} == {0, 1}
    assert_close(loaded(X, **KEYWORDS), program(X, **KEYWORDS), rtol=0, atol=0)


def test_the_sample_of_version_1_reads(inputs):
    saved, source = etymon.load(inputs / "net.v1.tosa"), etymon.load(inputs / "net.v1.mlir")
    assert saved.ops == source.ops
    assert saved.dead == source.dead != []
    assert_close(saved(torch.ones(1, 2)), {"y": torch.tensor([[1.0, 12.0]]), "scale": 2})
