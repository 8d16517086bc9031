"""The tensors that a model changes from call to call."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import contextmanager

import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind, InputSpec
from torch.fx import Node

from etymon._frontend.aliases import Aliases

_HELD = (InputKind.BUFFER, InputKind.CONSTANT_TENSOR)


def has_loose_state(program: ExportedProgram) -> bool:
    """Whether the model writes to a tensor that export did not take for one buffer."""
    return bool(_group_loose(program))


def register_state(program: ExportedProgram) -> None:
    """Makes one buffer of each such tensor. Decomposition would fail on it, or drop the write.

    A cache of transformers is both a buffer and an attribute of an object that is no module.
    """
    specs = program.graph_signature.input_specs
    for (kept, spec), *others in _group_loose(program):
        if spec.kind != InputKind.BUFFER:
            spec.kind, spec.persistent = InputKind.BUFFER, False
        for node, other in others:
            node.replace_all_uses_with(kept)
            program.graph.erase_node(node)
            specs.remove(other)
            program.constants.pop(other.target, None)
    # The placeholders must stand in the order of their kinds.
    order = (InputKind.TOKEN, InputKind.PARAMETER, InputKind.BUFFER)
    pairs = list(zip(program.graph.find_nodes(op="placeholder"), specs, strict=True))
    pairs.sort(key=lambda pair: order.index(pair[1].kind) if pair[1].kind in order else len(order))
    specs[:] = [spec for _, spec in pairs]
    for node, _ in reversed(pairs):
        if (first := next(iter(program.graph.nodes))) is not node:
            first.prepend(node)
    program.graph_module.recompile()


@contextmanager
def keep_buffers(model: torch.nn.Module) -> Iterator[None]:
    """A trace that writes to a real tensor leaves its value, but gives it a history."""
    plain = [each for each in model.buffers() if not each.requires_grad]
    try:
        yield
    finally:
        for buffer in plain:
            if buffer.grad_fn is not None and not buffer._is_view():
                buffer.detach_()


def _group_loose(program: ExportedProgram) -> list[list[tuple[Node, InputSpec]]]:
    """Returns the placeholders of each such tensor, a buffer first."""
    graph = Aliases(program.graph_module)
    written = {graph.find_owner(target) for _, target in graph.writes}
    tensors = {**program.constants, **program.state_dict}
    groups: dict[Hashable, list[tuple[Node, InputSpec]]] = {}
    nodes = program.graph.find_nodes(op="placeholder")
    for node, spec in zip(nodes, program.graph_signature.input_specs, strict=True):
        tensor = tensors.get(spec.target)
        if spec.kind in _HELD and type(tensor) is torch.Tensor and tensor.layout == torch.strided:
            key = (tensor.data_ptr() or id(tensor), tensor.dtype, tensor.shape, tensor.stride())
            groups.setdefault(key, []).append((node, spec))
    return [
        sorted(group, key=lambda pair: _HELD.index(pair[1].kind))
        for group in groups.values()
        if any(node in written for node, _ in group)
        and [spec.kind for _, spec in group] != [InputKind.BUFFER]
    ]
