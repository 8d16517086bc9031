"""Times ``etymon.compare`` on ResNet-18 beside plain PyTorch, and measures its memory."""

import argparse
import copy
import gc
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import torch
import torchvision
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e

import etymon
import quantizers
from ablation import ablate
from resident import read_megabytes
from weights import calibrate

_T = TypeVar("_T")


def stream(count: int, size: int) -> Iterator[tuple[torch.Tensor]]:
    generator = torch.Generator().manual_seed(1)
    return ((torch.randn(1, 3, size, size, generator=generator),) for _ in range(count))


def measure(work: Callable[[], _T]) -> tuple[_T, float, float]:
    """Returns the result, the processor's seconds, and the peak of the memory in MB."""
    gc.collect()
    Path("/proc/self/clear_refs").write_text("5")  # This forgets the peak so far.
    start = time.process_time()
    result = work()
    return result, time.process_time() - start, read_megabytes("VmHWM")


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=224, help="the side of an image")
    parser.add_argument("--samples", type=int, default=100, help="for the table of layers")
    parser.add_argument("--many", type=int, default=1000, help="for the second figure of memory")
    parser.add_argument("--ranked", type=int, default=32, choices=range(1, 33), metavar="1..32")
    options = parser.parse_args()
    size = options.size

    torch.set_num_threads(1)
    torch.manual_seed(0)
    model = calibrate(torchvision.models.resnet18(), torch.empty(1, 3, size, size))
    observed = quantizers.calibrate(model, list(stream(8, size)))
    unfolded = convert_pt2e(copy.deepcopy(observed), fold_quantize=False)
    quantized = convert_pt2e(observed)

    def run_both() -> None:
        for args in stream(options.samples, size):
            model(*args)
            quantized(*args)

    def compare(count: int) -> etymon.Comparison:
        return etymon.compare(model, quantized, stream(count, size))

    _, plain, _ = measure(run_both)
    _, ours, few = measure(lambda: compare(options.samples).sqnr)
    print(
        f"layers, {options.samples} samples: {ours:.1f} s, and {plain:.1f} s to run both models: "
        f"{ours / plain:.2f} times as long (goal: at most 3)"
    )
    _, _, many = measure(lambda: compare(options.many).sqnr)
    print(
        f"peak memory: {few:.0f} MB at {options.samples} samples, {many:.0f} MB at {options.many}: "
        f"{many / few:.2f} times as much (goal: flat)"
    )
    comparison = compare(options.ranked)
    causes, ours, _ = measure(lambda: comparison.worst(5))
    rows, plain, _ = measure(lambda: ablate(unfolded, list(stream(options.ranked, size))))
    print(
        f"worst 5, {options.ranked} samples: {ours:.1f} s, and {plain:.1f} s for plain ablation: "
        f"{plain / ours:.1f} times as fast (goal: at least 2)"
    )
    for cause, (sqnr, part, node) in zip(causes, rows, strict=False):
        print(f"  {cause.sqnr:5.1f} dB {cause.part:11} {cause.origin.node:20}", end="")
        print(f"ablation: {sqnr:5.1f} dB {part:11} {node}")


if __name__ == "__main__":
    main()
