"""Runs a flatbuffer in Arm's reference model.

usage: run_reference.py FILE.tosa INPUTS.npz OUTPUTS.npz
"""

import sys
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
    np.savez(outputs, *run(graph, list(np.load(inputs).values())))
