"""``etymon profile``: which layer and which line take the time."""

from __future__ import annotations

import argparse
import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import etymon
from etymon import EtymonError, _core, profiler
from etymon._cli import inputs, models
from etymon._cli.tables import DEFAULT_THRESHOLD, render_profile
from etymon._profile import Cost, Profile, measure
from etymon._program import encode_path

_MOST_CALLS = 100_000


def add_command(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    summary = "time a model's kernels, by module and by line"
    parser = commands.add_parser("profile", help=summary, description=summary)
    models.add_arguments(parser)
    models.add_entry(parser)
    parser.add_argument(
        "--input",
        action="append",
        metavar="FILE",
        help="a .npy file for each input tensor, in order; without any, a script's own examples "
        "are used, and a file gets random ones",
    )
    parser.add_argument(
        "--calls",
        type=_between(int, 1, _MOST_CALLS),
        metavar="N",
        help="time this many calls, and not as many as take half a second",
    )
    parser.add_argument(
        "--threads",
        type=_between(int, 1, _core.MAX_THREADS),
        metavar="N",
        help="run on this many threads",
    )
    parser.add_argument(
        "--threshold",
        type=_between(float, 0, 100),
        default=DEFAULT_THRESHOLD,
        metavar="PERCENT",
        help="leave out rows that take less of the call (default: %(default)g)",
    )
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="also write one call as .hatchet or .chrome_trace"
    )
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    # Capture is slow, so what is known to fail is refused before it.
    if options.output is not None:
        _check_output(options.output)
    if options.threads is not None:
        etymon.set_num_threads(options.threads)
    arrays = [inputs.read_array(file) for file in options.input or []]

    program, examples = models.open_with_examples(options, options.entry)
    with models.progress("Compiling"):
        program._core.compile()
    if arrays:
        examples = inputs.arrange(program, arrays)
    args, kwargs = examples or inputs.invent(program)
    with models.progress("Timing"):
        profile = measure(program, args, kwargs, options.calls)
    if options.output is not None:
        _record(options.output, lambda: program(*args, **kwargs))

    if options.json:
        print(json.dumps(_to_json(profile), indent=2))
    else:
        print(render_profile(profile, options.threshold))


def _between(kind: type[float], least: int, most: int) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not least <= kind(text) <= most:
            raise argparse.ArgumentTypeError(f"must be from {least} to {most}, not {text}")
        return kind(text)

    return number


def _check_output(file: str) -> None:
    if Path(file).suffix.lower() not in profiler._SUFFIXES.values():
        raise EtymonError(f"cannot write '{file}': expected a .hatchet or .chrome_trace file")
    profiler._check_output(file)


def _record(file: str, call: Callable[[], object]) -> None:
    is_trace = Path(file).suffix.lower() == profiler._SUFFIXES["trace"]
    session = _core.start_session(encode_path(os.path.realpath(file)), is_trace)
    try:
        call()
    finally:
        _core.finalize_session(session)


def _to_json(profile: Profile) -> dict[str, Any]:
    def describe(costs: Mapping[str, Cost]) -> dict[str, Any]:
        return {key: cost._asdict() for key, cost in costs.items()}

    return {
        "total": profile.total,
        "overhead": profile.overhead,
        "unattributed": profile.unattributed,
        "flops": profile.flops,
        "calls": profile.calls,
        "threads": etymon.get_num_threads(),
        "modules": describe(profile._by_module()),
        "lines": describe(profile._by_line()),
        "ops": describe(profile._group(lambda op: [str(op.index)])),
    }
