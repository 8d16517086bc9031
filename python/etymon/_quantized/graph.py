"""A model as a flat graph of ATen calls, and running it with some of the calls replaced."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias

import torch
from torch import fx
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind, OutputKind
from torch.fx import Node
from torch.utils import _pytree

from etymon._errors import EtymonError

Function: TypeAlias = Callable[..., Any]
Values: TypeAlias = dict[Node, Any]
_VIEWS = {
    *("view", "_unsafe_view", "reshape", "flatten", "unflatten", "squeeze", "unsqueeze", "expand"),
    *("permute", "transpose", "t", "slice", "select", "split", "split_with_sizes", "chunk"),
    *("unbind", "getitem", "contiguous", "clone", "dropout"),
}


def get_op(node: Node) -> str:
    """The operator's name without its overload, and the same for its in-place form."""
    return getattr(node.target, "__name__", "").partition(".")[0].rstrip("_")


def is_view(node: Node) -> bool:
    return get_op(node).removesuffix("_copy") in _VIEWS


def is_float(value: object) -> bool:
    return isinstance(value, torch.Tensor) and value.is_floating_point()


class State(dict[str, torch.Tensor]):
    """The buffers that a model changes, by their names."""


class Graph:
    """A private copy of a model's graph. Its weights are the model's own, and are only read."""

    def __init__(self, model: ExportedProgram | fx.GraphModule) -> None:
        self.fx = fx.Graph()
        copies: dict[Node, Node] = {}
        results = _pytree.tree_leaves(self.fx.graph_copy(model.graph, copies))
        for original, copy in copies.items():
            copy.name = original.name  # Copying renames a node such as `input`.
        self.constants: Values = {}
        self.weights: dict[str, Any] = {}
        self.functions: dict[Node, Function] = {}
        # The node of each buffer that the model changes, and that of its new value, by its name.
        self.states: dict[str, tuple[Node, Node]] = {}
        self._names: dict[Node, str] = {}
        root = model
        if isinstance(model, ExportedProgram):
            root, signature = model.graph_module, model.graph_signature
            state = {**model.state_dict, **model.constants}
            placeholders = self.fx.find_nodes(op="placeholder")
            for node, spec in zip(placeholders, signature.input_specs, strict=True):
                if spec.kind != InputKind.USER_INPUT:
                    name = spec.target or ""
                    self._hold(node, name, state.get(name))
            pairs = list(zip(results, signature.output_specs, strict=True))
            nodes = {name: node for node, name in self._names.items()}
            for result, given in pairs:
                if given.kind == OutputKind.BUFFER_MUTATION and given.target:
                    self.states[given.target] = (nodes[given.target], result)
            results = [result for result, given in pairs if given.kind == OutputKind.USER_OUTPUT]
        self.output = self.fx.output(tuple(results))
        self.inputs = [x for x in self.fx.find_nodes(op="placeholder") if x not in self.constants]
        for node in list(self.fx.nodes):
            self._bind(node, root)
        self.functions[self.output] = list
        # The values that an in-place op changes for others than its own users to see.
        self.mutated: set[Node] = {node for pair in self.states.values() for node in pair}

    def _hold(self, node: Node, name: str, value: Any) -> None:
        self.constants[node] = self.weights[name] = value
        self._names[node] = name

    def _bind(self, node: Node, root: Any) -> None:
        if node.op == "get_attr":
            self._hold(node, str(node.target), operator.attrgetter(str(node.target))(root))
        elif node.op == "call_module" and not node.users:
            self.fx.erase_node(node)  # Export's guards: the samples are checked before.
        elif node.op == "call_module":
            self.functions[node] = root.get_submodule(node.target)
        elif node.op == "call_method":
            self.functions[node] = partial(_call_method, str(node.target))
        elif callable(node.target):
            self.functions[node] = node.target

    def isolate_writes(self) -> None:
        """Gives in-place ops a copy to write to, so that earlier values can be used again."""
        order = {node: index for index, node in enumerate(self.fx.nodes)}
        aliases: dict[Node, list[Node]] = {}
        for node in self.fx.nodes:
            schema = getattr(self.functions.get(node), "_schema", None)
            info = schema.arguments[0].alias_info if schema and schema.arguments else None
            is_alias = (info or node.target is operator.getitem) and node.all_input_nodes
            family = aliases[node.all_input_nodes[0]] if is_alias else []
            if info and info.is_write:
                if is_state := bool(family) and family[0] in self._names:
                    self.states[self._names[family[0]]] = (family[0], family[0])
                if is_state or any(order[x] > order[node] for each in family for x in each.users):
                    self.mutated.update([*family, node])
                else:
                    self.functions[node] = partial(_write_to_copy, self.functions[node])
                    family = []
            family.append(node)
            aliases[node] = family


