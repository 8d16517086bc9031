"""Shows how attention, sorts and accumulating scatters grow at ten times the size, beside eager."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F

import engines
import etymon
from models import median_times
from workloads import Inputs

ROUNDS = 3


class Call(torch.nn.Module):
    def __init__(self, function: Callable[..., Inputs]) -> None:
        super().__init__()
        self.function = function

    def forward(self, *inputs: torch.Tensor) -> Inputs:
        return self.function(*inputs)


def attend(length: int) -> tuple[Call, Inputs]:
    model = Call(lambda q, k, v: (F.scaled_dot_product_attention(q, k, v, is_causal=True),))
    return model, tuple(torch.randn(3, 1, 8, length, 64))


def sort(count: int) -> tuple[Call, Inputs]:
    return Call(lambda x: tuple(x.sort())), (torch.randn(count),)


def scatter_add(count: int) -> tuple[Call, Inputs]:
    inputs = torch.randn(count), torch.randint(count, (count,)), torch.randn(count)
    return Call(lambda x, at, y: (x.scatter_add(0, at, y),)), inputs


def index_add(count: int) -> tuple[Call, Inputs]:
    inputs = torch.randn(count, 16), torch.randint(count, (count,)), torch.randn(count, 16)
    return Call(lambda x, at, y: (x.index_add(0, at, y),)), inputs


def measure_memory(model: Call, inputs: Inputs) -> float:
    """Returns the peak MB of a process that only runs the program, less its imports."""
    with tempfile.TemporaryDirectory() as folder:
        etymon.capture(model, inputs).save(Path(folder, "model.mlirbc"))
        np.savez(Path(folder, "inputs.npz"), *(each.numpy() for each in inputs))
        command = [sys.executable, str(Path(__file__).with_name("resident.py")), folder, "1"]
        imports, peak, _ = map(float, subprocess.check_output(command).split())
    return peak - imports


def main() -> None:
    titles = ["size", "eager ms", "x10 ms", "growth", "Etymon ms", "x10 ms", "growth"]
    print(f"{'one thread':<12}" + "".join(f"{title:>11}" for title in titles))
    for make, size in [(attend, 512), (sort, 10_000), (scatter_add, 10_000), (index_add, 2_000)]:
        times = []
        for model, inputs in (make(size), make(10 * size)):
            runners = {
                name: engines.ENGINES[name](model, inputs)(1) for name in ("eager", "Etymon")
            }
            times.append(median_times(runners, ROUNDS).values())
        cells = (
            f"{a * 1e3:>11.3f}{b * 1e3:>11.3f}{b / a:>11.1f}" for a, b in zip(*times, strict=True)
        )
        print(f"{make.__name__:<12}{size:>11}{''.join(cells)}", flush=True)
    for length in (512, 2560, 5120):
        print(f"attention over {length} positions: {measure_memory(*attend(length)):.0f} MB")


if __name__ == "__main__":
    main()
