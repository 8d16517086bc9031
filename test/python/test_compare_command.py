"""``etymon compare``."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

import etymon
from quantizers import quantize


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compare")
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(16, 16), nn.ReLU(), nn.Linear(16, 8)).eval()
    rows = torch.randn(8, 16)
    samples = [(batch,) for batch in rows.split(2)]
    programs = {
        "float": torch.export.export(model, samples[0]),
        "coarse": quantize(model, samples, overrides={"2": {"weight_bits": 4}}),
        "fine": quantize(model, samples),
    }
    for name, program in programs.items():
        torch.export.save(program, folder / f"{name}.pt2")
    np.save(folder / "s.npy", rows.numpy())
    return {path.stem: path for path in folder.iterdir()}


@pytest.fixture
def compare(command, files):
    def run(quantized, *more):
        return command("compare", files["float"], files[quantized], "--samples", files["s"], *more)

    return run


def test_tables_and_advice(compare):
    done = compare("coarse", "--worst=1", "--report=page.html")
    assert (done.status, done.err) == (0, "")
    assert " dB over 4 samples.\nown dB  total dB" in done.out
    line = "quantizer.set_module_name('2', get_symmetric_quantization_config(is_per_channel=True))"
    assert line in done.out
    assert Path("page.html").read_text().count('aria-label="Histogram"') == 3
    assert "one quantizer on" not in compare("coarse", "--worst=0").out


def test_json(compare, files):
    result = json.loads(compare("coarse", "--json").out, parse_constant=pytest.fail)
    assert (
        result["sqnr"] == etymon.compare(files["float"], files["coarse"], np.load(files["s"])).sqnr
    )
    assert [each["origin"]["module"] for each in result["layers"]] == [None, "0", "2"]
    assert (result["worst"][0]["origin"]["module"], result["worst"][0]["part"]) == ("2", "weights")
    assert result["advice"][0]["configuration"].splitlines() == [
        "quantizer.set_module_name('2', None)",
        "quantizer.set_node_name('output', None)",
    ]
    assert result["faults"] == result["skipped"] == []


def test_before(compare, files):
    assert "The output's SQNR went from " in compare("fine", "--before", files["coarse"]).out


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--samples=missing.npy"], "cannot read 'missing.npy'"),
        (["--samples=odd.npy"], "different numbers of samples"),
        (["--worst=-1"], "--worst must be a number of causes"),
        (["--reproducer=bug"], "--reproducer needs --program"),
        (["--report=float.pt2"], "expected a .html file"),
    ],
)
def test_bad_input(compare, more, message):
    np.save("odd.npy", np.zeros((3, 16), np.float32))
    done = compare("fine", *more)
    assert done.status == 2 and message in done.err


def test_files_need_no_torchao_and_results_no_torch(files):
    script = (
        "import sys, etymon, numpy; etymon.Comparison; assert 'torch' not in sys.modules\n"
        "sys.modules['torchao'] = None\n"
        "print(len(etymon.compare(*sys.argv[1:3], numpy.load(sys.argv[3])).worst(2)))"
    )
    arguments = [sys.executable, "-c", script, files["float"], files["fine"], files["s"]]
    done = subprocess.run(arguments, capture_output=True, text=True)
    assert done.stdout == "2\n", done.stderr


def test_a_program_is_checked_too(compare, files):
    etymon.load(files["fine"]).save("right.mlir")
    done = compare("fine", "--program=right.mlir", "--worst=0")
    assert done.status == 0 and "The program is faithful" in done.out, done
    # The other recipe gives the last layer other weights.
    etymon.load(files["coarse"]).save("wrong.mlir")
    done = compare("fine", "--program=wrong.mlir", "--reproducer=bug", "--worst=0", "--json")
    result = json.loads(done.out)
    assert done.status == 1 and result["faults"][0]["origin"]["module"] == "2"
    assert result["reproducer"] and Path("bug").is_dir()