class Plan:
    """A graph with some functions replaced. What no input affects is computed once."""

    def __init__(
        self, graph: Graph, changes: Mapping[Node, Function] = {}, base: Plan | None = None
    ) -> None:
        self.graph = graph
        self.functions: dict[Node, Function] = {**(base or graph).functions, **changes}
        self.constants: Values = dict((base or graph).constants)
        self.after = State()
        self._steps: list[Node] = []
        self._changed = set(changes)
        for node in graph.fx.nodes:
            if node not in self.functions:
                continue
            sources = node.all_input_nodes
            if not self._changed.isdisjoint(sources):
                self._changed.add(node)
            is_fixed = all(x in self.constants and x not in graph.mutated for x in sources)
            if not is_fixed or node in graph.mutated or node is graph.output:
                self._steps.append(node)
            elif base is None or node in self._changed:
                self.constants[node] = self._call(node, self.constants)
        last_users = {source: node for node in self._steps for source in node.all_input_nodes}
        self._dying: dict[Node, list[Node]] = {node: [] for node in self._steps}
        for source, node in last_users.items():
            self._dying[node].append(source)

    def run(
        self, inputs: Sequence[Any], watch: Callable[[Node, Any], Any] = lambda _, value: value
    ) -> list[Any]:
        """Returns the outputs. ``watch`` gets each value, and returns the one to go on with.

        A ``State`` after the inputs replaces the buffers. The new ones are left in ``after``.
        """
        values = dict(self.constants)
        state = inputs[-1] if inputs and isinstance(inputs[-1], State) else None
        given = dict(zip(self.graph.inputs, inputs if state is None else inputs[:-1], strict=True))
        for name, (node, _) in self.graph.states.items():
            given[node] = state[name] if state and name in state else values[node]
        ends = {node for _, node in self.graph.states.values()}
        for node in self.graph.mutated:
            for known in (values, given):
                if node in known:
                    known[node] = known[node].clone()
        values |= {node: watch(node, value) for node, value in given.items()}
        for node in self._steps:
            values[node] = watch(node, self._call(node, values))
            for source in self._dying[node]:
                if source not in ends:
                    del values[source]
        self.after = State({name: values[node] for name, (_, node) in self.graph.states.items()})
        return list(values[self.graph.output])

    def record(self, inputs: Sequence[Any]) -> Values:
        """Returns every value that depends on the inputs."""
        values: Values = {}

        def keep(node: Node, value: Any) -> Any:
            values[node] = self.protect(value)
            return value

        self.run(inputs, keep)
        return values

    def rerun(self, recorded: Values) -> list[Any]:
        """Returns the outputs from a record of the base plan, computing only what differs."""
        if self.graph.mutated:
            state = State({name: recorded[node] for name, (node, _) in self.graph.states.items()})
            return self.run([*(recorded[node] for node in self.graph.inputs), state])
        values = recorded | self.constants
        for node in self._steps:
            if node in self._changed:
                values[node] = self._call(node, values)
                for source in self._dying[node]:
                    del values[source]
        return list(values[self.graph.output])

    def protect(self, value: Any) -> Any:
        """Returns a value that the graph's in-place ops do not share with ``value``."""
        return value.clone() if self.graph.mutated and isinstance(value, torch.Tensor) else value

    def substitute(self, node: Node, value: torch.Tensor, other: torch.Tensor) -> Any:
        """Returns ``other`` for ``node`` to go on with. Later writes must reach all aliases."""
        if node not in self.graph.mutated:
            return self.protect(other)
        return value if is_view(node) else value.copy_(other)

    def _call(self, node: Node, values: Values) -> Any:
        args, kwargs = fx.map_arg((node.args, node.kwargs), values.__getitem__)
        try:
            return self.functions[node](*args, **kwargs)
        except (RuntimeError, IndexError, AssertionError) as error:
            raise EtymonError(f"node '{node.name}' failed: {error}") from error


def _call_method(name: str, value: Any, *args: Any, **kwargs: Any) -> Any:
    return getattr(value, name)(*args, **kwargs)


def _write_to_copy(function: Function, value: Any, *args: Any, **kwargs: Any) -> Any:
    return function(_pytree.tree_map_only(torch.Tensor, torch.clone, value), *args, **kwargs)
