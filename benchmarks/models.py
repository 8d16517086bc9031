"""Times models in Etymon, eager PyTorch, Inductor, ONNX Runtime and OpenVINO, taking turns."""

import argparse
import statistics
import sys
import time
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

import torch

import workloads
from engines import ENGINES, Runner

TOLERANCE = 1e-4
# An engine's turn lasts for one call that is not timed, and then about this long.
TURN_SECONDS = 0.15
PACKAGES = ["torch", "onnxruntime", "openvino"]
PEERS = [name for name in ENGINES if name != "Etymon"]


def time_turn(run: Runner) -> list[float]:
    # Let the other's threads go to sleep, then bring the weights into the cache.
    time.sleep(0.1)
    run()
    times: list[float] = []
    while sum(times) < TURN_SECONDS:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return times


def median_times(runners: Mapping[str, Runner], rounds: int) -> dict[str, float]:
    """Takes turns, so that a change in the machine's load falls on all alike."""
    samples: dict[str, list[float]] = {name: [] for name in runners}
    for _ in range(rounds):
        for name, run in runners.items():
            samples[name] += time_turn(run)
    return {name: statistics.median(times) for name, times in samples.items()}


def relative_error(actual: Sequence[Any], expected: Sequence[torch.Tensor]) -> float:
    pairs = zip(map(torch.as_tensor, actual), expected, strict=True)
    return float(torch.stack([(a - e).abs().max() / e.abs().max() for a, e in pairs]).max())


def compare(models: list[str], batch: int, thread_counts: list[int], rounds: int) -> bool:
    """Prints a table, and returns whether every engine's outputs were right."""
    print(f"\nbatch {batch:<17}{'ms a call':>45}{'our speed over':>45}")
    titles = "".join(f"{name:>9}" for name in [*ENGINES, *PEERS, "fastest", "error"])
    print(f"model           threads{titles}")
    speeds: dict[int, list[list[float]]] = {threads: [] for threads in thread_counts}
    is_right = True
    for name in models:
        model, inputs = workloads.build(name, batch)
        engines = {engine: make(model, inputs) for engine, make in ENGINES.items()}
        for threads in thread_counts:
            runners = {engine: start(threads) for engine, start in engines.items()}
            expected = runners["eager"]()
            errors = {engine: relative_error(run(), expected) for engine, run in runners.items()}
            for engine, error in errors.items():
                if not error <= TOLERANCE:
                    print(f"{engine} misses eager on {name} by {error:.0e}.", file=sys.stderr)
                    is_right = False
            times = median_times(runners, rounds)
            ratios = [times[peer] / times["Etymon"] for peer in PEERS]
            speeds[threads].append([*ratios, min(ratios)])
            cells = [f"{seconds * 1e3:>9.1f}" for seconds in times.values()]
            cells += [f"{speed:>9.2f}" for speed in speeds[threads][-1]]
            print(f"{name:<16}{threads:>7}{''.join(cells)}{errors['Etymon']:>9.0e}", flush=True)
    for threads, rows in speeds.items():
        means = (statistics.geometric_mean(column) for column in zip(*rows, strict=True))
        print(f"geometric mean  {threads:>7}{'':>45}" + "".join(f"{mean:>9.2f}" for mean in means))
    return is_right


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    names = list(workloads.BUILDERS)
    parser.add_argument("--models", nargs="+", choices=names, default=names)
    parser.add_argument("--batches", nargs="+", type=int, default=[1, 8])
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--rounds", type=int, default=7, help="at batch 1; others get half")
    options = parser.parse_args()

    capability = torch.backends.cpu.get_cpu_capability()
    print(*(f"{name} {version(name)}" for name in PACKAGES), capability, sep=", ")
    verdicts = [
        compare(options.models, batch, options.threads, max(1, options.rounds // min(batch, 2)))
        for batch in options.batches
    ]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
