"""The debug JSON has the layout of ExecuTorch's Arm backend."""

import json

import pytest
import torch
from torch import nn

import etymon

X = torch.ones(1, 2, 3, 3)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(2, 2, 1)

    def forward(self, x):
        y = self.conv(x)
        a = y.abs()
        b = y.abs()
        return (a + b).amax(1)


@pytest.fixture(scope="module")
def program():
    return etymon.capture(Net(), (X,))


@pytest.fixture(scope="module")
def events(program):
    return json.loads(program.debug_json())


def event_of(events, name):
    (event,) = [event for event in events if event["tosa_info"]["operator_name"] == name]
    return event


def test_the_text_is_indented_by_four(program, events):
    assert program.debug_json() == json.dumps(events, indent=4)


def test_each_op_but_constants_has_one_event(program, events):
    ops = [op for op in program.ops if op.name not in ("tosa.const", "tosa.const_shape")]
    assert len(ops) < len(program.ops)
    assert [event["event_id"] for event in events] == list(range(len(ops)))
    for op, event in zip(ops, events, strict=True):
        primary = op.origins[0]
        assert event["aten_info"] == {"node_name": primary.node, "operator_name": primary.target}
        assert event["tosa_info"]["operator_name"] == "Op." + op.name[5:].upper()
    assert len({event["tosa_info"]["node_name"] for event in events}) == len(events)


def test_keys_and_types(events):
    def types(fields):
        return {key: type(value) for key, value in fields.items() if key != "also_from"}

    for event in events:
        assert types(event) == dict.fromkeys(["aten_info", "tosa_info", "torch_info"], dict) | {
            "event_id": int
        }
        assert types(event["tosa_info"]) == {
            "node_name": str,
            "operator_name": str,
            "operator_id": int,
        }
        assert types(event["torch_info"]) == {
            "stack_trace": list,
            "node_trace": list,
            "nn_module_stack": dict,
            "torch_fn": list,
        }
        for source in event["torch_info"]["node_trace"]:
            texts = dict.fromkeys(["name", "target", "pass_name", "action"], str)
            assert types(source) == texts | {"graph_id": int, "parent_graph_id": int}


def test_operator_ids_are_those_of_the_flatbuffer(events):
    for name, number in {"CONV2D": 3, "ADD": 15, "ABS": 32, "REDUCE_MAX": 51}.items():
        assert event_of(events, f"Op.{name}")["tosa_info"]["operator_id"] == number


def test_torch_info_is_that_of_the_fx_node():
    exported = torch.export.export(Net(), (X,))
    event = event_of(json.loads(etymon.capture(exported).debug_json()), "Op.CONV2D")
    graph = exported.run_decompositions().graph
    (node,) = graph.find_nodes(op="call_function", target=torch.ops.aten.convolution.default)
    info = event["torch_info"]
    assert event["aten_info"] == {"node_name": node.name, "operator_name": str(node.target)}
    assert info["stack_trace"] == node.meta["stack_trace"].strip().split("\n")
    assert info["torch_fn"] == list(node.meta["torch_fn"])
    modules = node.meta["nn_module_stack"]
    assert list(info["nn_module_stack"].items()) == [(key, list(modules[key])) for key in modules]

    expected, pending = [], list(node.meta["from_node"])
    while pending:
        source = pending.pop()
        expected.append((source.name, source.target, source.pass_name))
        pending += source.from_node
    trace = info["node_trace"]
    assert [(entry["name"], entry["target"], entry["pass_name"]) for entry in trace] == expected
    parents = [-1] + [entry["graph_id"] for entry in trace[:-1]]
    assert [entry["parent_graph_id"] for entry in trace] == parents


def test_further_origins_go_under_also_from(program, events, place):
    event = event_of(events, "Op.ABS")
    (further,) = event["also_from"]
    assert list(further) == ["aten_info", "torch_info"]
    for entry, text in [(event, "a = y.abs()"), (further, "b = y.abs()")]:
        file, _, line = place(Net, text).rpartition(":")
        header = f'File "{file}", line {line}, in forward'
        assert entry["torch_info"]["stack_trace"] == [header, f"    {text}"]
    assert "also_from" not in event_of(events, "Op.ADD")


def test_missing_facts_have_placeholders(tmp_path):
    (tmp_path / "bare.mlir").write_text(
        """func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
             %0 = tosa.abs %x : (tensor<2xf32>) -> tensor<2xf32> loc("magnitude")
             return %0 : tensor<2xf32>
           }"""
    )
    (event,) = json.loads(etymon.load(tmp_path / "bare.mlir").debug_json())
    assert event["aten_info"]["node_name"] == "magnitude"
    assert event["torch_info"] == {
        "stack_trace": ["No stack trace available"],
        "node_trace": "No node trace available.",
        "nn_module_stack": "No module stack trace available",
        "torch_fn": "No torch_fn available",
    }


def test_a_program_without_ops_has_no_events():
    assert json.loads(etymon.capture(nn.Identity(), (X,)).debug_json()) == []


def test_etymon_opt_writes_the_same_file(program, run_tool, tmp_path):
    program.save(tmp_path / "net.mlir")
    pipeline = f"--etymon-debug-pipeline=mode=json output={tmp_path / 'debug.json'}"
    run_tool("etymon-opt", tmp_path / "net.mlir", pipeline)
    assert (tmp_path / "debug.json").read_text() == program.debug_json()
