"""Model scripts, which a command is given as ``FILE.py:FUNCTION``."""

from __future__ import annotations

import importlib.util
import os
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager, suppress
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from typing import Any, NamedTuple

from etymon import EtymonError

_MODULE_NAME = "__etymon_model__"


class Script(NamedTuple):
    path: Path
    function: str


def find_script(model: str) -> Script | None:
    """Returns None if ``model`` names a saved program, whose path may hold ``.py:`` too."""
    file, _, function = model.rpartition(":")
    if model.lower().endswith((".py", ".py:")):
        example = f"{model.removesuffix(':')}:build"
        raise EtymonError(f"name the function that builds the model, as in '{example}'")
    if file.lower().endswith(".py") and not os.path.exists(model):
        return Script(Path(file), function)
    return None


def call_script(script: Script) -> Any:
    """Runs the file, and returns what its function does."""
    path, name = script
    file = path.absolute()
    if not os.path.isfile(file):
        raise EtymonError(f"cannot load '{path}': no such file")
    _add_neighbours(file)
    loader = SourceFileLoader(_name_module(file), str(file))
    spec = importlib.util.spec_from_file_location(loader.name, file, loader=loader)
    assert spec is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    # The script may change the folder, in which the command's other paths start.
    with chdir(os.curdir):
        with _as_script(file):
            # Cached bytecode would miss an edit in the same second that keeps the file's size.
            exec(loader.source_to_code(file.read_bytes(), str(file)), vars(module))
        function = getattr(module, name, None)
        if not callable(function):
            raise EtymonError(f"'{path}' has no function '{name}'")
        with _as_script(file):
            return function()


def run_script(script: Script) -> tuple[Any, ...]:
    """Returns the model and its example inputs."""
    (path, name), built = script, call_script(script)
    if not isinstance(built, tuple) or len(built) not in (2, 3):
        found = f"{len(built)} values" if isinstance(built, tuple) else type(built).__name__
        raise EtymonError(f"{path}:{name} must return (module, args), not {found}")
    parts = (("args", "tuple", tuple | list), ("kwargs", "dict", Mapping))
    for value, (part, noun, kind) in zip(built[1:], parts, strict=False):
        if value is not None and not isinstance(value, kind):
            found = type(value).__name__
            raise EtymonError(f"{path}:{name} must return its {part} as a {noun}, not {found}")
    return built


class _ShadowedModule:
    """Finds the installed module that has the script's name, as ``queue`` has of ``queue.py``."""

    def __init__(self, spec: ModuleSpec) -> None:
        self._spec = spec

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return self._spec if name == self._spec.name else None


def _add_neighbours(file: Path) -> None:
    """Lets the script import the files beside it, as under ``python FILE.py``."""
    folders = (file.parent.resolve(), file.resolve().parent)
    others = [folder for folder in sys.path if Path(folder).resolve() not in folders]
    shadowed = PathFinder.find_spec(file.stem, others) if file.stem.isidentifier() else None
    if shadowed and shadowed.origin and file.stem not in sys.modules:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _ShadowedModule(shadowed))
    sys.path[:0] = dict.fromkeys([str(file.parent), str(file.resolve().parent)])


def _name_module(file: Path) -> str:
    """The name that the script's classes show: its own, unless that means another module."""
    if file.stem.isidentifier() and file.stem != "__main__":
        with suppress(ValueError):  # A module of that name is loaded, and has no spec.
            found = importlib.util.find_spec(file.stem)
            if not found or found.origin == str(file):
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
