"""The model's side of the comparison: its graph in Core ATen, with its inputs and weights."""

from __future__ import annotations

import operator
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind, OutputKind
from torch.fx import Node
from torch.utils import _pytree

from etymon import _core, _frontend, _tensors
from etymon._account import Account
from etymon._errors import EtymonError, UnsupportedOpError
from etymon._frontend.examples import arrange_examples
from etymon._frontend.meta import target_name
from etymon._origin import Origin
from etymon._program import Program

_RETURNED = (OutputKind.USER_OUTPUT, OutputKind.USER_INPUT_MUTATION)


class Reference:
    """One export of a model, against which any number of programs can be judged."""

    def __init__(
        self,
        model: torch.nn.Module | ExportedProgram,
        args: Sequence[Any] | None,
        kwargs: Mapping[str, Any] | None,
    ) -> None:
        self._exported, self._writer = _frontend.export(model, args, kwargs)
        if isinstance(model, ExportedProgram) and args is None and kwargs is None:
            if model.example_inputs is None:
                raise EtymonError("the exported program has no example inputs; give some")
            args, kwargs = model.example_inputs

        graph, signature = self._exported.graph, self._exported.graph_signature
        state = {**self._exported.constants, **self._exported.state_dict}
        given = iter(_pytree.tree_leaves(arrange_examples(model, args, kwargs)))
        # The value of each node that calls nothing.
        self.leaves: dict[Node, Any] = {}
        self.inputs: list[Node] = []
        placeholders = graph.find_nodes(op="placeholder")
        for node, spec in zip(placeholders, signature.input_specs, strict=True):
            value = next(given) if spec.kind == InputKind.USER_INPUT else state.get(spec.target)
            if isinstance(value, torch.Tensor) and spec.kind == InputKind.USER_INPUT:
                self.inputs.append(node)
                value = _tensors.make_dense(value, f"input '{node.name}'").clone()
            self.leaves[node] = value.detach().cpu() if isinstance(value, torch.Tensor) else value
        for node in graph.find_nodes(op="get_attr"):
            self.leaves[node] = operator.attrgetter(node.target)(self._exported.graph_module)

        returned = zip(graph.output_node().args[0], signature.output_specs, strict=True)
        self.outputs: list[Node] = [
            node for node, spec in returned if spec.kind in _RETURNED and is_tensor(node)
        ]
        self.by_name: dict[str, Node] = {node.name: node for node in graph.nodes}
        # The live nodes in order, with each weight just before its first user.
        self.nodes = _order_live_nodes(list(graph.nodes), self.outputs)

    def capture(self) -> Program:
        core = _core.parse(self._text, self._writer.weights, False)
        return Program(core, self._exported.call_spec.out_spec.unflatten)

    def find_origin(self, node: Node) -> Origin:
        """For a node that a program has lost. An input has no facts but its name."""
        if node.name in self._accounts:
            return self._accounts[node.name].origin
        facts = dict.fromkeys(("module", "module_class", "call", "torch_fn", "source"))
        return Origin(
            "fx",
            "main",
            node.name,
            target_name(node),
            **facts,
            frames=(),
            module_stack=(),
            from_node=(),
        )

    def needs_op(self, node: Node) -> bool:
        """Whether capture gives the node an op of its own, and does not fold it away."""
        account = self._accounts.get(node.name)
        return account is not None and any(op.origins[0] == account.origin for op in account.ops)

    @cached_property
    def _accounts(self) -> dict[str | None, Account]:
        try:
            accounts = Program(_core.parse(self._text, [], False))._explain()
        except UnsupportedOpError:
            return {}  # Another compiler made the program.
        return {each.origin.node: each for each in accounts if each.origin.graph == "main"}

    @cached_property
    def _text(self) -> str:
        return self._writer.write()


def is_tensor(node: object) -> bool:
    return isinstance(node, Node) and isinstance(node.meta.get("val"), torch.Tensor)


def get_maker(node: Node) -> tuple[Node, int]:
    """Returns the node that computes the value of ``node``, and which of its results that is."""
    if node.target is operator.getitem:
        maker, result = node.args
        if isinstance(maker, Node) and isinstance(result, int):
            return maker, result
    return node, 0


def _order_live_nodes(nodes: list[Node], outputs: list[Node]) -> list[Node]:
    live = set(outputs)
    for node in reversed(nodes):
        if node in live:
            live.update(node.all_input_nodes)
    order: dict[Node, None] = {}
    for node in nodes:
        if node in live and node.op == "call_function":
            order.update(dict.fromkeys([*node.all_input_nodes, node]))
    return list(order | dict.fromkeys(outputs))
