"""Makes the deployments that the ordinary tests read.

usage: .venv-interop/bin/python test/interop/tools/make_deployments.py [FOLDER]
"""

import contextlib
import logging
import shutil
import sys
import zipfile
from pathlib import Path

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import to_edge_transform_and_lower
from executorch.runtime import Runtime

import deploy
from make_samples import INPUTS, relocate, relocate_debug_data
from models import load_model

MODELS = INPUTS / "detours.py"
# The function, the target, the debug mode, and whether the hook records the export.
SAMPLES = {
    "u55": ("build", "ethos-u55-128", "tosa", True),
    "u85": ("build", "ethos-u85-256", "json", True),
    "wide": ("build_wide", "ethos-u55-128", "tosa", False),
    "twins": ("build_twins", "ethos-u55-128", "json", False),
    "products": ("build_products", "ethos-u55-128", "tosa", False),
    "tosa": ("build", "TOSA-1.0+FP", "tosa", False),
}


def relocate_archive(path):
    """Also compresses it."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, relocate(data.decode()) if data.startswith(b"{") else data)


@contextlib.contextmanager
def logging_reasons():
    """Makes the partitioner write partition_report.txt."""
    logger = logging.getLogger("executorch.backends.arm.tosa.partitioner")
    logger.setLevel(logging.INFO)
    yield
    logger.setLevel(logging.WARNING)
    logger.handlers.clear()


def time_on_cpu():
    """XNNPACK is a delegate that the runtime of this machine has."""
    model, args = load_model(f"{MODELS}:build_turn")
    program = to_edge_transform_and_lower(
        torch.export.export(model, args), partitioner=[XnnpackPartitioner()], generate_etrecord=True
    ).to_executorch()
    program.save("model.pte")
    program.get_etrecord().save("model.etrecord")
    loaded = Runtime.get().load_program("model.pte", enable_etdump=True)
    method = loaded.load_method("forward")
    for _ in range(3):
        method.execute(args)
    loaded.write_etdump_result_to_file("model.etdump", "tensors.bin")
    Path("tensors.bin").unlink(missing_ok=True)
    deploy.describe_etdump("model.etdump", Path("summary.json"))


def main(root):
    relocate_debug_data()
    shutil.rmtree(root, ignore_errors=True)
    for name in [*SAMPLES, "xnnpack"]:
        (root / name).mkdir(parents=True)
        # A .pte records the path of the intermediate files, so that is relative.
        with contextlib.chdir(root / name):
            if name == "xnnpack":
                time_on_cpu()
                continue
            function, *options = SAMPLES[name]
            with logging_reasons() if name == "tosa" else contextlib.nullcontext():
                deploy.deploy(f"{MODELS}:{function}", options[0], Path(), *options[1:])
            if name != "u55":
                Path("quantized.pt2").unlink(missing_ok=True)
    for pattern in ("*/*.etrecord", "*/*.pt2"):
        for path in root.glob(pattern):
            relocate_archive(path)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve() / "deployments" if sys.argv[1:] else INPUTS / "deployments")
