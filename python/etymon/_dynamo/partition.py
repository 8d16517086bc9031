"""Which nodes of a functional ATen graph go into programs, and which run in eager."""

from __future__ import annotations

import operator
from collections.abc import Collection, Iterable
from typing import NamedTuple

import torch
from torch._ops import OpOverload
from torch.fx import Graph, Node
from torch.utils import _pytree

from etymon._dynamo.layout import fills_storage
from etymon._frontend.symbols import SCALARS


class Stretch(NamedTuple):
    """Nodes for one program, in order, which can run in the place of the node ``last``."""

    nodes: tuple[Node, ...]
    inputs: tuple[Node, ...]
    outputs: tuple[Node, ...]
    last: Node


def find_unfit(graph: Graph) -> dict[Node, str]:
    """Gives the calls that no program can hold, for reasons that the aten dialect cannot see."""
    reasons = {}
    for node in graph.nodes:
        if node.op == "call_function" and (reason := _judge(node)):
            reasons[node] = reason
    return reasons


def reads_storage(node: Node) -> bool:
    """Whether the result depends on where the operand's elements lie."""
    return isinstance(node.target, OpOverload) and "as_strided" in node.target.name()


def is_size(node: Node) -> bool:
    """Whether it is a number that follows from the sizes of the inputs."""
    return _is_backed(node.meta.get("val"))


def _is_backed(value: object) -> bool:
    return isinstance(value, SCALARS) and value.node.hint is not None


def split(graph: Graph, eager: Collection[Node]) -> list[Stretch]:
    """Groups the calls between those of ``eager``, without changing their order.

    A program's results share no memory, so views do not leave it. Whoever needs a view takes it
    again from its base, and so it is with sizes.
    """
    runs: list[list[Node]] = [[]]
    homes: dict[Node, list[Node]] = {}
    views: set[Node] = set()
    for node in graph.nodes:
        if node.op != "call_function":
            continue
        if node.target is operator.getitem:
            source = node.all_input_nodes[0]
            if source in views:
                views.add(node)
            elif source in homes:
                homes[source].append(node)
        elif node in eager:
            runs.append([])
        elif is_size(node) or (isinstance(node.target, OpOverload) and node.target.is_view):
            views.add(node)
        else:
            runs[-1].append(node)
            homes[node] = runs[-1]
    order = {node: index for index, node in enumerate(graph.nodes)}
    stretches = (_make_stretch(run, views, order) for run in runs if run)
    return [stretch for stretch in stretches if stretch.outputs]


def _make_stretch(run: list[Node], views: set[Node], order: dict[Node, int]) -> Stretch:
    own = set(run)

    def escapes(node: Node) -> bool:
        return any(escapes(user) if user in views else user not in own for user in node.users)

    outputs = [_follow_to_output(node, views) for node in run if escapes(node)]
    held = own | _with_views([*outputs, *(x for node in run for x in node.all_input_nodes)], views)
    nodes = sorted(held, key=order.__getitem__)
    inputs = {source for node in nodes for source in node.all_input_nodes} - held
    last = next(node for node in reversed(run) if node.target is not operator.getitem)
    return Stretch(tuple(nodes), tuple(sorted(inputs, key=order.__getitem__)), tuple(outputs), last)


def _follow_to_output(base: Node, views: set[Node]) -> Node:
    """A result of the graph that is the only view of all of ``base`` can take its place.

    The line that took the view is then found in the program.
    """
    node = base
    while len(node.users) == 1:
        (user,) = node.users
        if user.op == "output":
            return node if fills_storage(node.meta["val"]) else base
        if user not in views or is_size(user):
            break
        node = user
    return base


def _with_views(nodes: Iterable[Node], views: set[Node]) -> set[Node]:
    """Returns the views among ``nodes``, and those that lie between them and their bases."""
    found: set[Node] = set()
    pending = list(nodes)
    for node in pending:
        if node in views and node not in found:
            found.add(node)
            pending += node.all_input_nodes
    return found


def _judge(node: Node) -> str | None:
    if node.target is operator.getitem or is_size(node):
        return None
    if not isinstance(node.target, OpOverload) or node.target._schema.is_mutable:
        return "Etymon has no lowering of it to TOSA"
    if torch.Tag.nondeterministic_seeded in node.target.tags:
        return "it draws random numbers"
    if not node.target._schema.returns and "_assert_tensor_metadata" not in node.target.name():
        return "it checks values, or has another effect"
    values = [each.meta.get("val") for each in (node, *node.all_input_nodes)]
    for value in _pytree.tree_leaves(values):
        if isinstance(value, torch.Tensor):
            if value.device.type != "cpu" or value.layout != torch.strided:
                return "programs take only dense tensors on the CPU"
            sizes = (*value.shape, *value.stride(), value.storage_offset())
            if not all(isinstance(size, int) or _is_backed(size) for size in sizes):
                return "a shape depends on the data"
        elif value is not None and not _is_backed(value):
            return "it has a number that depends on the data"
    if reads_storage(node):
        operand = node.all_input_nodes[0].meta["val"]
        if not (operand.is_contiguous() and fills_storage(operand)):
            return "it depends on how its operand lies in memory"
    return None
