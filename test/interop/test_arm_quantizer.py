"""Models from ExecuTorch's Arm quantizer: our integer TOSA, and the backend's own files."""

import runpy
from pathlib import Path

import numpy as np
import pytest
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torchao.quantization.pt2e.quantizer import x86_inductor_quantizer as x86

import etymon
from etymon._diverge.backend import Backend
from etymon._frontend import read_archive
from faulty_tosa import FAULTS, plant
from quantizers import quantize

MODELS = '''import torch, torchvision
from torch import nn

def settle(model):
    """Gives the batch norms statistics, without which the values would vanish."""
    for _ in range(20):
        model(torch.randn(4, 3, 64, 64))
    return model.eval(), (torch.randn(1, 3, 64, 64),)

def resnet():
    torch.manual_seed(0)
    model = torchvision.models.resnet18()
    model.load_state_dict(torch.load(__file__.replace("nets.py", "resnet18.pt")))
    return model.eval(), (torch.randn(1, 3, 224, 224),)

def mobilenet():
    torch.manual_seed(0)
    return settle(torchvision.models.mobilenet_v2())

class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.qkv, self.out = nn.LayerNorm(32), nn.Linear(32, 96), nn.Linear(32, 32)
        self.up, self.down = nn.Linear(32, 64), nn.Linear(64, 32)

    def forward(self, x):
        q, k, v = self.qkv(self.norm(x)).view(1, 8, 3, 4, 8).permute(2, 0, 3, 1, 4).unbind(0)
        mixed = torch.softmax(q @ k.transpose(-1, -2) * 0.35, -1) @ v
        x = x + self.out(mixed.transpose(1, 2).reshape(1, 8, 32))
        return x + self.down(nn.functional.gelu(self.up(x)))

def transformer():
    torch.manual_seed(0)
    return Block().eval(), (torch.randn(1, 8, 32),)
'''
LAYERS = {"resnet": "layer2.0.conv2", "mobilenet": "features.4.conv.2", "transformer": "up"}


@pytest.fixture(scope="module", params=LAYERS)
def folder(request, run_script, tmp_path_factory):
    path = tmp_path_factory.mktemp("int8") / request.param
    (path.parent / "nets.py").write_text(MODELS)
    if request.param == "resnet":
        weights = load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
        torch.save(weights, path.parent / "resnet18.pt")
    run_script("lower_executorch.py", f"{path.parent / 'nets.py'}:{request.param}", "int8", path)
    return path


@pytest.fixture(scope="module")
def quantized(folder):
    return read_archive(folder / "quantized.pt2")


def check(quantized, program):
    backend, (example,) = Backend(quantized, program), quantized.example_inputs[0]
    torch.manual_seed(0)
    for scale in (1, 1, 2):
        backend.add((scale * torch.randn_like(example),))
    return backend


@pytest.fixture(scope="module")
def model(folder):
    return runpy.run_path(str(folder.parent / "nets.py"))[folder.name]()


@pytest.mark.parametrize("maker", ["arm", "x86"])
def test_our_tosa_is_integer_and_runs_alike_in_the_reference_model(
    folder, model, quantized, reference_model, maker
):
    if maker == "x86":
        quantizer = x86.X86InductorQuantizer()
        config = x86.get_default_x86_inductor_quantization_config()
        quantizer.set_global(config).set_function_type_qconfig(torch.matmul, config)
        # Without a strict export, it cannot tell the two calls of a shared ReLU apart.
        is_strict = folder.name == "resnet"
        quantized = quantize(model[0], [model[1]], quantizer=quantizer, strict=is_strict)
    program = etymon.capture(quantized)
    products = [op for op in program.ops if "conv" in op.name or op.name == "tosa.matmul"]
    assert products and all(op.type.endswith("xi32>") for op in products)
    # Arm's quantizer adds the frames of its own passes to the nodes that it decomposes.
    assert not any("executorch" in str(each.source) for op in program.ops for each in op.origins)
    program.save(folder / "ours.tosa")
    x = quantized.example_inputs[0][0].numpy()
    (theirs,) = reference_model(folder / "ours.tosa", x)
    if maker == "x86" and folder.name == "transformer":
        # Its norm, softmax and GELU stay in float, where the two may round differently.
        assert np.allclose(theirs, program(x), rtol=0, atol=0.02)
    else:
        assert np.array_equal(theirs, program(x))
    backend = check(quantized, program)
    assert (backend.faults, backend.skipped) == ([], [])


@pytest.mark.parametrize("mode", ["json", "tosa"])
def test_the_backends_file_is_faithful(folder, quantized, mode):
    events = folder / "debug.json" if mode == "json" else None
    program = etymon.load(folder / f"{mode}.tosa", debug_json=events)
    backend = check(quantized, program)
    assert (backend.faults, backend.skipped) == ([], [])
    assert etymon.diverge(quantized, program=program).ok


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_in_the_backends_file(folder, quantized, fault):
    module = LAYERS[folder.name]
    program, op = plant(etymon.load(folder / "tosa.tosa"), fault, module, folder / "bad.mlir")
    (found,) = check(quantized, program).faults
    assert (found.op, found.origin.module) == (op, module)


def test_compare_joins_every_layer(folder, model, quantized):
    comparison = etymon.compare(model[0], quantized, [model[1]], program=folder / "tosa.tosa")
    assert (comparison.faults, comparison.skipped) == ([], [])
    weighted = (torch.nn.Conv2d, torch.nn.Linear)
    layers = {name for name, each in model[0].named_modules() if isinstance(each, weighted)}
    assert layers <= {each.origin.module for each in comparison.layers}


def test_following_the_advice_gives_the_predicted_sqnr(run_script, tmp_path):
    """One channel of the example's layer ``expand`` is a hundred times as large as the others."""
    example = Path(__file__).resolve().parents[2] / "examples" / "outlier.py"
    samples = np.random.default_rng(0).standard_normal((16, 1, 3, 16, 16), np.float32)
    np.save(tmp_path / "x.npy", samples)

    def follow(**recipes):
        for name, text in recipes.items():
            (tmp_path / f"{name}.py").write_text(text)
        paths = (tmp_path / f"{name}.py" for name in recipes)
        printed = run_script("follow_recipes.py", f"{example}:build", tmp_path / "x.npy", *paths)
        return dict(zip(recipes, map(float, printed.split()), strict=True))

    before = follow(plain="")["plain"]
    model, _ = runpy.run_path(str(example))["build"]()
    comparison = etymon.compare(model, tmp_path / "plain.pt2", samples)
    assert comparison.sqnr == pytest.approx(before, abs=0.1)
    (cause,) = comparison.worst(1)
    assert (cause.origin.module, cause.part) == ("expand", "activations")

    advice = comparison.advice(1)
    after = follow(**{each.remedy: each.configuration for each in advice})
    assert after == pytest.approx({each.remedy: each.sqnr for each in advice}, abs=1)
    assert min(after["float"], after["integer"]) > before + 15
