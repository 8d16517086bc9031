"""Captures ResNet-18, asks where ops came from, and runs it beside eager PyTorch."""

import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import torch

import etymon
import resnet18

TOLERANCE = 1e-4


def why(file: Path, *options: str) -> None:
    print(f"\n$ etymon why {file.name} {shlex.join(options)}", flush=True)
    subprocess.run([sys.executable, "-m", "etymon", "why", file, *options], check=True)


def main() -> int:
    model, inputs = resnet18.build()
    print("Capturing ResNet-18...", flush=True)
    program = etymon.capture(model, inputs)
    print(f"{len(program.ops)} TOSA ops, each with its origins.")

    convolution = next(op for op in program.find(module="layer1.0") if op.name == "tosa.conv2d")
    classifier = next(op for op in program.find(module="fc") if op.name == "tosa.matmul")
    line = classifier.origins[0].source
    assert line is not None
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "resnet18.mlirbc"
        program.save(file)
        why(file, "--op", str(convolution.index))
        why(file, "--line", f"{Path(line.file).name}:{line.line}")

    print("\nCompiling and running...", flush=True)
    actual = program(*inputs)
    with torch.no_grad():
        expected = model(*inputs)
    error = float((actual - expected).abs().max() / expected.abs().max())
    print(f"Largest error against eager: {error:.1e} of the largest output.")
    return 0 if error <= TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main())
