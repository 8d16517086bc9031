"""State, control flow and dynamic shapes, against Arm's reference model.

That model has no VARIABLE_READ and no dynamic shapes, so it gets such files of ExecuTorch as we
write them again. test/python/test_changing_files.py compares them, as they are, with eager.
"""

import runpy
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch

import etymon

SOURCE = Path(__file__).resolve().parents[1] / "python" / "Inputs" / "changing" / "models.py"
MODELS = runpy.run_path(str(SOURCE))


@pytest.fixture(scope="module")
def lowered(run_script, tmp_path_factory):
    folder = tmp_path_factory.mktemp("changing")
    run_script("lower_changing.py", SOURCE, folder)
    return folder


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("name", ["branch", "loop"])
@pytest.mark.parametrize("writer", ["executorch", "etymon"])
def test_control_flow(name, writer, lowered, reference_model, tmp_path):
    path = lowered / f"{name}.tosa"
    if writer == "etymon":
        model, example, *_ = MODELS["CASES"][name]()
        etymon.capture(model, (example,)).save(path := tmp_path / "ours.tosa")
    program = etymon.load(path)
    for x in MODELS["make_inputs"](name):
        assert_close(program(x.numpy()), *reference_model(path, x.numpy()))


@pytest.mark.filterwarnings("ignore:.*opaque")
@pytest.mark.parametrize("name", MODELS["IMAGES"])
def test_dynamic_shapes(name, lowered, reference_model, tmp_path):
    program = etymon.load(lowered / f"{name}.tosa")
    for x in MODELS["make_inputs"](name):
        program.specialize(x).save(tmp_path / "fixed.tosa")
        assert_close(program(x.numpy()), *reference_model(tmp_path / "fixed.tosa", x.numpy()))


class Counter(torch.nn.Module):
    def __init__(self, dtype):
        super().__init__()
        self.register_buffer("count", torch.zeros(1, dtype=dtype))

    def forward(self, x):
        self.count += 1
        return x * self.count


@pytest.mark.parametrize("writer", ["executorch", "etymon", torch.int8, torch.int32, torch.int64])
def test_state_over_several_calls(writer, lowered, interop_bin, tmp_path):
    model, example, *_ = MODELS["CASES"]["state"]()
    if isinstance(writer, torch.dtype):
        model = Counter(writer)
    is_ours = writer != "executorch"
    program = etymon.capture(model, (example,)) if is_ours else etymon.load(lowered / "state.tosa")
    program.save(tmp_path / "net.tosa", narrow_int64=writer == torch.int64)
    (variable,) = program.state
    products = [op for op in etymon.load(tmp_path / "net.tosa").ops if op.name == "tosa.mul"]
    output = f"mul_{products[-1].index}"
    for call, x in enumerate(MODELS["make_inputs"]("state")):
        np.save(tmp_path / "x.npy", x.numpy())
        command = [
            interop_bin / "tosa_reference_model",
            *("--tosa_file", "net.tosa", "--flatbuffer_dir", ".", "--output_dir", "."),
            *("--ifm_name", "input_0", "--ifm_file", "x.npy"),
            *("--ofm_name", output, "--ofm_file", "y.npy"),
            *("--variable_name", "variable_0", "--variable_file", "state.npy"),
            *("--initialize_variable_tensor_from_numpy", str(min(call, 1))),
        ]
        subprocess.run(command, cwd=tmp_path, check=True, timeout=60)
        with torch.no_grad():
            expected = model(x)
        assert_close(program(x), expected)
        assert_close(np.load(tmp_path / "y.npy"), expected)
        assert_close(np.load(tmp_path / "state.npy"), program.state[variable])
