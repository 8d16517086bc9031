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


def copy_examples(examples: Arguments) -> Arguments:
    """Export takes two inputs with the same tensor as their example for one input."""
    numbers = _pytree.tree_map_only(torch.SymInt, int, examples)
    copies: Arguments = _pytree.tree_map_only(torch.Tensor, _copy, numbers)
    return copies


def get_own_examples(program: ExportedProgram) -> Arguments:
    """Returns what stood for the inputs when ``program`` was traced. The tensors are fake."""
    examples: Arguments = program.call_spec.in_spec.unflatten(list(_list_inputs(program).values()))
    return examples


def check_static(program: ExportedProgram) -> None:
    dynamic = []
    for name, value in _list_inputs(program).items():
        if isinstance(value, torch.Tensor):
            dims = [dim for dim, size in enumerate(value.shape) if _varies(size)]
            dynamic += [f"dimension {dim} of input '{name}'" for dim in dims]
        elif _varies(value):
            dynamic.append(f"the value of input '{name}'")
    if dynamic:
        raise EtymonError(
            f"the export leaves {', '.join(dynamic)} dynamic, and Etymon compiles static shapes "
            "only. Export without dynamic shapes, or give example inputs to fix them: "
            "etymon.capture(torch.export.load(FILE), args), or for a command a FILE.py:FUNCTION "
            "that returns (torch.export.load(FILE), args)"
        )


def has_symbols(program: ExportedProgram) -> bool:
    """A size that was exported as automatic stays a symbol, even if it can have only one value."""
    values = _list_inputs(program).values()
    sizes = (x for value in values for x in getattr(value, "shape", [value]))
    return any(isinstance(size, torch.SymInt) for size in sizes)


def _list_inputs(program: ExportedProgram) -> dict[str, Any]:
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
