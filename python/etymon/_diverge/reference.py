"""The model's side of the comparison: its graph in Core ATen, with its inputs and weights."""

from __future__ import annotations

import copy
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind, OutputKind
from torch.fx import Graph, Node

from etymon import _core, _frontend, _tensors
from etymon._account import Account
from etymon._diverge.shapes import fix_shapes
from etymon._errors import EtymonError, UnsupportedOpError
from etymon._frontend.examples import is_dynamic, list_examples
from etymon._frontend.graph import UPDATES, GraphWriter
from etymon._frontend.meta import target_name
from etymon._origin import Origin
from etymon._program import Program

_RETURNED = (OutputKind.USER_OUTPUT, OutputKind.USER_INPUT_MUTATION)


class Update(NamedTuple):
    """The nodes of a buffer's value before and after a call."""

    before: Node
    after: Node


class Reference:
    """One export of a model and one call of it, against which any programs can be judged."""

    def __init__(
        self,
        model: torch.nn.Module | ExportedProgram,
        args: Sequence[Any] | None,
        kwargs: Mapping[str, Any] | None,
        dynamic_shapes: Any = None,
    ) -> None:
        self._exported, writer = _frontend.export(model, args, kwargs, dynamic_shapes)
        self._capture = _Capture(writer)
        self._graphs: dict[object, Graph] = {}
        if isinstance(model, ExportedProgram) and args is None and kwargs is None:
            if model.example_inputs is None:
                raise EtymonError("the exported program has no example inputs; give some")
            args, kwargs = model.example_inputs
        self._set_call(args, kwargs, {})

    def bind(
        self, args: Sequence[Any], kwargs: Mapping[str, Any], state: Mapping[str, Any]
    ) -> Reference:
        """Returns the reference for another call. ``state`` replaces the model's own buffers."""
        other = copy.copy(self)
        other._set_call(args, kwargs, state)
        return other

    def _set_call(
        self, args: Sequence[Any] | None, kwargs: Mapping[str, Any] | None, state: Mapping[str, Any]
    ) -> None:
        exported, signature = self._exported, self._exported.graph_signature
        held = {**exported.constants, **exported.state_dict, **state}
        given = iter(list_examples(exported, (tuple(args or ()), dict(kwargs or {}))) or ())
        values = []
        for spec in signature.input_specs:
            is_input = spec.kind == InputKind.USER_INPUT
            value = next(given) if is_input else held.get(spec.target)
            if isinstance(value, torch.Tensor) and is_input:
                value = _tensors.make_dense(value, f"input '{spec.arg.name}'").clone()
            values.append(value.detach().cpu() if isinstance(value, torch.Tensor) else value)
        graph = self._find_graph(values)

        # The value of each node that calls nothing.
        placeholders = graph.find_nodes(op="placeholder")
        self.leaves: dict[Node, Any] = dict(zip(placeholders, values, strict=True))
        specs = list(zip(placeholders, signature.input_specs, strict=True))
        self.inputs = [x for x, spec in specs if spec.kind == InputKind.USER_INPUT and is_tensor(x)]
        for node in graph.find_nodes(op="get_attr"):
            self.leaves[node] = operator.attrgetter(node.target)(exported.graph_module)

        results: Any = graph.output_node().args[0]
        returned = list(zip(results, signature.output_specs, strict=True))
        self.outputs: list[Node] = [
            node for node, spec in returned if spec.kind in _RETURNED and is_tensor(node)
        ]
        held_by = {spec.target: node for node, spec in specs}
        # Each buffer that the model changes, by its name.
        self.updates: dict[str, Update] = {
            spec.target: Update(held_by[spec.target], node)
            for node, spec in returned
            if spec.kind in UPDATES and spec.target and node.meta["val"].numel()
        }
        self.by_name: dict[str, Node] = {node.name: node for node in graph.nodes}
        # The live nodes in order, with each weight just before its first user.
        ends = [*self.outputs, *(update.after for update in self.updates.values())]
        self.nodes = _order_live_nodes(list(graph.nodes), ends)

    def _find_graph(self, values: list[Any]) -> Graph:
        if not is_dynamic(self._exported):
            graph: Graph = self._exported.graph
            return graph
        shapes = tuple(getattr(value, "shape", None) for value in values)
        if shapes not in self._graphs:
            self._graphs[shapes] = fix_shapes(self._exported.graph_module, values)
        return self._graphs[shapes]

    def choose_shape(self, program: Program) -> Program:
        """Returns ``program`` for the shapes of this call."""
        if not program._core.varies():
            return program
        takes = program._core.signature()[0]
        inputs = [self.leaves[node] for node in self.order_inputs([spec[0] for spec in takes])]
        if len(inputs) == len(takes):
            pairs = zip(inputs, takes, strict=True)
            inputs = [
                x.int() if (x.dtype, spec[1]) == (torch.int64, "int32") else x for x, spec in pairs
            ]
        return program._wrap_shape(program._core.specialize(inputs))

    def order_inputs(self, names: list[str]) -> list[Node]:
        """A program that has the names of the model's inputs may take them in another order."""
        is_named = sorted(names) == sorted(node.name for node in self.inputs)
        return [self.by_name[name] for name in names] if is_named else self.inputs

    def capture(self) -> Program:
        core = _core.parse(self._capture.text, self._capture.writer.weights, False)
        return Program(core, self._exported.call_spec.out_spec.unflatten)

    def find_origin(self, node: Node) -> Origin:
        """For a node that a program has lost. An input has no facts but its name."""
        if node.name in self._capture.accounts:
            return self._capture.accounts[node.name].origin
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
        account = self._capture.accounts.get(node.name)
        return account is not None and any(op.origins[0] == account.origin for op in account.ops)


@dataclass
class _Capture:
    """What Etymon itself makes of the model, for all calls."""

    writer: GraphWriter

    @cached_property
    def accounts(self) -> dict[str | None, Account]:
        try:
            accounts = Program(_core.parse(self.text, [], False))._explain()
        except UnsupportedOpError:
            return {}  # Another compiler made the program.
        return {each.origin.node: each for each in accounts if each.origin.graph == "main"}

    @cached_property
    def text(self) -> str:
        return self.writer.write()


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
