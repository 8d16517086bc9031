"""Which inputs' strides a model's results depend on.

A program sees only the elements of its inputs. A model can also see where they lie:

- through ``as_strided`` and the like;
- by asking, as with ``x.stride()`` or ``x.is_contiguous()``;
- by writing to what ``reshape`` or ``contiguous`` returned, which is a view on some strides and a
  copy on others.

The signature holds the example's strides for such an input, and a call with others is refused.
"""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor
from torch.export import ExportedProgram
from torch.fx import Node
from torch.fx.experimental.proxy_tensor import get_proxy_mode, get_proxy_slot
from torch.fx.node import map_arg

from etymon._calling import Tree
from etymon._frontend.aliases import Aliases, addresses_storage, get_op_name
from etymon._frontend.frames import TORCH_ROOT, Call
from etymon._frontend.graph import bind_arguments

aten = torch.ops.aten
# Keys of a node's `meta`, for what the model did with its value that leaves no node.
_READ_STRIDES, _READ_OFFSET = "etymon.read_strides", "etymon.read_offset"
_TESTED, _PASSED_ON = "etymon.tested_strides", "etymon.passed_on"
_QUESTIONS: dict[object, str] = {
    Tensor.stride: _READ_STRIDES,
    Tensor.dim_order: _READ_STRIDES,
    Tensor.storage_offset: _READ_OFFSET,
    Tensor.is_contiguous: _TESTED,
}
_RESHAPES = ("reshape", "reshape_as", "flatten", "ravel")
# The strides of their results follow from the shapes alone.
_LAY_OUT_ANEW = (
    *("contiguous", "embedding", "layer_norm", "softmax", "log_softmax"),
    *("addmm", "bmm", "linear", "matmul", "mm", "new_empty", "new_full", "new_ones", "new_zeros"),
)


