"""Lowers a model with ExecuTorch's Arm backend, in both debug modes.

usage: lower_executorch.py FILE.py:FUNCTION {fp32,int8} FOLDER

FOLDER gets json.tosa with its debug.json, tosa.tosa with the debug data inside, and input.npy, the
example input as those files take it. Earlier partitions are json.0.tosa, tosa.0.tosa and so on.
For int8 it also gets the quantized model, as quantized.pt2.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from executorch.backends.arm.quantizer import TOSAQuantizer, get_symmetric_quantization_config
from executorch.backends.arm.tosa.compile_spec import TosaCompileSpec
from executorch.backends.arm.tosa.partitioner import TOSAPartitioner
from executorch.exir import EdgeCompileConfig, to_edge_transform_and_lower
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

from models import load_model

TARGETS = {"fp32": "TOSA-1.0+FP+cf", "int8": "TOSA-1.0+INT"}


def quantize(exported, args):
    """Returns the quantized program, and its input as the backend's graph gets it."""
    quantizer = TOSAQuantizer(TosaCompileSpec(TARGETS["int8"]))
    quantizer.set_global(get_symmetric_quantization_config(is_per_channel=True))
    observed = prepare_pt2e(exported.module(check_guards=False), quantizer)
    observed(*args)
    quantized = convert_pt2e(observed)
    (first,) = quantized.graph.find_nodes(op="placeholder")[0].users
    return torch.export.export(quantized, args), first.target(args[0], *first.args[1:])


def lower(exported, precision, mode, folder):
    with tempfile.TemporaryDirectory() as scratch:
        spec = TosaCompileSpec(TARGETS[precision]).dump_intermediate_artifacts_to(scratch)
        spec.dump_debug_info(TosaCompileSpec.DebugMode[mode.upper()])
        to_edge_transform_and_lower(
            exported,
            partitioner=[TOSAPartitioner(spec)],
            compile_config=EdgeCompileConfig(_check_ir_validity=False),
        )
        # Each partition overwrites debug.json, so it describes the one that was written last.
        *earlier, last = sorted(Path(scratch).glob("*.tosa"), key=lambda p: p.stat().st_mtime_ns)
        for number, path in enumerate(earlier):
            shutil.copy(path, folder / f"{mode}.{number}.tosa")
        shutil.copy(last, folder / f"{mode}.tosa")
        if mode == "json":
            shutil.copy(Path(scratch, "debug.json"), folder)


def lower_model(name, precision, folder):
    model, args = load_model(name)
    exported, example = torch.export.export(model, args), args[0]
    if precision == "int8":
        exported, example = quantize(exported, args)
    folder.mkdir(parents=True, exist_ok=True)
    if precision == "int8":
        torch.export.save(exported, folder / "quantized.pt2")
    np.save(folder / "input.npy", example.numpy())
    for mode in ("json", "tosa"):
        lower(exported, precision, mode, folder)


if __name__ == "__main__":
    lower_model(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
