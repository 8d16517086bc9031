"""Lowers models with state, control flow or dynamic shapes with ExecuTorch's Arm backend.

usage: lower_changing.py FILE.py FOLDER

The file has CASES, which gives each name a function for a model, its example, its dynamic shapes
and the target. FOLDER gets NAME.tosa.
"""

import runpy
import shutil
import sys
import tempfile
from pathlib import Path

import torch
from executorch.backends.arm.tosa.compile_spec import TosaCompileSpec
from executorch.backends.arm.tosa.partitioner import TOSAPartitioner
from executorch.exir import EdgeCompileConfig, to_edge_transform_and_lower


class StatefulPartitioner(TOSAPartitioner):
    delegate_mutable_buffers = True


def lower(model, x, shapes, target, path):
    with tempfile.TemporaryDirectory() as scratch:
        spec = TosaCompileSpec(target).dump_intermediate_artifacts_to(scratch)
        to_edge_transform_and_lower(
            torch.export.export(model.eval(), (x,), dynamic_shapes=shapes),
            partitioner=[StatefulPartitioner(spec)],
            compile_config=EdgeCompileConfig(_check_ir_validity=False),
        )
        (written,) = Path(scratch).glob("*.tosa")
        shutil.copy(written, path)


if __name__ == "__main__":
    source, folder = sys.argv[1:]
    for name, build in runpy.run_path(source)["CASES"].items():
        lower(*build(), Path(folder, f"{name}.tosa"))
