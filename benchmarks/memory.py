"""Measures memory beside eager PyTorch, and how capture and compile grow with the model."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

import engines
import etymon
import resident
import workloads

EAGER_CALLS = 10


def run_script(script: str, *arguments: object) -> list[float]:
    output = subprocess.check_output([sys.executable, script, *map(str, arguments)])
    return list(map(float, output.split()))


def compare_peaks(models: list[str], calls: int) -> None:
    print("peak MB while running   whole process    beyond the imports   Etymon grows")
    print(f"model                 eager    Etymon       eager    Etymon   in {calls} calls")
    for name in models:
        model, inputs = workloads.build(name)
        program = etymon.capture(model, inputs)
        program(*inputs)
        with tempfile.TemporaryDirectory() as folder:
            program.save(Path(folder, "model.mlirbc"))
            np.savez(Path(folder, "inputs.npz"), *inputs)
            imports, peak, growth = run_script(resident.__file__, folder, calls)
        their_imports, their_peak, _ = run_script(__file__, "--eager", name)
        print(
            f"{name:<17}{their_peak:>10.0f}{peak:>10.0f}{their_peak - their_imports:>12.0f}"
            f"{peak - imports:>10.0f}{growth:>15.1f}",
            flush=True,
        )


def print_costs(layers: int, width: int) -> None:
    """Prints the size of the weights, two times, and the peak with the model still alive."""
    # The first capture imports much of torch.
    etymon.capture(torch.nn.Linear(2, 2), (torch.ones(2),))(torch.ones(2))
    model, inputs = workloads.build_encoder(layers, width)
    start = time.perf_counter()
    program = etymon.capture(model, inputs)
    captured = time.perf_counter()
    program(*inputs)
    end = time.perf_counter()
    weights = sum(each.nbytes for each in model.parameters()) / 1e6
    print(weights, captured - start, end - captured, resident.read_megabytes("VmHWM"))


def show_growth() -> None:
    print("\nBERT layers   width  weights MB  capture s  first call s  s a layer  peak MB")
    for layers, width in [(4, 256), (10, 256), (20, 256), (40, 256), (18, 1024)]:
        weights, capture, first, peak = run_script(__file__, "--encoder", layers, width)
        print(
            f"{layers:>11}{width:>8}{weights:>12.0f}{capture:>11.1f}{first:>14.1f}"
            f"{(capture + first) / layers:>11.2f}{peak:>9.0f}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    names = list(workloads.BUILDERS)
    parser.add_argument("--models", nargs="*", choices=names, default=names)
    parser.add_argument("--calls", type=int, default=1000)
    parser.add_argument("--eager", choices=names, help=argparse.SUPPRESS)
    parser.add_argument("--encoder", nargs=2, type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.eager:
        resident.print_usage(
            lambda: engines.without_gradients(*workloads.build(options.eager)), EAGER_CALLS
        )
    elif options.encoder:
        print_costs(*options.encoder)
    else:
        compare_peaks(options.models, options.calls)
        show_growth()


if __name__ == "__main__":
    main()
