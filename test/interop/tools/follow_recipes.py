"""Quantizes a model with Arm's quantizer, once for each recipe, and prints each SQNR in dB.

usage: follow_recipes.py FILE.py:FUNCTION SAMPLES.npy RECIPE.py...

A recipe has the lines that follow set_global. Its quantized model is saved beside it, as a .pt2
file. The samples serve both to calibrate and to measure.
"""

import runpy
import sys
from pathlib import Path

import numpy as np
import torch
from executorch.backends.arm.quantizer import arm_quantizer as arm
from executorch.backends.arm.tosa.compile_spec import TosaCompileSpec
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

from models import load_model


@torch.no_grad()
def follow(name: str, samples: torch.Tensor, recipe: Path) -> float:
    model, args = load_model(name)
    quantizer = arm.TOSAQuantizer(TosaCompileSpec("TOSA-1.0+INT+int16"))
    quantizer.set_global(arm.get_symmetric_quantization_config(is_per_channel=True))
    runpy.run_path(str(recipe), vars(arm) | {"quantizer": quantizer})
    observed = prepare_pt2e(torch.export.export(model, args).module(check_guards=False), quantizer)
    for sample in samples:
        observed(sample)
    quantized = convert_pt2e(observed)
    torch.export.save(torch.export.export(quantized, args), recipe.with_suffix(".pt2"))
    exact, got = (torch.cat(list(map(each, samples))).double() for each in (model, quantized))
    return float(10 * torch.log10(exact.square().sum() / (exact - got).square().sum()))


if __name__ == "__main__":
    for path in sys.argv[3:]:
        print(follow(sys.argv[1], torch.from_numpy(np.load(sys.argv[2])), Path(path)))
