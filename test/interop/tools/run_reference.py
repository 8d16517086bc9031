"""Runs a flatbuffer in Arm's reference model, and prints the seconds that this took.

usage: run_reference.py FILE.tosa INPUTS.npz OUTPUTS.npz
"""

import sys
import time
from pathlib import Path

import numpy as np
from tosa_tools import tosa_reference_model


def run(path, inputs):
    results, status = tosa_reference_model.run(Path(path).read_bytes(), inputs)
    if status != tosa_reference_model.GraphStatus.TOSA_VALID:
        sys.exit(f"the reference model says {status.name}")
    return results


if __name__ == "__main__":
    graph, inputs, outputs = sys.argv[1:]
    arrays = list(np.load(inputs).values())
    start = time.perf_counter()
    results = run(graph, arrays)
    print(time.perf_counter() - start)
    np.savez(outputs, *results)
