"""Whether an integer program is faithful to its quantized model."""

import subprocess

import numpy as np
import pytest
import torch

import etymon
from etymon._diverge.backend import Backend
from faulty_tosa import FAULTS, plant
from quantizers import quantize
from test_quantized import Net, make_samples


@pytest.fixture(scope="module")
def samples():
    torch.manual_seed(0)
    return make_samples((2, 3, 8, 8))


@pytest.fixture(scope="module", params=[torch.int8, torch.uint8])
def quantized(request, samples):
    return quantize(Net().eval(), samples, activation_dtype=request.param)


def check(quantized, program, samples):
    backend = Backend(quantized, program)
    for args in samples:
        backend.add(args)
    return backend


def test_an_untouched_file_has_no_fault(quantized, samples, tmp_path):
    etymon.capture(quantized).save(tmp_path / "m.tosa")
    backend = check(quantized, etymon.load(tmp_path / "m.tosa"), [*samples, (samples[0][0] * 5,)])
    assert (backend.faults, backend.skipped) == ([], [])


@pytest.mark.parametrize("module", ["first", "second"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named_once(quantized, samples, tmp_path, place, fault, module):
    program, op = plant(etymon.capture(quantized), fault, module, tmp_path / "m.mlir")
    (found,) = check(quantized, program, samples).faults
    assert (found.op, found.origin.module) == (op, module)
    assert str(found.origin.source) == place(Net, f"self.{module}(x)")
    assert found.steps > 1
    (finding,) = etymon.diverge(quantized, program=program).findings
    assert (finding.op, finding.origin) == (found.op, found.origin)


def test_the_reproducer_shows_the_fault(quantized, samples, tmp_path, tool):
    program, _ = plant(etymon.capture(quantized), "multiplier", "second", tmp_path / "m.mlir")
    backend = check(quantized, program, samples)
    name, *words = backend.save_reproducer(tmp_path / "case")
    subprocess.run([tool(name), *words], check=True)
    actual, expected = (
        np.load(tmp_path / "case" / f"{each}.npy") for each in ("actual", "expected")
    )
    assert np.abs(actual.astype(int) - expected).max() == backend.faults[0].steps


def test_the_file_of_another_model(quantized, samples):
    other = quantize(torch.nn.Conv2d(3, 5, 5), samples)
    with pytest.raises(etymon.EtymonError, match="was not made from this quantized model"):
        check(quantized, etymon.capture(other), samples)


class Block(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.norm = torch.nn.Conv2d(3, 4, 1), torch.nn.BatchNorm2d(4)

    def forward(self, x):
        x = self.conv(x)
        x = self.norm(x)
        return x.sigmoid()


def test_why_says_where_a_folded_line_went(samples, command, place):
    model = Block().eval()
    torch.export.save(torch.export.export(model, samples[0]), "float.pt2")
    etymon.capture(quantize(model, samples)).save("m.tosa")
    question = ("why", "m.tosa", "--line", place(Block, "self.norm(x)"))
    assert "no op comes from" in command(*question).err
    answer = command(*question, "--float-model", "float.pt2").out
    assert answer.startswith("no op of its own: quantization folded this into conv2d\n")
    assert "tosa.conv2d" in answer and "module: norm" in answer
    typo = command("why", "m.tosa", "--module", "nor", "--float-model", "float.pt2")
    assert "did you mean norm?" in typo.err
