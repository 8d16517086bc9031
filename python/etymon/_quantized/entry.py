"""``etymon.compare``, which imports torch only when it is called."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from etymon import _api
from etymon._comparison.result import Comparison
from etymon._deployment import Deployment
from etymon._errors import EtymonError
from etymon._program import Program

if TYPE_CHECKING:
    import torch


def compare(
    model: torch.nn.Module | torch.export.ExportedProgram | str | os.PathLike[str],
    quantized: torch.nn.Module | torch.export.ExportedProgram | str | os.PathLike[str],
    samples: Any,
    *,
    program: Program | Deployment | str | os.PathLike[str] | None = None,
) -> Comparison:
    """Measures the error of a PT2E-quantized model against the float model, layer by layer.

    Each model is a module, an exported program or the path of a ``.pt2`` file. ``samples`` is an
    iterable of argument tuples, which is read once, or one array whose first axis counts the
    samples. ``program`` is an integer program or a deployment of ``quantized``, or its file,
    to check as well.
    """
    if not isinstance(program, Program | Deployment | str | os.PathLike | None):
        raise EtymonError(
            f"program must be a Program, a Deployment or a path, not {type(program).__name__}"
        )
    _api._import_frontend()
    from etymon._quantized.session import run_comparison

    return run_comparison(model, quantized, samples, program)
