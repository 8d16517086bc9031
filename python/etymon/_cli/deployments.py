"""A ``.pte`` file as the MODEL of a command, and the flags that measure one."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterable

import etymon
from etymon import Deployment, Estimate, EtymonError, Profile, Program
from etymon._cli import inputs, models
from etymon._deployment.timings import join_profiles
from etymon._display import escape_controls
from etymon._profile import measure


def add_files(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--artifacts", metavar="DIR", help="for a .pte: the Arm backend's intermediate files")
    add("--etrecord", metavar="FILE", help="for a .pte: the ETRecord of its export")


def add_measures(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--npu",
        nargs="?",
        const="",
        metavar="CONFIG",
        help="give Vela's estimates for this NPU, such as ethos-u55-128, or for that of the .pte",
    )
    add(
        "--vela-option",
        action="append",
        default=[],
        metavar="FLAG",
        help="pass this on to Vela, as in --vela-option=--optimise=Size; may be repeated",
    )
    add(
        "--vela-output",
        metavar="DIR",
        help="read the estimates of your own run of Vela, made with --enable-debug-db",
    )
    add("--etdump", metavar="FILE", help="for a .pte: read the times that the runtime took")
    add(
        "--clock",
        type=float,
        default=1e9,
        metavar="HZ",
        help="the ticks of the ETDump in a second (default: nanoseconds)",
    )


def is_deployment(model: str) -> bool:
    return model.lower().endswith(".pte")


def open_named(options: argparse.Namespace) -> Deployment | None:
    """Returns None if MODEL is no ``.pte`` file."""
    if not is_deployment(options.model):
        for flag in ("artifacts", "etrecord", "etdump"):
            if getattr(options, flag, None) is not None:
                raise EtymonError(f"--{flag} goes with a .pte file only")
        return None
    if options.model_debug_json is not None:
        raise EtymonError("a .pte takes no --debug-json: give its folder as --artifacts")
    return load(options.model, options.artifacts, options.etrecord, options.entry)


def load(path: str, artifacts: str | None, etrecord: str | None, entry: str | None) -> Deployment:
    with models.progress("Loading"), models.relay_warnings():
        deployment: Deployment = etymon.load(
            path, artifacts=artifacts, etrecord=etrecord, entry=entry
        )
    return deployment


def show_notes(notes: Iterable[str]) -> None:
    sys.stdout.flush()
    for note in notes:
        print(f"etymon: note: {escape_controls(note)}", file=sys.stderr)


def wants_estimate(options: argparse.Namespace) -> bool:
    return options.npu is not None or options.vela_output is not None or bool(options.vela_option)


def estimate(subject: Program | Deployment, options: argparse.Namespace) -> Estimate:
    with models.progress("Estimating"), models.relay_warnings():
        return subject.estimate(
            options.npu or None, vela_options=options.vela_option, vela_output=options.vela_output
        )


def time_partitions(deployment: Deployment, calls: int | None = None) -> Profile:
    """Runs each partition on this machine, on invented inputs."""
    profiles = []
    otherwise = "; --etdump FILE reads the times that the runtime took"
    for _, partition in deployment._list_tosa("a profile", otherwise):
        with models.progress(f"Timing partition {partition.number}"):
            program = partition.program
            assert program is not None
            profiles.append((partition, measure(program, *inputs.invent(program), calls)))
    return join_profiles(profiles)
