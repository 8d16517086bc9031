"""Times stock passes with and without tracking, interleaved, on generated graphs."""

import argparse
import statistics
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
    """Returns the cost of the stock passes, and what tracking adds to the run next to it."""
    pairs = [
        (run_once(shape, pipeline, ops, False), run_once(shape, pipeline, ops, True))
        for _ in range(rounds)
    ]
    stock = Cost(*map(statistics.median, zip(*(plain for plain, _ in pairs), strict=True)))
    added = Cost(
        statistics.median(tracked.seconds - plain.seconds for plain, tracked in pairs),
        statistics.median(tracked.megabytes - plain.megabytes for plain, tracked in pairs),
    )
    return stock, added


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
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