def watch(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Makes a call of the model's under export, and notes what it learns of strides."""
    result = function(*args, **kwargs)
    if function in _QUESTIONS and _is_asked_by_model():
        _mark(args[0], _QUESTIONS[function])
    elif _sets_format(function, kwargs) and result is args[0]:
        _mark(result, _PASSED_ON)
    return result


def _contradict(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """As ``watch``, but shows what the model does on other strides.

    ``is_contiguous`` gives the other answer, and ``contiguous`` a node although it does nothing.
    """
    if _sets_format(function, kwargs):
        function = aten.contiguous.default if function is Tensor.contiguous else function
        return function(aten.alias.default(args[0]), *args[1:], **kwargs)
    result = watch(function, args, kwargs)
    return not result if function is Tensor.is_contiguous and _is_asked_by_model() else result


def find_layouts(
    exported: ExportedProgram, trace_again: Callable[[Call], ExportedProgram]
) -> dict[str, Tree]:
    """Gives the fields of the signature for each input whose layout matters, by its name.

    ``trace_again`` exports the model with a stand-in for ``watch``. That is slow, so it is done
    only where the first graph leaves a doubt.
    """
    graph = _Dependence(exported)
    strides, offsets = graph.find_needs()
    tested = graph.follow(graph.list_marked(_TESTED))
    doubtful = graph.follow(graph.list_doubtful())
    if tested or doubtful:
        try:
            other = _Dependence(trace_again(_contradict))
        except Exception:
            # Such as an assertion that an input is contiguous.
            strides |= tested | doubtful
        else:
            if other.describe() == graph.describe():
                strides, offsets = other.find_needs()
            else:
                strides |= tested | doubtful
    layouts: dict[str, Tree] = {}
    for name, example in graph.inputs.items():
        if name in strides | offsets:
            layouts[name] = {"strides": example.stride()}
        if name in offsets:
            layouts[name]["offset"] = example.storage_offset()
    return layouts


class _Dependence(Aliases):
    def __init__(self, exported: ExportedProgram) -> None:
        super().__init__(exported.graph_module)
        self._positions = {node: position for position, node in enumerate(self.nodes)}
        self._placeholders = set(exported.graph.find_nodes(op="placeholder"))
        names = exported.graph_signature.user_inputs
        self.inputs: dict[str, Tensor] = {
            node.name: node.meta["val"]
            for node in self._placeholders
            if node.name in names and isinstance(node.meta.get("val"), Tensor)
        }
        # What the model makes with `torch.tensor`.
        self._literals = {
            name: exported.constants[key]
            for name, key in exported.graph_signature.inputs_to_lifted_tensor_constants.items()
            if "lifted_tensor" in key
        }
        self._writes_by_owner: dict[Node, list[tuple[Node, Node]]] = defaultdict(list)
        for write, target in self.writes:
            self._writes_by_owner[self.find_owner(target)].append((write, target))

    def list_marked(self, key: str) -> list[Node]:
        return [node for node in self.nodes if key in node.meta]

    def find_needs(self) -> tuple[set[str], set[str]]:
        """Returns the inputs whose strides matter, and those whose offsets do."""
        strided, placed = self.list_marked(_READ_STRIDES), self.list_marked(_READ_OFFSET)
        for node in self.nodes:
            if addresses_storage(node):
                strided.append(node.all_input_nodes[0])
                if bind_arguments(node).get("storage_offset") is not None:
                    placed.append(node.all_input_nodes[0])
            elif self._may_copy(node) and self._shows_a_copy(node):
                strided.append(self.parents[node])
        return self.follow(strided), self._name_inputs(map(self._find_storage, placed))

    def list_doubtful(self) -> list[Node]:
        """The operands of a ``contiguous`` that left no node, where that node would count.

        Export does not tell its result from its operand. It hides a copy from later writes, and
        frees the ops after it from the strides of the inputs.
        """
        has_needs = any(self.find_needs())
        return [
            node for node in self.list_marked(_PASSED_ON) if has_needs or self._list_writes(node)
        ]

    def follow(self, nodes: Iterable[Node]) -> set[str]:
        """Returns the inputs whose strides may decide those of ``nodes``."""
        pending = list(nodes)
        seen = set(pending)
        for node in pending:
            if not _lays_out_anew(node):
                sources = {self.parents[node]} if node in self.parents else node.all_input_nodes
                pending += set(sources) - seen
                seen.update(sources)
        return self._name_inputs(seen)

    def describe(self) -> list[object]:
        """What the graph computes, without the ops that only change strides."""
        numbers: dict[Node, int] = {}
        calls: list[object] = []
        for node in self.nodes:
            name = get_op_name(node)
            if name in ("alias", "contiguous"):
                numbers[node] = numbers[node.all_input_nodes[0]]
                continue
            numbers[node] = len(calls)
            # The nodes of blocks are here, and their wrappers are not.
            operands = map_arg((node.args, node.kwargs), lambda each: f"%{numbers.get(each)}")
            target = "view" if name in ("view", "reshape") else node.target
            literal = self._literals.get(node.name)
            calls.append((target, repr((operands, None if literal is None else literal.tolist()))))
        return calls

    def _name_inputs(self, nodes: Iterable[Node]) -> set[str]:
        return {node.name for node in self._placeholders.intersection(nodes)} & self.inputs.keys()

    def _find_storage(self, node: Node) -> Node:
        """``slice_scatter`` and the like copy the storage of their operand, with its offset."""
        while get_op_name(node := self.find_owner(node)).endswith("_scatter"):
            node = node.all_input_nodes[0]
        return node

    def _may_copy(self, node: Node) -> bool:
        name = get_op_name(node)
        if node not in self.parents:
            return False
        if name in _RESHAPES:
            return str(node.meta["val"].shape) != str(self.parents[node].meta["val"].shape)
        return name == "contiguous" or (name == "to" and bool(node.kwargs.get("memory_format")))

    def _list_writes(self, node: Node) -> list[tuple[Node, Node]]:
        """The writes after ``node`` to any tensor that shares memory with it."""
        writes = self._writes_by_owner[self.find_owner(node)]
        return [each for each in writes if self._positions[each[0]] > self._positions[node]]

    def _shows_a_copy(self, result: Node) -> bool:
        """Whether one of ``result`` and its operand is written to, and then the other is read."""
        writes, owner = self._list_writes(result), self.find_owner(result)
        if not writes:
            return False
        # The last use of each side, by whether it is the result's. The caller keeps an input.
        last_uses = {True: -1, False: len(self.nodes) if owner in self._placeholders else -1}
        for node in self.nodes:
            if self.find_owner(node) is owner:
                side = result in self.climb(node)
                uses = (self._positions.get(user, -1) for user in node.users)
                last_uses[side] = max([last_uses[side], *uses])
        return any(
            last_uses[result not in self.climb(target)] >= self._positions[write]
            for write, target in writes
        )


def _lays_out_anew(node: Node) -> bool:
    has_format = node.kwargs.get("memory_format") not in (None, torch.preserve_format)
    return get_op_name(node) in _LAY_OUT_ANEW or (get_op_name(node) == "clone" and has_format)


def _sets_format(function: object, kwargs: dict[str, Any]) -> bool:
    return function is Tensor.contiguous or (function is Tensor.to and "memory_format" in kwargs)


def _is_asked_by_model() -> bool:
    """PyTorch's own code asks only to choose among ways to the same result."""
    frame = sys._getframe()
    dispatch = ("__torch_function__", "handle_torch_function", "dim_order")
    while frame.f_back and (frame.f_globals is globals() or frame.f_code.co_name in dispatch):
        frame = frame.f_back
    return not frame.f_code.co_filename.startswith(TORCH_ROOT)


def _mark(tensor: Tensor, key: str) -> None:
    mode = get_proxy_mode()
    if mode and (slot := get_proxy_slot(tensor, mode.tracer, None)):
        slot.proxy.node.meta[key] = True
