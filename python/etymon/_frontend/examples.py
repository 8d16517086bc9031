"""The example inputs that fix a program's shapes."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch._subclasses.fake_tensor import FakeTensor
from torch.export import ExportedProgram
from torch.export.graph_signature import ConstantArgument, InputKind
from torch.utils import _pytree

from etymon import _tensors
from etymon._calling import Arguments
from etymon._errors import EtymonError


def arrange_examples(
    model: torch.nn.Module | ExportedProgram,
    args: Sequence[Any] | None,
    kwargs: Mapping[str, Any] | None,
) -> Arguments:
    """When a program is exported again, its graph takes the entries of a dict by position."""
    given = tuple(args or ()), dict(kwargs or {})
    if isinstance(model, ExportedProgram):
        structure = model.call_spec.in_spec
        # Export refuses another structure, and says how it differs.
        with contextlib.suppress(ValueError):
            given = structure.unflatten(structure.flatten_up_to(given))
    return given


def list_examples(program: ExportedProgram, given: Arguments) -> list[Any] | None:
    """Returns the leaves of ``given``, or without any those that ``program`` was exported with."""
    if not any(given):
        given = program.example_inputs or given
    try:
        return list(program.call_spec.in_spec.flatten_up_to(given)) if any(given) else None
    except ValueError as error:
        raise EtymonError(f"the example inputs do not nest like the export's: {error}") from error


def copy_examples(examples: Arguments) -> Arguments:
    """Export takes two inputs with the same tensor as their example for one input."""
    numbers = _pytree.tree_map_only(torch.SymInt, int, examples)
    copies: Arguments = _pytree.tree_map_only(torch.Tensor, _copy, numbers)
    return copies


def get_own_examples(program: ExportedProgram) -> Arguments:
    """Returns what stood for the inputs when ``program`` was traced. The tensors are fake."""
    examples: Arguments = program.call_spec.in_spec.unflatten(list(list_inputs(program).values()))
    return examples


def is_dynamic(program: ExportedProgram) -> bool:
    values = list_inputs(program).values()
    return any(_varies(x) for value in values for x in getattr(value, "shape", [value]))


def has_symbols(program: ExportedProgram) -> bool:
    """A size that was exported as automatic stays a symbol, even if it can have only one value."""
    values = list_inputs(program).values()
    sizes = (x for value in values for x in getattr(value, "shape", [value]))
    return any(isinstance(size, torch.SymInt) for size in sizes)


def list_inputs(program: ExportedProgram) -> dict[str, Any]:
    nodes = program.graph.find_nodes(op="placeholder")
    return {
        node.name: spec.arg.value if isinstance(spec.arg, ConstantArgument) else node.meta["val"]
        for node, spec in zip(nodes, program.graph_signature.input_specs, strict=True)
        if spec.kind == InputKind.USER_INPUT
    }


def _varies(value: object) -> bool:
    is_symbol = isinstance(value, torch.SymInt | torch.SymFloat | torch.SymBool)
    return is_symbol and bool(value.node.expr.free_symbols)  # type: ignore[attr-defined]


def _copy(tensor: torch.Tensor) -> torch.Tensor:
    """Keeps the strides and the offset, which a model can see. Export reads no values."""
    if tensor.layout != torch.strided or tensor.is_nested or tensor.is_quantized:
        return tensor.detach().clone()
    if _tensors.takes_over_dispatch(tensor) and not isinstance(tensor, FakeTensor):
        kind = type(tensor).__name__
        raise EtymonError(f"an example input must be a plain dense tensor, but is a {kind}")
    shape, strides = list(map(int, tensor.shape)), list(map(int, tensor.stride()))
    offset = int(tensor.storage_offset())
    size = offset + _tensors.measure_span(shape, strides)
    # A view may reach past the tensor, which is refused with its line if the storage has room.
    with contextlib.suppress(RuntimeError):
        size = max(size, int(tensor.untyped_storage().nbytes()) // tensor.element_size())
    storage = torch.empty(size, dtype=tensor.dtype, device=tensor.device)
    return storage.as_strided(shape, strides, offset).detach()
