"""The package's functions."""

from __future__ import annotations

import operator
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from etymon import _core
from etymon._errors import EtymonError
from etymon._program import Program, encode_path

if TYPE_CHECKING:
    import torch


def capture(
    model: torch.nn.Module | torch.export.ExportedProgram,
    args: Sequence[Any] | None = None,
    kwargs: Mapping[str, Any] | None = None,
    *,
    debug: bool = False,
) -> Program:
    """Lowers a model to TOSA, for inputs with the shapes and dtypes of the examples.

    An exported program needs no examples. The weights are copied. With ``debug``, no
    kernels are shared and gdb and perf see the Python lines in the machine code.
    """
    program: Program = _import_frontend().capture(model, args, kwargs, debug)
    return program


def load(path: str | os.PathLike[str], *, debug: bool = False) -> Program:
    """Reads a ``.mlir``, ``.mlirbc`` or ``.pt2`` file.

    Only ``.pt2`` needs torch. Reading one can run code, so it must be trusted.
    """
    suffix = Path(path).suffix.lower()
    if suffix in (".mlir", ".mlirbc"):
        return Program(_core.load(encode_path(path), debug))
    if suffix == ".pt2":
        program: Program = _import_frontend().load(Path(path), debug)
        return program
    raise EtymonError(f"cannot load '{os.fspath(path)}': expected a .mlir, .mlirbc or .pt2 file")


def set_num_threads(n: int) -> None:
    """Sets how many threads run a program. The default is one for each usable processor."""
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
