"""The package's functions."""

from __future__ import annotations

import operator
import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, overload

from etymon import _core
from etymon._deployment import Deployment
from etymon._deployment.files import open_deployment
from etymon._errors import EtymonError
from etymon._paths import encode_optional_path, encode_path
from etymon._program import Program

if TYPE_CHECKING:
    import torch


def capture(
    model: torch.nn.Module | torch.export.ExportedProgram,
    args: Sequence[Any] | None = None,
    kwargs: Mapping[str, Any] | None = None,
    *,
    debug: bool = False,
    dynamic_shapes: Any = None,
) -> Program:
    """Lowers a model to TOSA, for inputs with the shapes and dtypes of the examples.

    An exported program needs no examples. Its dynamic sizes stay dynamic, as do those of a module
    that ``dynamic_shapes`` names in the manner of ``torch.export``. The weights are copied. With
    ``debug``, no kernels are shared and gdb and perf see the Python lines in the machine code.
    """
    program: Program = _import_frontend().capture(model, args, kwargs, debug, dynamic_shapes)
    return program


@overload
def load(
    path: str | os.PathLike[str],
    *,
    debug_json: str | os.PathLike[str] | None = None,
    debug: bool = False,
    entry: str | None = None,
    origins: str | os.PathLike[str] | None = None,
) -> Program: ...
@overload
def load(
    path: str | os.PathLike[str],
    *,
    entry: str | None = None,
    artifacts: str | os.PathLike[str] | None = None,
    etrecord: str | os.PathLike[str] | None = None,
) -> Deployment: ...
def load(
    path: str | os.PathLike[str],
    *,
    debug_json: str | os.PathLike[str] | None = None,
    debug: bool = False,
    entry: str | None = None,
    origins: str | os.PathLike[str] | None = None,
    artifacts: str | os.PathLike[str] | None = None,
    etrecord: str | os.PathLike[str] | None = None,
) -> Any:
    """Reads a ``Program`` from a ``.mlir``, ``.mlirbc``, ``.tosa`` or ``.pt2`` file.

    A ``.pte`` file gives a ``Deployment``. ``artifacts`` is the folder of the Arm backend's
    intermediate files, ``etrecord`` is the export's ETRecord, and ``entry`` is its method. A type
    checker knows it for one if either of the first two is passed, even as ``None``.

    ``debug_json`` is ExecuTorch's file of origins for a ``.tosa``. ``entry`` is the function to
    run, if not ``main`` or the only public one. ``origins`` is the file that short locations
    refer to, if it is not beside this one. Only ``.pt2`` needs torch. Reading one can run code,
    so it must be trusted.
    """
    suffix, refusal = Path(path).suffix.lower(), f"cannot load '{os.fspath(path)}'"
    if entry is not None and not (isinstance(entry, str) and entry):
        raise EtymonError(f"the entry must be the name of a function, not {entry!r}")
    if suffix == ".pte":
        if debug_json is not None or origins is not None or debug:
            raise EtymonError(f"{refusal}: a .pte file takes only artifacts, etrecord and entry")
        opened = open_deployment(path, entry, artifacts, etrecord)
        for message in opened.warnings():
            warnings.warn(message, stacklevel=2)
        return Deployment(opened, etrecord is not None)
    if artifacts is not None or etrecord is not None:
        raise EtymonError(f"{refusal}: artifacts and an ETRecord go with a .pte file only")
    if suffix == ".pt2":
        if debug_json is not None or entry is not None:
            raise EtymonError(f"{refusal}: a .pt2 file takes neither a debug.json nor an entry")
        if origins is not None:
            raise EtymonError(f"{refusal}: a .pt2 file has no short locations")
        return _import_frontend().load(Path(path), debug)
    if suffix not in (".mlir", ".mlirbc", ".tosa"):
        raise EtymonError(f"{refusal}: expected a .mlir, .mlirbc, .tosa, .pt2 or .pte file")
    events, table = encode_optional_path(debug_json), encode_optional_path(origins)
    core = _core.load(encode_path(path), debug, events, entry or "", table, False)
    for message in core.warnings():
        warnings.warn(message, stacklevel=2)
    return Program(core)


def set_num_threads(n: int) -> None:
    """Sets how many threads run a program.

    The default is ``OMP_NUM_THREADS``, or else one for each processor that the process may use.
    """
    if not 1 <= operator.index(n) <= _core.MAX_THREADS:
        raise ValueError(f"the number of threads must be 1 to {_core.MAX_THREADS}, not {n}")
    _core.set_num_threads(n)


def get_num_threads() -> int:
    """Returns how many threads run a program."""
    return _core.get_num_threads()


def _import_frontend() -> ModuleType:
    try:
        from etymon import _frontend
    except ModuleNotFoundError as error:
        if error.name != "torch":
            raise
        raise EtymonError("capturing a model needs PyTorch: pip install torch") from error
    return _frontend
