"""``etymon profile``: which layer and which line take the time."""

from __future__ import annotations

import argparse
import json
import os
from collections.abc import Callable
from pathlib import Path

import etymon
from etymon import Deployment, Estimate, EtymonError, _core, profiler
from etymon._cli import deployments, inputs, models
from etymon._figures import DEFAULT_THRESHOLD
from etymon._paths import encode_path
from etymon._profile import Profile, measure

_MOST_CALLS = 100_000


def add_command(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    summary = "time a model's kernels, or estimate its cycles on an NPU, by module and by line"
    parser = commands.add_parser("profile", help=summary, description=summary)
    models.add_arguments(parser)
    models.add_entry(parser)
    deployments.add_files(parser)
    deployments.add_measures(parser)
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
    deployment = deployments.open_named(options)
    is_estimate = deployments.wants_estimate(options)
    if is_estimate and options.etdump is not None:
        raise EtymonError("give either --npu, for estimates, or --etdump, for times")
    if (deployment or is_estimate) and (options.input or options.output):
        raise EtymonError("--input and --output are for one program that runs on this machine")

    notes = list(deployment.notes) if deployment else []
    result: Profile | Estimate
    if is_estimate:
        subject = deployment or models.open_with_examples(options, options.entry)[0]
        result = deployments.estimate(subject, options)
        notes += result.notes
    else:
        result = _time_deployment(deployment, options, notes) if deployment else _time(options)

    if not options.json:
        print(result._render(options.threshold))
        deployments.show_notes(notes)
    elif is_estimate or options.etdump is not None:
        print(json.dumps(result._describe() | {"notes": notes}, indent=2))
    else:
        described = result._describe() | {"threads": etymon.get_num_threads()}
        print(json.dumps(described | ({"notes": notes} if deployment else {}), indent=2))


def _time_deployment(
    deployment: Deployment, options: argparse.Namespace, notes: list[str]
) -> Profile:
    if options.etdump is not None:
        return deployment.read_etdump(options.etdump, clock=options.clock)
    notes += ["these are this machine's times; --npu gives an NPU's", *deployment._list_omissions()]
    return deployments.time_partitions(deployment, options.calls)


def _time(options: argparse.Namespace) -> Profile:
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
    return profile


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
