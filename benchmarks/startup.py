"""Times the way to a first result, with empty caches and with filled ones, beside Inductor."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch

import engines
import etymon
import workloads

THREADS = 2
WARM_ROUNDS = 3


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def time_inductor(model: torch.nn.Module, inputs: workloads.Inputs, saved: Path) -> float:
    return seconds(lambda: engines.inductor(model, inputs)(THREADS)())


def time_capture(model: torch.nn.Module, inputs: workloads.Inputs, saved: Path) -> float:
    exported = torch.export.export(model, inputs)
    start = time.perf_counter()
    program = etymon.capture(exported)
    program(*inputs)
    elapsed = time.perf_counter() - start
    program.save(saved)
    return elapsed


def time_load(model: torch.nn.Module, inputs: workloads.Inputs, saved: Path) -> float:
    return seconds(lambda: etymon.load(saved)(*inputs))


CASES = {
    "Inductor cold": time_inductor,
    "Inductor warm": time_inductor,
    "Etymon cold": time_capture,
    "Etymon warm": time_load,
}


def run_case(case: str, name: str, saved: Path, is_primed: bool) -> float:
    etymon.set_num_threads(THREADS)
    if is_primed and case.endswith("cold"):
        tiny = workloads.Tensors(torch.nn.Sequential(torch.nn.Linear(8, 8), torch.nn.Tanh()))
        CASES[case](tiny.eval(), (torch.ones(2, 8),), saved)
    return CASES[case](*workloads.build(name), saved)


def measure(name: str, is_primed: bool) -> list[float]:
    """Runs each case in a new process. The cold ones fill the caches for the warm ones."""
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {
            "TORCHINDUCTOR_CACHE_DIR": f"{folder}/inductor",
            "ETYMON_CACHE_DIR": f"{folder}/etymon",
        }
        command = [sys.executable, __file__, "--models", name, "--saved", f"{folder}/model.mlirbc"]
        command += ["--primed"] * is_primed
        times: dict[str, list[float]] = {case: [] for case in CASES}
        for state in ["cold"] + ["warm"] * WARM_ROUNDS:
            for case in (f"Inductor {state}", f"Etymon {state}"):
                output = subprocess.check_output([*command, "--case", case], env=environment)
                times[case].append(float(output))
        return list(map(statistics.median, times.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    names = list(workloads.BUILDERS)
    parser.add_argument("--models", nargs="+", choices=names, default=names)
    parser.add_argument(
        "--primed",
        action="store_true",
        help="compile a tiny model before each cold case, to leave out what is paid only once",
    )
    parser.add_argument("--case", choices=CASES, help=argparse.SUPPRESS)
    parser.add_argument("--saved", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.case:
        print(run_case(options.case, options.models[0], options.saved, options.primed))
        return

    print("seconds to a first result      empty cache                  warm cache")
    print("model            Inductor   Etymon    share   Inductor   Etymon    share")
    for name in options.models:
        their_cold, their_warm, cold, warm = measure(name, options.primed)
        print(
            f"{name:<16}{their_cold:>9.1f}{cold:>9.1f}{cold / their_cold:>9.2f}"
            f"{their_warm:>11.1f}{warm:>9.2f}{warm / their_warm:>9.3f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
