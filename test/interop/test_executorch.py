"""Models that the real ExecuTorch lowers load, answer and run; and we write what it writes."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import etymon
import mobilenet_v2

MOBILENET = f"{mobilenet_v2.__file__}:build"
BLOCKS = Path(__file__).resolve().parents[1] / "python" / "Inputs" / "blocks.py"

both_modes = pytest.mark.parametrize("mode", ["json", "tosa"])


@pytest.fixture(scope="module", params=["fp32", "int8"])
def lowered(request, run_script, tmp_path_factory):
    """The folder with MobileNetV2 in both debug modes."""
    folder = tmp_path_factory.mktemp(request.param)
    run_script("lower_executorch.py", MOBILENET, request.param, folder)
    return folder


@pytest.fixture(scope="module")
def layers(run_script):
    return json.loads(run_script("trace_layers.py", MOBILENET))


@both_modes
def test_why_names_the_module_and_line_of_every_convolution(lowered, mode, layers):
    command = [sys.executable, "-m", "etymon", "why", lowered / f"{mode}.tosa"]
    if mode == "json":
        command += ["--debug-json", lowered / "debug.json"]
    done = subprocess.run([*command, "--module", "*", "--json"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    ops = [op for op in json.loads(done.stdout)["ops"] if op["name"].endswith("conv2d")]

    # The backend makes a convolution of the linear layer too.
    assert len(ops) == len(layers) == 53
    for op, layer in zip(ops, layers, strict=True):
        batch, channels, *image = layer["shape"]
        shape = [int(size) for size in re.findall(r"(\d+)x", op["type"])]
        assert shape == [batch, *(image or [1, 1]), channels]
        assert (op["name"] == "tosa.depthwise_conv2d") == layer["is_depthwise"]
        (origin,) = op["origins"]
        target = "aten.linear.default" if layer["is_linear"] else "aten.convolution.default"
        assert (origin["target"], origin["module"]) == (target, layer["module"])
        for key in ("file", "line", "text"):
            assert origin["source"][key] == layer[key]


@both_modes
def test_results_are_those_of_the_reference_model(lowered, mode, reference_model):
    path = lowered / f"{mode}.tosa"
    program = etymon.load(path, debug_json=lowered / "debug.json" if mode == "json" else None)
    example = np.load(lowered / "input.npy")
    for image in (example, example[..., ::-1]):
        (expected,) = reference_model(path, image)
        actual = program(image)
        assert len(np.unique(expected)) > 100
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        if example.dtype == np.int8:
            np.testing.assert_array_equal(actual, expected)
        else:
            assert np.abs(actual - expected).max() < 1e-4 * np.abs(expected).max()


def layout(value, path=""):
    """The key paths in a JSON value, in order, each with its type."""
    found = {(path, type(value)): None}
    if isinstance(value, dict):
        for key, item in value.items():
            found |= layout(item, f"{path}.{'*' if path.endswith('nn_module_stack') else key}")
    elif isinstance(value, list):
        for item in value:
            found |= layout(item, f"{path}[]")
    return found


def first_convolution(events):
    return next(e for e in events if e["tosa_info"]["operator_name"] == "Op.CONV2D")


@pytest.fixture(scope="module")
def captured():
    return etymon.capture(*mobilenet_v2.build())


def test_our_debug_json_has_the_keys_types_and_spellings_of_the_backends(lowered, captured):
    texts = (lowered / "debug.json").read_text(), captured.debug_json()
    theirs, ours = map(json.loads, texts)
    assert texts == (json.dumps(theirs, indent=4), json.dumps(ours, indent=4))
    for event in ours:
        event.pop("also_from", None)
    assert list(layout(first_convolution(ours))) == list(layout(first_convolution(theirs)))
    for events in (theirs, ours):
        assert [event["event_id"] for event in events] == list(range(len(events)))

    real, our = (first_convolution(events)["torch_info"] for events in (theirs, ours))
    assert list(our["nn_module_stack"].values()) == list(real["nn_module_stack"].values())
    assert our["torch_fn"] == real["torch_fn"]
    assert {e["action"] for e in our["node_trace"]} == {e["action"] for e in real["node_trace"]}
    for info in (real, our):
        assert info["node_trace"][0]["parent_graph_id"] == -1
        assert re.fullmatch(
            r'File ".*mobilenetv2\.py", line \d+, in forward', info["stack_trace"][0]
        )
        assert info["stack_trace"][1] == "    return self._forward_impl(x)"
        assert info["stack_trace"][2].startswith('  File "')


def test_operators_and_missing_facts_are_spelled_as_the_backend_does(run_script, tmp_path):
    real = json.loads(run_script("describe_backend.py"))
    (tmp_path / "bare.mlir").write_text(
        """func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
             %0 = tosa.abs %x : (tensor<2xf32>) -> tensor<2xf32> loc("magnitude")
             return %0 : tensor<2xf32>
           }"""
    )
    (event,) = json.loads(etymon.load(tmp_path / "bare.mlir").debug_json())
    assert event["torch_info"] == real["bare_event"]["torch_info"]
    assert list(layout(event)) == list(layout(real["bare_event"]))

    samples = sorted((BLOCKS.parent / "executorch").glob("*/tosa.tosa"))
    written = {
        (event["tosa_info"]["operator_name"], event["tosa_info"]["operator_id"])
        for sample in samples
        for event in json.loads(etymon.load(sample).debug_json())
    }
    assert len(written) > 10
    assert written <= set(real["operators"].items())
