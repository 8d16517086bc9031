"""Dynamo's graph without its symbols: sizes and Python numbers become constants or tensors."""

from __future__ import annotations

import operator
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch.fx import Graph, GraphModule, Node

from etymon._dynamo.sizes import Sizes, get_symbol

_SYMBOLS = (torch.SymInt, torch.SymFloat, torch.SymBool)
_ARITHMETIC = (
    *(operator.add, operator.sub, operator.mul, operator.truediv),
    *(operator.iadd, operator.isub, operator.imul, operator.itruediv),
)
_KEPT_META = ("stack_trace", "nn_module_stack", "source_fn_stack")


class ScalarSplit:
    """Splits a graph into its work on numbers, which Python does at each call, and the rest.

    A number that is only an operand of float32 arithmetic reaches the rest as a tensor, so that
    a step count or a temperature compiles once. Any other is a constant of it. ``stacks``
    replaces the module stacks of some nodes. With ``keeps_sizes``, a size of an input is no
    number of that kind: the rest reads it from the tensor.
    """

    def __init__(self, module: GraphModule, stacks: Mapping[Node, Any], keeps_sizes: bool) -> None:
        self._module = module
        self._stacks = stacks
        given = module.graph.find_nodes(op="placeholder")
        places = Sizes(given).places if keeps_sizes else {}
        self._sizes: dict[Node, tuple[Node, int]] = {}
        for node in given:
            if place := places.get(get_symbol(node.meta.get("example_value")) or ""):
                self._sizes[node] = (given[place[0]], place[1])
        self._scalars: dict[Node, None] = {}
        for node in module.graph.nodes:
            if node not in self._sizes and self._is_scalar(node):
                self._scalars[node] = None
        self._operands: list[Node] = []
        self._constants: list[Node] = []
        self.inputs: list[Node] = []
        for node in module.graph.nodes:
            users = [user for user in node.users if user not in self._scalars]
            if node not in self._scalars:
                is_tensor = node.op == "placeholder" and node not in self._sizes
                if is_tensor and (users or not _is_wrapped_number(node)):
                    self.inputs.append(node)
            elif users and all(self._takes_as_tensor(user, node) for user in users):
                self._operands.append(node)
            elif users:
                self._constants.append(node)
        self.inputs += self._operands
        self._evaluate = self._make_prologue().forward

    def bind(self, args: Sequence[Any]) -> tuple[list[Any], list[Any]]:
        """Returns the values of ``inputs``, and the constants, for a call of Dynamo's graph."""
        inputs, operands, constants = self._evaluate(*args)
        tensors = [torch.tensor(float(x), dtype=torch.float32, device="cpu") for x in operands]
        return [*inputs, *tensors], constants

    def specialize(self, constants: Sequence[Any]) -> GraphModule:
        """Returns the work on tensors, as a function of ``inputs``."""
        graph = Graph()
        copies = {node: graph.placeholder(node.name) for node in self.inputs}
        for node, (tensor, dim) in self._sizes.items():
            copies[node] = graph.call_method("size", (copies[tensor], dim))
        for node, value in zip(self._constants, constants, strict=True):
            copies[node] = graph.call_function(_identity, (value,))
        for node in self._module.graph.nodes:
            if node.op != "placeholder" and node not in self._scalars:
                copy = copies[node] = graph.node_copy(node, copies.__getitem__)
                # The rest speaks of Dynamo's symbols, which a new trace must not meet.
                copy.meta = {key: node.meta[key] for key in _KEPT_META if key in node.meta}
                if stack := self._stacks.get(node):
                    copy.meta["nn_module_stack"] = stack
        return GraphModule(self._module, graph)

    def _is_scalar(self, node: Node) -> bool:
        if not isinstance(node.meta.get("example_value", node.meta.get("val")), _SYMBOLS):
            return False
        if node.op == "call_method" and node.target == "item":
            return _is_wrapped_number(node.all_input_nodes[0])
        return all(source in self._scalars for source in node.all_input_nodes)

    def _takes_as_tensor(self, user: Node, scalar: Node) -> bool:
        if user.target not in _ARITHMETIC or _get_dtype(user) != torch.float32:
            return False
        first, second = user.args
        if first is scalar:
            # In place, `scalar += tensor` would write to the operand.
            return user.target in _ARITHMETIC[:4] and _get_dtype(second) == torch.float32
        return _get_dtype(first) == torch.float32

    def _make_prologue(self) -> GraphModule:
        graph = Graph()
        copies: dict[Node, Node] = {}
        for node in self._module.graph.nodes:
            if node.op == "placeholder":
                copies[node] = graph.placeholder(node.name)
            elif node in self._scalars:
                copies[node] = graph.node_copy(node, copies.__getitem__)
        given = [node for node in self.inputs if node not in self._scalars]
        groups = (given, self._operands, self._constants)
        graph.output(tuple([copies[node] for node in group] for group in groups))
        return GraphModule({}, graph)


def _identity(value: Any) -> Any:
    return value


def _is_wrapped_number(node: Node) -> bool:
    """Dynamo passes a Python float that has changed between calls as a tensor."""
    return bool(getattr(node.meta.get("grapharg"), "pass_arg_as_tensor", False))


def _get_dtype(argument: object) -> torch.dtype | None:
    value = argument.meta.get("example_value") if isinstance(argument, Node) else None
    return value.dtype if isinstance(value, torch.Tensor) else None
