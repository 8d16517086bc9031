"""From PyTorch to the aten dialect: export, decompose, and walk the FX graph."""

from __future__ import annotations

import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch.export import ExportedProgram

from etymon import _core
from etymon._errors import EtymonError
from etymon._frontend.frames import record_frames
from etymon._frontend.graph import GraphWriter
from etymon._program import Program


def capture(
    model: torch.nn.Module | ExportedProgram,
    args: Sequence[Any] | None,
    kwargs: Mapping[str, Any] | None,
    debug: bool,
) -> Program:
    if not isinstance(model, torch.nn.Module | ExportedProgram):
        raise EtymonError(f"expected an nn.Module or an ExportedProgram, not {_name(model)}")
    if args is not None and not isinstance(args, tuple | list):
        raise EtymonError(f"args must be a tuple of example inputs, not {_name(args)}")
    if isinstance(model, torch.nn.Module) and args is None and kwargs is None:
        raise EtymonError("capturing an nn.Module needs example inputs")
    try:
        exported = _export(model, args, kwargs)
        decomposed = exported.run_decompositions()
    except EtymonError:
        raise
    except Exception as error:
        raise EtymonError(f"torch.export failed: {_name(error)}: {error}") from error
    writer = GraphWriter(decomposed, exported)
    core = _core.parse(writer.write(), writer.weights, debug)
    return Program(core, decomposed.call_spec.out_spec.unflatten)


def load(path: Path, debug: bool) -> Program:
    try:
        with path.open("rb") as file:
            if not zipfile.is_zipfile(file):
                raise ValueError("it is not a whole .pt2 archive")
            file.seek(0)
            exported = torch.export.load(file)
    except Exception as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise EtymonError(f"cannot load '{path}': {reason}") from error
    return capture(exported, None, None, debug)


def _export(
    model: torch.nn.Module | ExportedProgram,
    args: Sequence[Any] | None,
    kwargs: Mapping[str, Any] | None,
) -> ExportedProgram:
    if isinstance(model, torch.nn.Module):
        with record_frames(model):
            return torch.export.export(model, tuple(args or ()), dict(kwargs or {}), strict=False)
    if args is None and kwargs is None:
        if not _has_dynamic_inputs(model):
            return model
        if model.example_inputs is None:
            raise EtymonError("the program has dynamic shapes; give example inputs to fix them")
        args, kwargs = model.example_inputs
    # Exporting again fixes dynamic shapes and checks the examples. Nodes keep their frames.
    return torch.export.export(model.module(), tuple(args or ()), dict(kwargs or {}), strict=False)


def _has_dynamic_inputs(program: ExportedProgram) -> bool:
    for node in program.graph.find_nodes(op="placeholder"):
        value = node.meta.get("val")
        sizes = value.shape if isinstance(value, torch.Tensor) else [value]
        if any(isinstance(size, torch.SymInt) for size in sizes):
            return True
    return False


def _name(value: object) -> str:
    return type(value).__name__
