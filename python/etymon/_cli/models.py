"""The MODEL argument that every command takes."""

from __future__ import annotations

import argparse
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

import etymon
from etymon import EtymonError, Program, _core
from etymon._calling import Arguments
from etymon._cli.scripts import find_script, run_script
from etymon._display import escape_controls
from etymon._paths import encode_optional_path, encode_path


def add_arguments(parser: argparse.ArgumentParser, debug_json_flag: str = "--debug-json") -> None:
    parser.add_argument(
        "model",
        metavar="MODEL",
        help="a .mlir, .mlirbc, .tosa or .pt2 file, or FILE.py:FUNCTION, where the function "
        "returns (module, args) or (module, args, kwargs)",
    )
    parser.add_argument(
        debug_json_flag,
        dest="model_debug_json",
        metavar="FILE",
        help="read the origins of a .tosa file from ExecuTorch's debug.json",
    )
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")


def add_origins(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--origins", metavar="FILE", help="the .origins.mlir file that short locations refer to"
    )


def add_entry(parser: argparse.ArgumentParser) -> None:
    """For the commands that run a program. The others look at all of its functions."""
    parser.add_argument(
        "--entry",
        metavar="NAME",
        help="the function of a TOSA file to run, if it is not main or the only public one; "
        "or the method of a .pte",
    )


@contextmanager
def progress(activity: str) -> Iterator[None]:
    """Shows ``activity`` on a terminal while the block runs."""
    is_shown = sys.stderr.isatty()
    if is_shown:
        print(f"{activity}...", end="", file=sys.stderr, flush=True)
    try:
        yield
    finally:
        if is_shown:
            print("\r\033[K", end="", file=sys.stderr, flush=True)


def warn(message: str) -> None:
    print(f"etymon: warning: {escape_controls(message)}", file=sys.stderr)


@contextmanager
def relay_warnings() -> Iterator[None]:
    """Prints the warnings of the block in the command's manner."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield
    for each in caught:
        warn(str(each.message))


def open_model(options: argparse.Namespace) -> Program:
    return open_with_examples(options)[0]


def is_mlir(options: argparse.Namespace) -> bool:
    """Whether MODEL is to be read as MLIR. Other tools give theirs any suffix."""
    return find_script(options.model) is None and not options.model.lower().endswith(
        (".pt2", ".tosa")
    )


def open_any_mlir(options: argparse.Namespace) -> Program:
    """Lists the ops of every dialect, unless the file is a program of TOSA."""
    events, origins = map(encode_optional_path, (options.model_debug_json, options.origins))
    with progress("Loading"):
        core = _core.load(encode_path(options.model), False, events, "", origins, True)
    for message in core.warnings():
        warn(message)
    return Program(core)


def open_with_examples(
    options: argparse.Namespace, entry: str | None = None
) -> tuple[Program, Arguments | None]:
    """Also returns the arguments that a script gives its model."""
    model, debug_json = options.model, options.model_debug_json
    script = find_script(model)
    # What a model prints must not end up in the command's own output.
    with redirect_stdout(sys.stderr):
        if script is None:
            return _load(model, debug_json, entry), None
        if debug_json is not None:
            raise EtymonError("a debug.json goes with a .tosa file only")
        if entry is not None:
            raise EtymonError("--entry goes with a file of TOSA only")
        with progress("Building the model"):
            built = run_script(script)
        with progress("Capturing"):
            return etymon.capture(*built), _get_examples(*built[1:])


def _get_examples(args: Any, kwargs: Any = None) -> Arguments | None:
    """An exported program needs none."""
    return (tuple(args or ()), dict(kwargs or {})) if args or kwargs else None


def _load(path: str, debug_json: str | None, entry: str | None) -> Program:
    if path.lower().endswith(".pte"):
        raise EtymonError(f"'{path}' is a whole deployment, and this command takes one program")
    with progress("Loading"), warnings.catch_warnings():
        # These are the program's own, which are printed below in the command's manner.
        warnings.filterwarnings("ignore", module=__name__)
        program: Program = etymon.load(path, debug_json=debug_json, entry=entry)
    for message in program._core.warnings():
        warn(message)
    return program
