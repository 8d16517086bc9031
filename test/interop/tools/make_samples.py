"""Makes the files of other compilers that the ordinary tests read.

usage: .venv-interop/bin/python test/interop/tools/make_samples.py
"""

import sysconfig
from pathlib import Path

import numpy as np
from executorch.backends.arm.debug.schema import TorchDebugSchema

import lower_executorch
import lower_torch_mlir
import run_reference

INPUTS = Path(__file__).resolve().parents[2] / "python" / "Inputs"
SAMPLES = {
    "fp32": ("build", "fp32"),
    "int8": ("build", "int8"),
    "halves": ("build_halves", "fp32"),
    "branches": ("build_branches", "fp32"),
}


def relocate(text):
    """Replaces this machine's paths with ones that exist nowhere."""
    packages = Path(sysconfig.get_path("purelib"))
    for folder in (packages, packages.resolve()):
        text = text.replace(str(folder), "/venv/site-packages")
    return text.replace(str(INPUTS), "/models")


def relocate_debug_data():
    """A flatbuffer cannot be edited afterwards, so the paths are changed on their way in."""
    describe = TorchDebugSchema.from_node

    def describe_elsewhere(node):
        info = describe(node)
        info.stack_trace = [relocate(line) for line in info.stack_trace]
        return info

    TorchDebugSchema.from_node = staticmethod(describe_elsewhere)


def main():
    relocate_debug_data()
    for name, (function, precision) in SAMPLES.items():
        folder = INPUTS / "executorch" / name
        lower_executorch.lower_model(f"{INPUTS}/blocks.py:{function}", precision, folder)
        (output,) = run_reference.run(folder / "json.tosa", [np.load(folder / "input.npy")])
        np.save(folder / "output.npy", output)
    text = lower_torch_mlir.lower_model(f"{INPUTS}/blocks.py:build")
    (INPUTS / "blocks.torch-mlir.mlir").write_text(relocate(text))


if __name__ == "__main__":
    main()
