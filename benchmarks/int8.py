"""Times ExecuTorch's int8 MobileNetV2 in Etymon and in Arm's reference model."""

import statistics
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np

import etymon

ROOT = Path(__file__).resolve().parents[1]
ROUNDS = 3


def run_tool(name: str, *arguments: object) -> str:
    """Those tools have an environment of their own."""
    command = [ROOT / ".venv-interop/bin/python", "-Wignore", ROOT / "test/interop/tools" / name]
    return subprocess.check_output(list(map(str, [*command, *arguments])), text=True)


def main() -> int:
    etymon.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        run_tool("lower_executorch.py", f"{ROOT}/examples/mobilenet_v2.py:build", "int8", folder)
        graph, image = folder / "tosa.tosa", np.load(folder / "input.npy")
        np.savez(folder / "inputs.npz", image)
        program = etymon.load(graph)
        actual = program(image)
        theirs, ours = [], []
        for _ in range(ROUNDS):
            printed = run_tool("run_reference.py", graph, folder / "inputs.npz", folder / "out.npz")
            theirs.append(float(printed.split()[-1]))
            ours += timeit.repeat(lambda: program(image), number=1, repeat=10)
        (expected,) = np.load(folder / "out.npz").values()

    is_equal = np.array_equal(actual, expected)
    reference, etymons = statistics.median(theirs), statistics.median(ours)
    print("int8 MobileNetV2, one thread: reference ms  Etymon ms  our speed  bit for bit")
    speed = reference / etymons
    print(f"{reference * 1e3:>42.0f}{etymons * 1e3:>11.1f}{speed:>11.0f}{is_equal!s:>13}")
    return 0 if is_equal else 1


if __name__ == "__main__":
    sys.exit(main())
