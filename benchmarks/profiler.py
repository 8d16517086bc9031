"""Measures how much of a call the profiler accounts for, and what it and a scope cost."""

import argparse
import contextlib
import os
import statistics
import tempfile
import time
import timeit
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch.profiler import ProfilerActivity, record_function

import etymon
import workloads
from etymon import profiler
from etymon._profile import measure

MODELS = ["resnet18", "mobilenet_v2", "bert"]
SCOPES = 2000


def time_call(program: etymon.Program, inputs: Sequence[Any]) -> float:
    """The calling thread does all the profiler's work, and never sleeps during a call."""
    start = time.thread_time()
    program(*inputs)
    return time.thread_time() - start


def compare_calls(program: etymon.Program, inputs: Sequence[Any], rounds: int, folder: Path) -> str:
    """Sets each profiled call between two plain ones, so that load falls on both alike."""
    sessions = {
        "tree": profiler.start(folder / "p"),
        "trace": profiler.start(folder / "p", "trace"),
    }
    profiler.deactivate()
    profiles = []
    costs: dict[str, list[float]] = {name: [] for name in sessions}
    for _ in range(rounds):
        profiles.append(measure(program, tuple(inputs), {}, calls=1))
        for name, session in sessions.items():
            before = time_call(program, inputs)
            profiler.activate(session)
            profiled = time_call(program, inputs)
            profiler.deactivate(session)
            costs[name].append(2 * profiled / (before + time_call(program, inputs)) - 1)
    profiler.finalize()
    tree, trace = map(statistics.median, costs.values())
    # Load slows the kernels, and would flatter their share.
    fastest = sorted(profiles, key=lambda profile: profile.total)[: max(1, rounds // 8)]
    call = statistics.median(each.total + each.overhead for each in fastest)
    modules = statistics.median(
        each.by_module()[""] / (each.total + each.overhead) for each in fastest
    )
    python = statistics.median(each.overhead / (each.total + each.overhead) for each in fastest)
    unattributed = statistics.median(each.unattributed / each.total for each in fastest)
    return (
        f"{call * 1e3:>8.1f} {modules:>10.1%} {python:>7.1%} {unattributed:>13.1%} "
        f"{tree:>+10.1%} {trace:>+11.1%}"
    )


def time_scope(statement: str) -> float:
    names = {"profiler": profiler, "record_function": record_function}
    timer = timeit.Timer(f"with {statement}: pass", timer=time.thread_time, globals=names)
    return timer.timeit(SCOPES) / SCOPES


def compare_scopes(statement: str, is_on: bool, folder: Path) -> str:
    ours, torchs = [], []
    for _ in range(7):
        if is_on:
            profiler.start(folder / "scopes")
        ours.append(time_scope(f"profiler.{statement}"))
        profiler.finalize()
        with contextlib.ExitStack() as stack:
            if is_on:
                stack.enter_context(torch.profiler.profile(activities=[ProfilerActivity.CPU]))
            torchs.append(time_scope("record_function('step')"))
    return f"{min(ours) * 1e9:>9.0f} {min(torchs) * 1e9:>19.0f} {min(torchs) / min(ours):>6.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="*", choices=workloads.BUILDERS, default=MODELS)
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--rounds", type=int, default=40)
    options = parser.parse_args()
    # torch's profiler would log each start and stop.
    os.environ.setdefault("KINETO_LOG_LEVEL", "6")

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print(f"{'with':<28} profiling  etymon ns  record_function ns  ratio")
        for statement in (
            "scope('step')",
            "scope('step', {'bytes': 8})",
            "cpu_timed_scope('step')",
        ):
            for state in ("off", "on"):
                row = compare_scopes(statement, state == "on", folder)
                print(f"{statement:<28} {state:>9}  {row}", flush=True)

        print(f"\n{'model':<13} threads  call ms  by module  Python  unattributed", end="")
        print("  tree cost  trace cost")
        for model_name in options.models:
            model, inputs = workloads.build(model_name)
            program = etymon.capture(model, inputs)
            for threads in options.threads:
                etymon.set_num_threads(threads)
                row = compare_calls(program, inputs, options.rounds, folder)
                print(f"{model_name:<13} {threads:>7} {row}", flush=True)


if __name__ == "__main__":
    main()
