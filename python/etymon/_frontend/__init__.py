"""From PyTorch to the aten dialect: export, decompose, and walk the FX graph."""

from __future__ import annotations

import contextlib
import importlib
import inspect
import re
import traceback
import zipfile
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch.export import ExportedProgram
from torch.utils._python_dispatch import is_traceable_wrapper_subclass

from etymon import _core, _tensors
from etymon._calling import Arguments, Tree
from etymon._errors import EtymonError
from etymon._frontend.blocks import interpret_blocks
from etymon._frontend.decompose import decompose
from etymon._frontend.examples import (
    arrange_examples,
    check_static,
    copy_examples,
    get_own_examples,
    has_symbols,
)
from etymon._frontend.frames import TORCH_ROOT, Call, record_frames
from etymon._frontend.graph import GraphWriter
from etymon._frontend.quantized import find_observers, freeze_observers
from etymon._frontend.strides import find_layouts, watch
from etymon._frontend.threads import tracing_alone
from etymon._frontend.views import mend, needs_mending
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
    if _tensors.is_transforming():
        raise EtymonError("cannot capture a model inside a torch.func transform or another trace")
    try:
        with tracing_alone(model):
            exported, layouts = _export(model, args, kwargs)
            decomposed = decompose(exported)
    except EtymonError:
        raise
    except Exception as error:
        raise EtymonError(_describe_failure(error)) from error
    if isinstance(model, ExportedProgram):
        return decomposed, GraphWriter(decomposed, model, [], layouts)
    return decomposed, GraphWriter(decomposed, exported, _get_positional_names(model), layouts)


def load(path: Path, debug: bool) -> Program:
    return capture(read_archive(path), None, None, debug)


def read_archive(path: Path) -> ExportedProgram:
    # This defines the operators of quantized graphs, so that they load without torchao.
    importlib.import_module("torch.ao.quantization.fx._decomposed")
    try:
        with path.open("rb") as file:
            if not zipfile.is_zipfile(file):
                raise ValueError("it is not a whole .pt2 archive")
            with zipfile.ZipFile(file) as archive:
                if any(name.endswith("/data.pkl") for name in archive.namelist()):
                    raise ValueError("it was not written by torch.export.save")
            file.seek(0)
            with tracing_alone():
                return torch.export.load(file)
    except Exception as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise EtymonError(f"cannot load '{path}': {reason}") from error


def _export(
    model: torch.nn.Module | ExportedProgram,
    args: Sequence[Any] | None,
    kwargs: Mapping[str, Any] | None,
) -> tuple[ExportedProgram, dict[str, Tree]]:
    """Returns a graph that is fit to decompose, and the layouts that it needs of its inputs."""
    _check_weights(model)
    examples = arrange_examples(model, args, kwargs)
    if isinstance(model, ExportedProgram) and args is None and kwargs is None:
        check_static(model)
        exported = model
        # Mending must not change the caller's program.
        if has_symbols(model) or needs_mending(model.graph_module) or find_observers(model):
            exported = _trace(model, get_own_examples(model), watch)
    else:
        exported = _trace(model, examples, watch)
    _check_results(exported)
    layouts = find_layouts(exported, partial(_trace, model, examples))
    if needs_mending(exported.graph_module):
        with exported.graph_module._set_replace_hook(exported.graph_signature.get_replace_hook()):
            mend(exported.graph_module)
    freeze_observers(exported)
    return exported, layouts


def _check_weights(model: torch.nn.Module | ExportedProgram) -> None:
    """Export would fail on a weight without memory, and not say on which."""
    for name, weight in (*model.named_parameters(), *model.named_buffers()):
        is_plain = type(weight) in (torch.Tensor, torch.nn.Parameter) and not weight.is_nested
        if is_plain and weight.is_cpu and weight.layout == torch.strided:
            _tensors.check_memory(weight, f"'{name}'")


def _check_results(exported: ExportedProgram) -> None:
    """Decomposition would return the tensors inside a subclass in its place."""
    for node in exported.graph.output_node().all_input_nodes:
        if is_traceable_wrapper_subclass(value := node.meta.get("val")):
            raise EtymonError(
                f"the model returns a {_name(value)}, and programs give plain tensors"
            )


def _trace(
    model: torch.nn.Module | ExportedProgram, examples: Arguments, call: Call
) -> ExportedProgram:
    examples = copy_examples(examples)
    if isinstance(model, torch.nn.Module):
        with record_frames(model, call), interpret_blocks(model):
            return torch.export.export(model, *examples, strict=False)
    # Exporting again fixes dynamic shapes and checks the examples. Nodes keep their frames.
    with interpret_blocks(model.graph_module):
        return torch.export.export(model.module(), *examples, strict=False)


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


def _name(value: object) -> str:
    return type(value).__name__
