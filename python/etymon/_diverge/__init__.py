"""Finding the first op whose numbers go wrong. This file needs no torch."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from etymon import _api, _core
from etymon._errors import EtymonError
from etymon._paths import encode_path
from etymon._program import Divergence, Program

if TYPE_CHECKING:
    import torch


def diverge(
    model: torch.nn.Module | torch.export.ExportedProgram,
    args: Sequence[Any] | None = None,
    kwargs: Mapping[str, Any] | None = None,
    *,
    program: Program | str | os.PathLike[str] | None = None,
    passes: str | Sequence[str] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    plugins: Sequence[str | os.PathLike[str]] = (),
    calls: Iterable[Sequence[Any] | Mapping[str, Any]] | None = None,
    dynamic_shapes: Any = None,
) -> Divergence:
    """Judges each op of a program against the model's ATen node, and names the first wrong one.

    ``program`` is a program of this model, or its file; by default the model is captured.
    ``passes`` is a pipeline to run on it, and the first pass that makes it wrong is named too.
    It may use the passes of the ``mlir-opt`` pass plugins in ``plugins``. ``rtol`` and ``atol``
    replace the tolerances of all float types.

    ``calls`` is a sequence for a model with state: each call is a tuple of arguments or a dict of
    keywords, and a finding has its ``step``. The first call is the example, unless ``args`` or
    ``kwargs`` is one. ``dynamic_shapes`` is that of ``capture``.
    """
    _api._import_frontend()
    from etymon._diverge.calls import read_calls
    from etymon._diverge.reference import Reference
    from etymon._diverge.search import check_passes, check_program
    from etymon._diverge.tolerance import Tolerance

    # Export is slow, so what is known to fail is refused before it.
    tolerance = Tolerance(rtol, atol)
    if isinstance(passes, list | tuple) and all(isinstance(each, str) for each in passes):
        passes = ",".join(passes)
    if not isinstance(passes, str | None):
        raise EtymonError(f"passes must be a pipeline as text, not {type(passes).__name__}")
    if not isinstance(plugins, Iterable | os.PathLike):
        raise EtymonError(f"plugins must be a list of paths, not {type(plugins).__name__}")
    for plugin in [plugins] if isinstance(plugins, str | os.PathLike) else plugins:
        _core.load_pass_plugin(os.path.abspath(encode_path(plugin)))
    if isinstance(program, str | os.PathLike):
        if os.fspath(program).lower().endswith(".pte"):
            raise EtymonError("diverge takes one program; compare checks a whole .pte file")
        program = _api.load(program)
    if not isinstance(program, Program | None):
        raise EtymonError(f"program must be a Program or a path, not {type(program).__name__}")

    sequence = None if calls is None else read_calls(calls)
    if sequence and args is None and kwargs is None:
        args, kwargs = sequence[0]
    reference = Reference(model, args, kwargs, dynamic_shapes)
    if sequence:
        reference = reference.bind(*sequence[0], {})
    if program is None:
        program = reference.capture()
    if passes is None:
        return check_program(reference, program, tolerance, sequence)
    return check_passes(reference, program, tolerance, sequence, passes)
