"""From PyTorch to the aten dialect: export, decompose, and walk the FX graph."""

from __future__ import annotations

import contextlib
import inspect
import re
import traceback
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch.export import ExportedProgram
from torch.utils import _pytree

from etymon import _core
from etymon._errors import EtymonError
from etymon._frontend.blocks import interpret_blocks
from etymon._frontend.decompose import decompose
from etymon._frontend.frames import TORCH_ROOT, record_frames
from etymon._frontend.graph import GraphWriter
from etymon._program import Program


def capture(
    model: torch.nn.Module | ExportedProgram,
    args: Sequence[Any] | None,
    kwargs: Mapping[str, Any] | None,
    debug: bool,
) -> Program:
    decomposed, writer = export(model, args, kwargs)
    core = _core.parse(writer.write(), writer.weights, debug)
    return Program(core, decomposed.call_spec.out_spec.unflatten)


def export(
    model: torch.nn.Module | ExportedProgram,
    args: Sequence[Any] | None,
    kwargs: Mapping[str, Any] | None,
) -> tuple[ExportedProgram, GraphWriter]:
    """Returns the model in Core ATen, and a writer for it."""
    if not isinstance(model, torch.nn.Module | ExportedProgram):
        raise EtymonError(f"expected an nn.Module or an ExportedProgram, not {_name(model)}")
    if args is not None and not isinstance(args, tuple | list):
        raise EtymonError(f"args must be a tuple of example inputs, not {_name(args)}")
    if kwargs is not None and not isinstance(kwargs, Mapping):
        raise EtymonError(f"kwargs must be a dict of example inputs, not {_name(kwargs)}")
    if isinstance(model, torch.nn.Module) and args is None and kwargs is None:
        raise EtymonError("capturing an nn.Module needs example inputs")
    try:
        exported = _export(model, args, kwargs)
        decomposed = decompose(exported)
    except EtymonError:
        raise
    except Exception as error:
        raise EtymonError(_describe_failure(error)) from error
    if isinstance(model, ExportedProgram):
        return decomposed, GraphWriter(decomposed, model, positional=[])
    return decomposed, GraphWriter(decomposed, exported, _get_positional_names(model))


def load(path: Path, debug: bool) -> Program:
    return capture(read_archive(path), None, None, debug)


def read_archive(path: Path) -> ExportedProgram:
    try:
        with path.open("rb") as file:
            if not zipfile.is_zipfile(file):
                raise ValueError("it is not a whole .pt2 archive")
            with zipfile.ZipFile(file) as archive:
                if any(name.endswith("/data.pkl") for name in archive.namelist()):
                    raise ValueError("it was not written by torch.export.save")
            file.seek(0)
            return torch.export.load(file)
    except Exception as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise EtymonError(f"cannot load '{path}': {reason}") from error


def _export(
    model: torch.nn.Module | ExportedProgram,
    args: Sequence[Any] | None,
    kwargs: Mapping[str, Any] | None,
) -> ExportedProgram:
    if isinstance(model, torch.nn.Module):
        with record_frames(model), interpret_blocks(model):
            return _trace(model, args, kwargs)
    if args is None and kwargs is None:
        if not _has_dynamic_inputs(model):
            return model
        if model.example_inputs is None:
            raise EtymonError("the program has dynamic shapes; give example inputs to fix them")
        args, kwargs = model.example_inputs
    # Exporting again fixes dynamic shapes and checks the examples. Nodes keep their frames.
    with interpret_blocks(model.graph_module):
        return _trace(model.module(), *arrange_examples(model, args, kwargs))


def arrange_examples(
    model: torch.nn.Module | ExportedProgram,
    args: Sequence[Any] | None,
    kwargs: Mapping[str, Any] | None,
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """When a program is exported again, its graph takes the entries of a dict by position."""
    given = tuple(args or ()), dict(kwargs or {})
    if isinstance(model, ExportedProgram):
        structure = model.call_spec.in_spec
        # Export refuses another structure, and says how it differs.
        with contextlib.suppress(ValueError):
            given = structure.unflatten(structure.flatten_up_to(given))
    return given


def _trace(
    model: torch.nn.Module, args: Sequence[Any] | None, kwargs: Mapping[str, Any] | None
) -> ExportedProgram:
    # Export takes two inputs with the same tensor as their example for one input.
    given = (tuple(args or ()), dict(kwargs or {}))
    examples = _pytree.tree_map_only(torch.Tensor, _copy_example, given)
    return torch.export.export(model, *examples, strict=False)


def _copy_example(tensor: torch.Tensor) -> torch.Tensor:
    """Keeps the strides and the offset, which ``as_strided`` sees. Export reads no values."""
    if type(tensor) is not torch.Tensor or tensor.layout != torch.strided or tensor.is_nested:
        return tensor.detach().clone()
    if tensor.is_quantized or (tensor.is_contiguous() and not tensor.storage_offset()):
        return tensor.detach().clone()
    storage = tensor.new_empty(tensor.untyped_storage().nbytes() // tensor.element_size())
    return storage.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset()).detach()


def _get_positional_names(model: torch.nn.Module) -> list[str]:
    parameters = inspect.signature(model.forward).parameters.values()
    return [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]


def _describe_failure(error: Exception) -> str:
    """Names the model's line, and leaves torch's pages of advice to the chained exception."""
    libraries = (TORCH_ROOT, str(Path(__file__).parent), contextlib.__file__, "<")
    places = [
        f"{frame.filename}:{frame.lineno}: "
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith(libraries)
    ]
    reason = re.split(r"(?<![:\s])\n\n", str(error).strip())[0]
    return f"{places[-1] if places else ''}torch.export failed: {_name(error)}: {reason}"


def _has_dynamic_inputs(program: ExportedProgram) -> bool:
    for node in program.graph.find_nodes(op="placeholder"):
        value = node.meta.get("val")
        sizes = value.shape if isinstance(value, torch.Tensor) else [value]
        if any(isinstance(size, torch.SymInt) for size in sizes):
            return True
    return False


def _name(value: object) -> str:
    return type(value).__name__
