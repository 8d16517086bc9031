"""Times the example models in Etymon and in eager PyTorch, interleaved in one run."""

import argparse
import importlib
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

import etymon

MODELS = ("resnet18", "mobilenet_v2", "bert")
TOLERANCE = 1e-4
CALLS_A_ROUND = 5


def seconds(function: Callable[..., object], inputs: Sequence[Any]) -> float:
    start = time.perf_counter()
    function(*inputs)
    return time.perf_counter() - start


def median_times(
    functions: Sequence[Callable[..., object]], inputs: Sequence[Any], rounds: int
) -> list[float]:
    """Takes turns, so that a change in the machine's load falls on all alike."""
    samples: list[list[float]] = [[] for _ in functions]
    for _ in range(rounds):
        for function, times in zip(functions, samples, strict=True):
            # Let the other's threads go to sleep, then bring the weights into the cache.
            time.sleep(0.05)
            function(*inputs)
            times += [seconds(function, inputs) for _ in range(CALLS_A_ROUND)]
    return [statistics.median(times) for times in samples]


def relative_error(actual: object, expected: object) -> float:
    pairs = zip(tree_leaves(actual), tree_leaves(expected), strict=True)
    return float(torch.stack([(a - e).abs().max() / e.abs().max() for a, e in pairs]).max())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--rounds", type=int, default=8)
    options = parser.parse_args()

    print(f"torch {torch.__version__}, {torch.backends.cpu.get_cpu_capability()}, batch 1")
    print("model         threads  eager ms  etymon ms  speed / eager    error  compile s")
    is_right = True
    for name in options.models:
        model, inputs = importlib.import_module(name).build()
        program = etymon.capture(model, inputs)
        first_call = seconds(program, inputs)
        for threads in options.threads:
            torch.set_num_threads(threads)
            etymon.set_num_threads(threads)
            with torch.inference_mode():
                error = relative_error(program(*inputs), model(*inputs))
                eager, ours = median_times([model, program], inputs, options.rounds)
            is_right &= error <= TOLERANCE
            print(
                f"{name:<13} {threads:>7} {eager * 1e3:>9.1f} {ours * 1e3:>10.1f} "
                f"{eager / ours:>14.2f} {error:>8.0e} {first_call:>10.1f}",
                flush=True,
            )
    if not is_right:
        print(f"An error is above {TOLERANCE}.", file=sys.stderr)
    return 0 if is_right else 1


if __name__ == "__main__":
    sys.exit(main())
