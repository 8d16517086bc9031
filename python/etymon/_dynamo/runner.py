"""A functional ATen graph as programs, with eager ops between them."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping

import torch
from torch.fx import Graph, GraphModule, Node

from etymon._dynamo.fallback import describe_node
from etymon._dynamo.part import Part, RefusedError
from etymon._dynamo.partition import Stretch, find_unfit, is_size, split
from etymon._errors import EtymonError


def compile_parts(
    graph: Graph, weights: Mapping[Node, tuple[str, torch.Tensor]]
) -> tuple[dict[Stretch, Part], list[str]]:
    """Compiles all that can be. Also returns a line for each op that is left to eager."""
    reasons = find_unfit(graph)
    built: dict[Stretch, Part] = {}
    while True:
        stretches = split(graph, reasons)
        pending = [stretch for stretch in stretches if stretch not in built]
        if not pending:
            break
        for stretch in pending:
            try:
                built[stretch] = Part(stretch.nodes, stretch.inputs, stretch.outputs, weights)
            except RefusedError as error:
                reasons |= {_get_maker(node): why for node, why in error.reasons.items()}
            except EtymonError as error:
                reason = f"its part did not compile: {str(error).splitlines()[0]}"
                reasons |= dict.fromkeys(stretch.nodes, reason)
    lines = (describe_node(node, reasons[node]) for node in graph.nodes if node in reasons)
    return {stretch: built[stretch] for stretch in stretches}, list(filter(None, lines))


def link(module: GraphModule, parts: Mapping[Stretch, Part]) -> GraphModule:
    """Returns ``module`` with a call of each part in the place of its nodes."""
    graph = Graph()
    values: dict[Node, Node] = {}
    calls = {stretch.last: stretch for stretch in parts}
    inside = {node for stretch in parts for node in stretch.nodes}

    def get(node: Node) -> Node:
        if node not in values:
            values[node] = graph.node_copy(node, get)
            values[node].meta = {}
        return values[node]

    for node in module.graph.nodes:
        if stretch := calls.get(node):
            results = graph.call_function(_wrap(parts[stretch]), tuple(map(get, stretch.inputs)))
            for index, output in enumerate(stretch.outputs):
                values[output] = graph.call_function(operator.getitem, (results, index))
        elif node not in inside and not _is_taken_on_demand(node):
            get(node)
    return GraphModule(module, graph)


def _wrap(part: Part) -> Callable[..., list[torch.Tensor]]:
    """Generated code can call a function, but not a bound method."""

    def run_part(*values: torch.Tensor) -> list[torch.Tensor]:
        return part.run(*values)

    return run_part


def _is_taken_on_demand(node: Node) -> bool:
    return (
        node.target is operator.getitem or getattr(node.target, "is_view", False) or is_size(node)
    )


def _get_maker(node: Node) -> Node:
    """A node that picks one of several results cannot run apart from their maker."""
    return node.all_input_nodes[0] if node.target is operator.getitem else node
