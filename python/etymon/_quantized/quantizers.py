"""The quantizers of a graph. Each becomes one node from floats to floats, which can be replaced."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch
from torch import fx
from torch.fx import Node

from etymon._quantized.graph import Function, Graph, get_op

_QUANTIZE = ("quantize_per_tensor", "quantize_per_channel")
_DEQUANTIZE = ("dequantize_per_tensor", "dequantize_per_channel")
_FAKE = ("fake_quantize_per_tensor_affine", "fake_quantize_per_channel_affine")


@dataclass(frozen=True)
class Grid:
    """The values that a quantizer can give. Without an axis, it has one scale and zero point."""

    scales: tuple[float, ...]
    zero_points: tuple[int, ...]
    axis: int | None
    lowest: int
    highest: int

    def round(self, value: torch.Tensor) -> torch.Tensor:
        """Gives what quantize and dequantize do, without their copies."""
        if self.axis is None:
            scale, zero = self.scales[0], self.zero_points[0]
            steps = (value.float() * (1.0 / scale)).round_()
            return steps.clamp_(self.lowest - zero, self.highest - zero).mul_(scale)
        scales, zeros = self.spread(value)
        steps = (value * (1.0 / scales)).round_()
        return steps.clamp_(self.lowest - zeros, self.highest - zeros).mul_(scales)

    def spread(self, value: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Returns the scales and the zero points, shaped to broadcast against ``value``."""
        shape = [1] * value.dim()
        if self.axis is not None:
            shape[self.axis] = -1
        scales, zeros = (
            torch.tensor(each, dtype=torch.float32).view(shape)
            for each in (self.scales, self.zero_points)
        )
        return scales, zeros


@dataclass(eq=False)
class Quantizer:
    node: Node
    grid: Grid | None
    """None if the model computes the scale from each sample."""
    is_frozen: bool = False
    """Whether the graph holds only the integers, as it does for weights."""
    uses: dict[Node, Node] = field(default_factory=dict)
    """For each reader of an activation, the node that gives it the rounded or the exact value."""


def take_rounded(rounded: Any, exact: Any) -> Any:
    return rounded


def take_exact(rounded: Any, exact: Any) -> Any:
    return exact


def pass_through(value: Any, *args: Any, **kwargs: Any) -> Any:
    return value


def extract_quantizers(graph: Graph) -> dict[Node, Quantizer]:
    """Rewrites ``graph``, and returns its quantizers in order."""
    found: dict[Node, Quantizer] = {}
    fixed = set(graph.constants)
    for node in graph.fx.nodes:
        if node.op != "placeholder" and fixed.issuperset(node.all_input_nodes):
            fixed.add(node)
        users = list(node.users)
        if get_op(node) in _QUANTIZE and users and all(get_op(x) in _DEQUANTIZE for x in users):
            found[node] = _merge_pair(graph, node)
        elif get_op(node) in _DEQUANTIZE and node in fixed:
            found[node] = Quantizer(node, _read_grid(graph, node), is_frozen=True)
        elif grid := _read_fake_grid(graph, node):
            node.args, node.kwargs = node.args[:1], {}
            graph.functions[node] = partial(_fake_quantize, grid)
            found[node] = Quantizer(node, grid)
    for node, quantizer in found.items():
        for reader in [] if node in fixed else list(node.users):
            with graph.fx.inserting_before(reader):
                use = graph.fx.call_function(take_rounded, (node, node.args[0]))
            reader.replace_input_with(node, use)
            graph.functions[use] = take_rounded
            quantizer.uses[reader] = use
    return found


def _merge_pair(graph: Graph, node: Node) -> Quantizer:
    grid, users = _read_grid(graph, node), list(node.users)
    if grid and grid.axis is None and not users[0].kwargs.get("out_dtype"):
        node.args, node.kwargs = node.args[:1], {}
        graph.functions[node] = grid.round
    else:
        restore = partial(graph.functions[users[0]], **users[0].kwargs)
        graph.functions[node] = partial(_round_trip, graph.functions[node], restore)
    for user in users:
        user.replace_all_uses_with(node)
        graph.fx.erase_node(user)
    return Quantizer(node, grid)


def _round_trip(quantize: Function, dequantize: Function, value: Any, *rest: Any) -> Any:
    return dequantize(quantize(value, *rest), *rest)


def _read_arguments(graph: Graph, node: Node) -> list[Any] | None:
    """Returns the arguments after the first, if all are constants."""
    rest: Any = fx.map_arg(node.args[1:], lambda each: graph.constants.get(each, each))
    return None if any(isinstance(each, Node) for each in rest) else list(rest)


def _read_grid(graph: Graph, node: Node) -> Grid | None:
    if (rest := _read_arguments(graph, node)) is None:
        return None
    if "per_channel" not in get_op(node):
        rest.insert(2, None)
    return _make_grid(*rest[:5])


def _read_fake_grid(graph: Graph, node: Node) -> Grid | None:
    """Observers are left out, so that a comparison does not move the ranges that were trained."""
    if get_op(node) in _FAKE:
        return _read_grid(graph, node)
    if get_op(node) == "fused_moving_avg_obs_fake_quant" and (rest := _read_arguments(graph, node)):
        _, is_on, _, _, scale, zero_point, _, lowest, highest, axis = rest[:10]
    elif hasattr(module := graph.functions.get(node), "fake_quant_enabled"):
        names = ("fake_quant_enabled", "scale", "zero_point", "quant_min", "quant_max", "ch_axis")
        is_on, scale, zero_point, lowest, highest, axis = (getattr(module, x) for x in names)
    else:
        return None
    if not is_on:
        node.args, node.kwargs = node.args[:1], {}
        graph.functions[node] = pass_through
        return None
    return _make_grid(scale, zero_point, axis if scale.numel() > 1 else None, lowest, highest)


def _make_grid(scale: Any, zero_point: Any, axis: int | None, lowest: Any, highest: Any) -> Grid:
    scales = torch.as_tensor(scale, dtype=torch.float64).flatten()
    zeros = torch.as_tensor(0 if zero_point is None else zero_point).flatten().long()
    zeros = zeros.expand_as(scales)
    return Grid(tuple(scales.tolist()), tuple(zeros.tolist()), axis, int(lowest), int(highest))


def _fake_quantize(grid: Grid, value: torch.Tensor) -> torch.Tensor:
    limits = grid.lowest, grid.highest
    if grid.axis is None:
        scale, zero = grid.scales[0], grid.zero_points[0]
        return torch.fake_quantize_per_tensor_affine(value, scale, zero, *limits)
    scales, zeros = torch.tensor(grid.scales), torch.tensor(grid.zero_points, dtype=torch.int32)
    return torch.fake_quantize_per_channel_affine(value, scales, zeros, grid.axis, *limits)
