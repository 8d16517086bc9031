"""The MODEL argument that every command takes."""

from __future__ import annotations

import argparse
import importlib.util
import os
import sys
import traceback
import warnings
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import Any

import etymon
from etymon import EtymonError, Program
from etymon._calling import Arguments
from etymon._cli.render import escape_controls

_MODULE_NAME = "__etymon_model__"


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


def add_entry(parser: argparse.ArgumentParser) -> None:
    """For the commands that run a program. The others look at all of its functions."""
    parser.add_argument(
        "--entry",
        metavar="NAME",
        help="the function of a TOSA file to run, if it is not main or the only public one",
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


def open_model(options: argparse.Namespace) -> Program:
    return open_with_examples(options)[0]


def open_with_examples(
    options: argparse.Namespace, entry: str | None = None
) -> tuple[Program, Arguments | None]:
    """Also returns the arguments that a script gives its model."""
    model, debug_json = options.model, options.model_debug_json
    file, _, function = model.rpartition(":")
    if model.endswith(".py"):
        raise EtymonError(f"name the function that builds the model, as in '{model}:build'")
    # What a model prints must not end up in the command's own output.
    with redirect_stdout(sys.stderr):
        if not file.endswith(".py"):
            return _load(model, debug_json, entry), None
        if debug_json is not None:
            raise EtymonError("a debug.json goes with a .tosa file only")
        if entry is not None:
            raise EtymonError("--entry goes with a file of TOSA only")
        with progress("Building the model"):
            built = _run_script(Path(file), function)
        with progress("Capturing"):
            return etymon.capture(*built), _get_examples(*built[1:])


def _get_examples(args: Any, kwargs: Any = None) -> Arguments | None:
    """An exported program needs none."""
    return (tuple(args or ()), dict(kwargs or {})) if args or kwargs else None


def _load(path: str, debug_json: str | None, entry: str | None) -> Program:
    with progress("Loading"), warnings.catch_warnings():
        # These are the program's own, which are printed below in the command's manner.
        warnings.filterwarnings("ignore", module=__name__)
        program = etymon.load(path, debug_json=debug_json, entry=entry)
    for message in program._core.warnings():
        warn(message)
    return program


def _run_script(path: Path, name: str) -> tuple[Any, ...]:
    file = path.absolute()
    # The script finds its neighbours as it would under `python FILE.py`.
    sys.path.insert(0, str(file.parent))
    spec = importlib.util.spec_from_file_location(_name_module(file), file)
    if not os.path.isfile(file) or spec is None or spec.loader is None:
        raise EtymonError(f"cannot load '{path}': no such file")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    # The script may change the folder, in which the command's other paths start.
    with chdir(os.curdir):
        with _as_script(file):
            spec.loader.exec_module(module)
        function = getattr(module, name, None)
        if not callable(function):
            raise EtymonError(f"'{path}' has no function '{name}'")
        with _as_script(file):
            built = function()
    if not isinstance(built, tuple) or len(built) not in (2, 3):
        found = f"{len(built)} values" if isinstance(built, tuple) else type(built).__name__
        raise EtymonError(f"{path}:{name} must return (module, args), not {found}")
    parts = (("args", "tuple", tuple | list), ("kwargs", "dict", Mapping))
    for value, (part, noun, kind) in zip(built[1:], parts, strict=False):
        if value is not None and not isinstance(value, kind):
            found = type(value).__name__
            raise EtymonError(f"{path}:{name} must return its {part} as a {noun}, not {found}")
    return built


def _name_module(file: Path) -> str:
    """The name that the script's classes show: its own, unless that means another module."""
    if file.stem.isidentifier() and file.stem != "__main__":
        with suppress(ValueError):  # A module of that name is loaded, and has no spec.
            found = importlib.util.find_spec(file.stem)
            if found and found.origin == str(file):
                return file.stem
    return _MODULE_NAME


@contextmanager
def _as_script(file: Path) -> Iterator[None]:
    """Hides the command's arguments from the script, and turns its exceptions into errors."""
    arguments, sys.argv = sys.argv, [str(file)]
    try:
        yield
    except SyntaxError as error:
        place = f"{error.filename or file}:{error.lineno or 1}"
        raise EtymonError(f"{place}: {type(error).__name__}: {error.msg}") from error
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(file)]
        place = f"{file}:{lines[-1]}" if lines else str(file)
        raise EtymonError(f"{place}: {type(error).__name__}: {error}") from error
    finally:
        sys.argv = arguments
