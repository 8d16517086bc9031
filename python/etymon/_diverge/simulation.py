"""The quantized model's side of checking a backend: the integers at each of its quantizers."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.fx import Node, map_arg

from etymon._diverge.reference import Reference
from etymon._frontend.graph import bind_arguments
from etymon._frontend.meta import target_name
from etymon._frontend.quantized import is_quantizer


@dataclass(frozen=True)
class Point:
    """A quantizer of activations. Its levels are its integers, held in a float tensor."""

    node: Node
    scale: float
    zero_point: int
    lowest: int
    highest: int
    names: frozenset[str]
    """The nodes of the float model that compute its value, since the quantizers before it."""
    readers: frozenset[str]
    """Those that read it."""

    @property
    def shape(self) -> torch.Size:
        operand: torch.Tensor = self.node.all_input_nodes[0].meta["val"]
        return operand.shape

    def get_levels(self, value: Any) -> torch.Tensor:
        levels: torch.Tensor = (
            (value[0] / self.scale).round() + self.zero_point
            if isinstance(value, tuple)
            else value.float()
        )
        return levels


class Simulation:
    def __init__(self, reference: Reference) -> None:
        self.reference = reference
        self.points: dict[Node, Point] = {}
        # The buffers that the next run starts from, and those that the last one left.
        self.state = {name: reference.leaves[x.before] for name, x in reference.updates.items()}
        self.after = self.state
        self.inputs = [*reference.inputs, *(each.before for each in reference.updates.values())]
        variable = set(self.inputs)
        for node in reference.nodes:
            if variable.intersection(node.all_input_nodes):
                variable.add(node)
                if point := self._read_point(node):
                    self.points[node] = point

    def run(
        self, inputs: Sequence[torch.Tensor], pinned: Mapping[Node, torch.Tensor] | None = None
    ) -> dict[Node, torch.Tensor]:
        """Returns the levels of each point, and the model's inputs and outputs.

        With ``pinned``, those points hand on the given levels and no point rounds. A backend that
        merges two quantizers rounds only once.
        """
        reference = self.reference
        state = (self.state[name] for name in reference.updates)
        kept = dict(zip(self.inputs, [*inputs, *state], strict=True))
        ends = {each.after: name for name, each in reference.updates.items()}
        after = {}
        values = reference.leaves | kept
        last_users = {each: node for node in reference.nodes for each in node.all_input_nodes}
        for node in reference.nodes:
            if node.op == "call_function":
                values[node] = self._evaluate(node, values, kept, pinned)
            if node in reference.outputs and node not in self.points:
                kept[node] = values[node]
            if node in ends:
                after[ends[node]] = values[node]
            for each in node.all_input_nodes:
                if last_users[each] is node:
                    del values[each]
        if pinned is None:
            self.after = after
        return kept

    def _evaluate(
        self,
        node: Node,
        values: Mapping[Node, Any],
        kept: dict[Node, torch.Tensor],
        pinned: Mapping[Node, torch.Tensor] | None,
    ) -> Any:
        args: Any = map_arg(node.args, values.__getitem__)
        kwargs: Any = map_arg(node.kwargs, values.__getitem__)
        point, source = (
            self.points.get(node),
            self.points.get(next(iter(node.all_input_nodes), node)),
        )
        if pinned is not None and point:
            levels = args[0] / point.scale + point.zero_point
            kept[node] = levels.clamp(point.lowest, point.highest)
            levels = pinned.get(node, kept[node])
            is_fake = isinstance(node.meta["val"], tuple | list)
            return ((levels - point.zero_point) * point.scale, None) if is_fake else levels
        if pinned is not None and source and "dequantize" in target_name(node):
            return (args[0] - source.zero_point) * source.scale
        assert callable(node.target)
        value = node.target(*args, **kwargs)
        if point:
            kept[node] = point.get_levels(value)
        return value

    def _read_point(self, node: Node) -> Point | None:
        name = target_name(node)
        if "quantize_per_tensor" not in name or "dequantize" in name:
            return None
        arguments = bind_arguments(node)
        numbers = [arguments[key] for key in ("scale", "zero_point", "quant_min", "quant_max")]
        if any(isinstance(each, Node) and each not in self.reference.leaves for each in numbers):
            return None
        scale, *integers = (self.reference.leaves.get(each, each) for each in numbers)
        zero_point, lowest, highest = map(int, integers)
        readers = [user for each in node.users for user in each.users]
        return Point(
            node,
            float(scale),
            zero_point,
            lowest,
            highest,
            frozenset(map(get_float_name, find_makers(node, self.points))),
            frozenset(map(get_float_name, readers)),
        )


def get_float_name(node: Node) -> str:
    """The name of the float model's node that became this one."""
    name, sources = node.name, node.meta.get("from_node")
    while sources:
        name, sources = sources[0].name, sources[0].from_node
    return name


def find_makers(node: Node, known: Container[Node]) -> list[Node]:
    """The calls between ``node`` and the nodes before it that are known, but for quantizers."""
    reached = dict.fromkeys([node])
    pending = [node]
    while pending:
        for each in pending.pop().all_input_nodes:
            if each not in reached and each not in known and each.op == "call_function":
                reached[each] = None
                pending.append(each)
    return [each for each in reached if not is_quantizer(each)]
