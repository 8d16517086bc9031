"""Counts the code objects that Etymon and depyf decompile rightly, on the same sets."""

import argparse
import importlib.metadata
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from types import CodeType
from typing import Any

import interpreters
import support

from etymon._decompiler import decompile

Tool = Callable[[CodeType], CodeType | None]


def ours(code: CodeType) -> CodeType | None:
    return decompile(code).code


def theirs(code: CodeType) -> CodeType | None:
    from depyf.decompiler import Decompiler

    try:
        made: CodeType = Decompiler.decompile_and_compile_like(code, code)
    except Exception:
        return None
    return made


def judge(case: Any, expected: object, count: int, tool: Tool) -> Counter[str]:
    """Swaps in all code objects of a case and, if that changes the outcome, each by itself."""
    import dynamo_runs

    refused = set()

    def is_alike(chosen: set[int]) -> bool:
        def replace(number: int, code: CodeType) -> CodeType | None:
            made = tool(code) if number in chosen else code
            refused.update([number] if made is None else [])
            return made

        return bool(dynamo_runs.run(case, replace)[0] == expected)

    numbers = set(range(count))
    wrong = set() if is_alike(numbers) else {number for number in numbers if not is_alike({number})}
    return Counter(right=len(numbers - wrong - refused), refused=len(refused), wrong=len(wrong))


def dynamo() -> bool:
    import dynamo_runs

    tools = {"etymon": ours, f"depyf {importlib.metadata.version('depyf')}": theirs}
    print(f"torch {importlib.metadata.version('torch')}, Python {sys.version.split()[0]}")
    print("set        tool          code objects  right  refused  wrong")
    totals: Counter[str] = Counter()
    for title, cases in (("functions", dynamo_runs.FUNCTIONS), ("models", dynamo_runs.MODELS)):
        counts = {name: Counter[str]() for name in tools}
        for case in cases.values():
            expected, codes = dynamo_runs.run(case)
            for name, tool in tools.items():
                counts[name] += judge(case, expected, len(codes), tool)
        for name, count in counts.items():
            print(
                f"{title:<10} {name:<13} {count.total():>12} {count['right']:>6} "
                f"{count['refused']:>8} {count['wrong']:>6}",
                flush=True,
            )
        totals += counts["etymon"]
    return not totals["wrong"] and totals["right"] >= 0.95 * totals.total()


def library(count: int, seed: int) -> bool:
    verified, seconds = 0, []
    for code in support.standard_library(count, seed):
        start = time.process_time()
        verified += decompile(code).verified
        seconds.append(time.process_time() - start)
    print(
        f"Python {sys.version.split()[0]}: {verified} of {count} functions verified, "
        f"in {1e3 * sum(seconds) / count:.1f} ms on average and {max(seconds):.2f} s at most",
        flush=True,
    )
    return verified >= 0.75 * count


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = ("library", "versions", "dynamo")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    is_good = "library" not in options.parts or library(options.count, options.seed)
    for version in interpreters.OTHERS if "versions" in options.parts else ():
        if python := interpreters.find(version):
            arguments = ["--parts=library", f"--count={options.count}", f"--seed={options.seed}"]
            is_good &= not subprocess.run([*python, "decompiler", *arguments]).returncode
        else:
            print(f"Python {version} is not installed")
    if "dynamo" in options.parts:
        is_good &= dynamo()
    return 0 if is_good else 1


if __name__ == "__main__":
    sys.exit(main())
