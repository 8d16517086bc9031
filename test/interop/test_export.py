"""Arm's tools run the flatbuffers that we write, and we read the locations that they write."""

import subprocess
from pathlib import Path

import pytest
import torch

import etymon
import resnet18
from against_eager import relative_error

INPUTS = Path(__file__).resolve().parents[1] / "python" / "Inputs"


@pytest.fixture(scope="module")
def resnet():
    model, args = resnet18.build()
    with torch.no_grad():
        return etymon.capture(model, args), args[0], model(*args)


@pytest.mark.parametrize("mode", ["tosa", "json"])
def test_resnet18_runs_in_the_reference_model_as_in_eager(resnet, mode, reference_model, tmp_path):
    program, image, expected = resnet
    debug_json = tmp_path / "debug.json" if mode == "json" else None
    program.save(tmp_path / "net.tosa", debug_mode=mode, debug_json=debug_json)
    (actual,) = reference_model(tmp_path / "net.tosa", image.numpy())
    assert relative_error(torch.from_numpy(actual), expected) < 1e-4

    loaded = etymon.load(tmp_path / "net.tosa", debug_json=debug_json)
    assert relative_error(loaded(image), expected) < 1e-4
    if mode == "tosa":
        assert loaded.ops == program.ops
    else:
        assert loaded.debug_json() == program.debug_json()


def translate(interop_bin, *arguments):
    done = subprocess.run([interop_bin / "tosa-translate", *arguments], capture_output=True)
    assert done.returncode == 0, done.stderr


def computed(program):
    return [op for op in program.ops if not op.name.startswith("tosa.const")]


def test_plain_locations_survive_arms_translator(interop_bin, tmp_path):
    source = INPUTS / "blocks.torch-mlir.mlir"
    translate(interop_bin, "--serialize", source, "-o", tmp_path / "net.tosa")
    before, after = computed(etymon.load(source)), computed(etymon.load(tmp_path / "net.tosa"))
    assert [op.origins for op in after] == [op.origins for op in before]
    assert {op.origins[0].source.file for op in after} == {"/models/blocks.py"}


def test_our_origins_survive_arms_translator(interop_bin, tmp_path):
    source, generic = INPUTS / "net.v1.mlir", tmp_path / "net.mlir"
    options = ["--mlir-print-op-generic", "--mlir-print-debuginfo", "-o", generic]
    subprocess.run(["etymon-opt", source, *options], check=True)
    translate(interop_bin, "--serialize", generic, "-o", tmp_path / "net.tosa")
    before, after = computed(etymon.load(source)), computed(etymon.load(tmp_path / "net.tosa"))
    assert [op.origins for op in after] == [op.origins for op in before]
    assert any(len(op.origins) > 1 for op in after)
