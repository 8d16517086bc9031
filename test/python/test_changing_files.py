"""ExecuTorch's files with variables, control flow and dynamic shapes, and ours, against eager."""

import runpy
from pathlib import Path

import pytest
import torch

import etymon

FOLDER = Path(__file__).parent / "Inputs" / "changing"
MODELS = runpy.run_path(str(FOLDER / "models.py"))


def check_calls(program, model, name):
    for x in MODELS["make_inputs"](name):
        with torch.no_grad():
            torch.testing.assert_close(program(x), model(x), rtol=1e-4, atol=1e-5)


@pytest.mark.filterwarnings("ignore:.*opaque")
@pytest.mark.parametrize("name", MODELS["CASES"])
def test_a_file_of_executorch(name):
    check_calls(etymon.load(FOLDER / f"{name}.tosa"), MODELS["CASES"][name]()[0], name)


@pytest.mark.parametrize("name", ["state", "loop", "softmax"])
def test_a_saved_sample_of_ours(name):
    check_calls(etymon.load(FOLDER / f"{name}.v1.mlir"), MODELS["CASES"][name]()[0], name)
