"""Times stock passes with and without tracking, interleaved, on generated graphs."""

import argparse
import subprocess
from typing import NamedTuple

CLEAN = "canonicalize,cse"
LOWER = (
    f"{CLEAN},tosa-layerwise-constant-fold,tosa-reduce-transposes,tosa-to-linalg,"
    "tosa-to-arith,canonicalize"
)
CASES = {
    "graph, cleaned": ("graph", CLEAN),
    "graph, lowered": ("graph", LOWER),
    "chain of clamps": ("clamps", CLEAN),
    "chain of x + 0": ("sums", CLEAN),
}
SIZES = (10_000, 100_000)


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def run_once(shape: str, pipeline: str, ops: int, track: bool) -> Cost:
    command = ["etymon-time-passes", f"--shape={shape}", f"--ops={ops}", f"--pipeline={pipeline}"]
    seconds, kilobytes = subprocess.check_output([*command, f"--track={track}"]).split()
    return Cost(float(seconds), int(kilobytes) / 1024)


def measure(shape: str, pipeline: str, ops: int, rounds: int) -> tuple[Cost, Cost]:
    """Returns the cost of the stock passes, and what tracking adds.

    The work is the same in each round and other load can only add to it, so the least counts.
    """
    pairs = [
        (run_once(shape, pipeline, ops, False), run_once(shape, pipeline, ops, True))
        for _ in range(rounds)
    ]
    stock, tracked = (Cost(*map(min, zip(*runs, strict=True))) for runs in zip(*pairs, strict=True))
    return stock, Cost(tracked.seconds - stock.seconds, tracked.megabytes - stock.megabytes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()

    print("                                       tracking adds")
    print("case                 ops  stock ms    time   ns an op   bytes an op")
    for name, (shape, pipeline) in CASES.items():
        for ops in SIZES:
            stock, added = measure(shape, pipeline, ops, options.rounds)
            print(
                f"{name:<16} {ops:>7} {stock.seconds * 1e3:>9.1f} "
                f"{added.seconds / stock.seconds:>7.0%} {added.seconds / ops * 1e9:>10.0f} "
                f"{added.megabytes * 2**20 / ops:>13.0f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
