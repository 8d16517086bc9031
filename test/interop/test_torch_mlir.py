"""TOSA from the torch-mlir wheel, in generic form, answers by line and runs."""

import json
import subprocess
import sys

import pytest
import torch

import etymon
import resnet18
from against_eager import relative_error

RESNET = f"{resnet18.__file__}:build"


@pytest.fixture(scope="module")
def lowered(run_script, tmp_path_factory):
    path = tmp_path_factory.mktemp("torch-mlir") / "resnet18.mlir"
    run_script("lower_torch_mlir.py", RESNET, path)
    return path


@pytest.fixture(scope="module")
def layers(run_script):
    calls = json.loads(run_script("trace_layers.py", RESNET))
    return [call for call in calls if not call["is_linear"]]


def test_every_convolution_has_the_users_line_as_its_source(lowered, layers):
    ops = [op for op in etymon.load(lowered).ops if op.name == "tosa.conv2d"]
    assert len(ops) == 20
    assert [str(op.origins[0].source) for op in ops] == [
        f"{layer['file']}:{layer['line']}" for layer in layers
    ]


def test_why_finds_the_ops_of_a_line(lowered, layers):
    line = next(layer["line"] for layer in layers if layer["module"] == "layer1.0.conv2")
    command = ["-m", "etymon", "why", lowered, "--line", f"resnet.py:{line}", "--json"]
    done = subprocess.run([sys.executable, *command], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    names = [op["name"] for op in json.loads(done.stdout)["ops"]]
    assert names.count("tosa.conv2d") == sum(layer["line"] == line for layer in layers) == 8


def test_it_runs_as_in_eager(lowered):
    model, (image,) = resnet18.build()
    with torch.no_grad():
        assert relative_error(etymon.load(lowered)(image), model(image)) < 1e-4
