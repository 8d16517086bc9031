"""Runs a flatbuffer in Arm's reference model.

usage: run_reference.py FILE.tosa INPUTS.npz OUTPUTS.npz
"""

import sys
from pathlib import Path

import numpy as np
from tosa_tools import tosa_reference_model

if __name__ == "__main__":
    graph, inputs, outputs = sys.argv[1:]
    results, status = tosa_reference_model.run(
        Path(graph).read_bytes(), list(np.load(inputs).values())
    )
    if status != tosa_reference_model.GraphStatus.TOSA_VALID:
        sys.exit(f"the reference model says {status.name}")
    np.savez(outputs, *results)
