"""Runs PyTorch's OpInfo samples through Etymon, and writes the table of operators."""

import argparse
import collections
import gc
import json
import multiprocessing
import os
import sys
import warnings
from multiprocessing.connection import wait
from pathlib import Path
from typing import NamedTuple

import torch

import table
from samples import CORE_OPS, DTYPES, OPS, make_samples
from verdicts import Verdict, judge


class Result(NamedTuple):
    op: str
    dtype: str
    sample: int
    # Whether it is non-empty, in dtypes that TOSA has.
    counts: bool
    verdict: Verdict

    def describe(self):
        return f"{self.op}, {self.dtype}, sample {self.sample}: {self.verdict.detail}"


def run(choices, limit=None, seed=0):
    """Judges the samples of each pair of an operator and a dtype."""
    with warnings.catch_warnings(action="ignore"):
        samples = {
            (name, str(dtype).removeprefix("torch."), number): sample
            for name, dtype in choices
            for number, sample in make_samples(name, dtype, limit, seed).items()
        }
        verdicts = judge(samples)
    return [Result(*key, sample.counts, verdicts[key]) for key, sample in samples.items()]


def sweep(names, dtypes, limit, seed, jobs):
    """Yields the results of each operator from a process of its own, so that a crash is one."""

    def work(name, pipe):
        pipe.send(run([(name, dtype) for dtype in dtypes], limit, seed))

    # The children inherit what the first capture imports. Their collectors would copy all of it.
    run([("abs", torch.float32)])
    gc.freeze()
    context, running, pending = multiprocessing.get_context("fork"), {}, names[::-1]
    while pending or running:
        while pending and len(running) < jobs:
            name, (reader, writer) = pending.pop(), context.Pipe(duplex=False)
            running[reader] = name, context.Process(target=work, args=(name, writer), daemon=True)
            running[reader][1].start()
            writer.close()
        for reader in wait(list(running)):
            name, child = running.pop(reader)
            try:
                yield reader.recv()
            except EOFError:
                yield [Result(name, "any dtype", 0, True, Verdict("crash", {}, "the process died"))]
            child.join()


def main():
    parser = argparse.ArgumentParser(prog="./dev opinfo", description=__doc__)
    parser.add_argument("ops", nargs="*", metavar="OP", help="names of OpInfos (default: all)")
    parser.add_argument("--core", action="store_true", help="those that the table is made from")
    parser.add_argument("--dtype", action="append", choices=[str(d)[6:] for d in DTYPES])
    parser.add_argument("--limit", type=int, help="samples to draw for each operator and dtype")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--log", type=Path, default=os.devnull, help="gets a JSON line a sample")
    options = parser.parse_args()
    if unknown := set(options.ops) - OPS.keys():
        parser.error(f"no such OpInfo: {', '.join(sorted(unknown))}")
    names = options.ops or list(CORE_OPS if options.core else OPS)
    dtypes = [getattr(torch, name) for name in options.dtype] if options.dtype else DTYPES

    torch.set_num_threads(1)
    results, failures = [], 0
    with options.log.open("w") as log:
        for found in sweep(names, dtypes, options.limit, options.seed, options.jobs):
            results += found
            print(*map(json.dumps, found), sep="\n", file=log, flush=True)
            for result in found:
                if result.verdict.kind in ("wrong", "crash"):
                    failures += 1
                    print(f"{result.verdict.kind}: {result.describe()}", flush=True)
    print(dict(collections.Counter(result.verdict.kind for result in results)))
    if not (options.ops or options.dtype or options.limit):
        table.write([result for result in results if result.op in CORE_OPS])
    return min(failures, 1)


if __name__ == "__main__":
    sys.exit(main())
