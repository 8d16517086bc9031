"""From PyTorch to the aten dialect: export, decompose, and walk the FX graph."""

from __future__ import annotations

import contextlib
import copy
import importlib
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
    copy_examples,
    get_own_examples,
    has_symbols,
    is_dynamic,
    list_examples,
)
from etymon._frontend.frames import TORCH_ROOT, Call, record_frames
from etymon._frontend.graph import GraphWriter
from etymon._frontend.literals import has_inner_literals, lift_literals
from etymon._frontend.quantized import find_observers, freeze_observers
from etymon._frontend.state import has_loose_state, keep_buffers, register_state
from etymon._frontend.strides import find_layouts, watch
from etymon._frontend.symbols import Symbols
from etymon._frontend.threads import tracing_alone
from etymon._frontend.views import mend, needs_mending
from etymon._program import Program
from etymon._signatures import read_signature


def capture(
    model: torch.nn.Module | ExportedProgram,
    args: Sequence[Any] | None,
    kwargs: Mapping[str, Any] | None,
    debug: bool,
    dynamic_shapes: Any = None,
) -> Program:
    decomposed, writer = export(model, args, kwargs, dynamic_shapes)
    core = _core.parse(writer.write(), writer.weights, debug)
    return Program(core, decomposed.call_spec.out_spec.unflatten)


def export(
    model: torch.nn.Module | ExportedProgram,
    args: Sequence[Any] | None,
    kwargs: Mapping[str, Any] | None,
    dynamic_shapes: Any = None,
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
    if isinstance(model, ExportedProgram) and dynamic_shapes is not None:
        raise EtymonError("dynamic_shapes is for an nn.Module; an exported program has its own")
    if _tensors.is_transforming():
        raise EtymonError("cannot capture a model inside a torch.func transform or another trace")
    examples = arrange_examples(model, args, kwargs)
    try:
        with tracing_alone(model):
            is_copied = isinstance(model, ExportedProgram) and _needs_copy(model)
            lacks_examples = args is None and kwargs is None
            exported, layouts = _export(model, examples, lacks_examples, dynamic_shapes)
            decomposed = decompose(exported)
    except EtymonError:
        raise
    except Exception as error:
        raise EtymonError(_describe_failure(error)) from error
    given = exported if isinstance(model, torch.nn.Module) else model
    source = exported if is_copied else given
    symbols = Symbols(decomposed, list_examples(source, examples) if is_dynamic(source) else None)
    symbols.add_guards(given)
    positional = _get_positional_names(model) if isinstance(model, torch.nn.Module) else []
    return decomposed, GraphWriter(decomposed, source, positional, layouts, symbols=symbols)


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
    examples: Arguments,
    lacks_examples: bool,
    dynamic_shapes: Any,
) -> tuple[ExportedProgram, dict[str, Tree]]:
    """Returns a graph that is fit to decompose, and the layouts that it needs of its inputs."""
    _check_weights(model)
    trace = partial(_trace, model, examples, dynamic_shapes)
    # Mending must not change the caller's program.
    if not isinstance(model, ExportedProgram):
        exported = trace(watch)
    elif _needs_copy(model):
        exported = _copy(model)
    elif not lacks_examples:
        exported = trace(watch)
    elif has_symbols(model) or needs_mending(model.graph_module) or find_observers(model):
        exported = _trace(model, get_own_examples(model), None, watch)
    else:
        exported = model
    if has_inner_literals(exported):
        lift_literals(exported)
    if has_loose_state(exported):
        register_state(exported)
    _check_results(exported)
    layouts = find_layouts(exported, trace)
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
    model: torch.nn.Module | ExportedProgram, examples: Arguments, dynamic_shapes: Any, call: Call
) -> ExportedProgram:
    examples = copy_examples(examples)
    if isinstance(model, torch.nn.Module):
        with record_frames(model, call), interpret_blocks(model), keep_buffers(model):
            return torch.export.export(
                model, *examples, dynamic_shapes=dynamic_shapes, strict=False
            )
    # Exporting again checks the examples. Nodes keep their frames.
    with interpret_blocks(model.graph_module):
        return torch.export.export(model.module(), *examples, strict=False)


def _needs_copy(program: ExportedProgram) -> bool:
    """Exporting it again would fix its sizes, or fail."""
    return is_dynamic(program) or has_loose_state(program) or has_inner_literals(program)


def _copy(program: ExportedProgram) -> ExportedProgram:
    """Copies the graph and its signature, and shares the tensors."""
    module, signature = copy.deepcopy((program.graph_module, program.graph_signature))
    for original, node in zip(program.graph.nodes, module.graph.nodes, strict=True):
        node.name = original.name  # Copying renames a node such as `input`.
    module.recompile()
    copied: ExportedProgram = program._update(module, signature, constants=dict(program.constants))
    return copied


def _get_positional_names(model: torch.nn.Module) -> list[str]:
    parameters = read_signature(model.forward).parameters.values()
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
