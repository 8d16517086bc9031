"""Which node made each NaN of a value."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import reduce
from typing import Any

import torch
from torch.fx import Node

from etymon._diverge.evaluation import call, is_pointwise, only_moves
from etymon._diverge.reference import is_tensor

aten = torch.ops.aten
# In place of a position: for a NaN of an input, and for a number. Where they meet, the least wins.
_GIVEN, _NUMBER = 2.0**24, math.inf


class NanSources:
    """For each element of a value with NaNs, the position of the first node that it has one from.

    A value that the program does not show is taken to keep all the NaNs that come to it.
    """

    def __init__(self) -> None:
        self._sources: dict[Node, torch.Tensor] = {}

    def add_input(self, node: Node, value: torch.Tensor) -> None:
        if (is_nan := value.isnan()).any():
            self._sources[node] = _spread(node, _NUMBER).masked_fill(is_nan, _GIVEN)

    def add(
        self, node: Node, position: int, actual: torch.Tensor | None, eager: Mapping[Node, Any]
    ) -> torch.Tensor | None:
        """Returns where ``actual`` has NaNs that came from no operand, if it has any."""
        if is_tensor(node) and not (_is_float(node) and node.meta["val"].numel()):
            return None
        if actual is None:
            if any(each in self._sources for each in node.all_input_nodes):
                self._sources[node] = self._inherit(node, eager)
            return None
        if not (is_nan := actual.isnan()).any():
            return None
        sources = self._inherit(node, eager)
        is_new = is_nan & (sources == _NUMBER)
        self._sources[node] = sources.masked_fill(is_new, position).masked_fill(~is_nan, _NUMBER)
        return is_new if is_new.any() else None

    def find(self, node: Node) -> set[int]:
        """Returns the positions of the nodes whose NaNs are in the value of ``node``."""
        sources = self._sources[node].unique().tolist() if node in self._sources else []
        return {int(each) for each in sources if each < _GIVEN}

    def forget(self, node: Node) -> None:
        self._sources.pop(node, None)

    def _inherit(self, node: Node, eager: Mapping[Node, Any]) -> torch.Tensor:
        tainted = [self._sources[each] for each in node.all_input_nodes if each in self._sources]
        if not tainted:
            return _spread(node, _NUMBER)
        if is_tensor(node) and (moved := _get_moved_operands(node)):
            sources = {each: self._sources.get(each, _spread(each, _NUMBER)) for each in moved}
            values = {**eager, **{each: item.contiguous() for each, item in sources.items()}}
            result: torch.Tensor = call(node, values)
            return result
        if is_tensor(node) and (is_pointwise(node) or node.target is aten._to_copy.default):
            return reduce(torch.minimum, tainted, _spread(node, _NUMBER))
        return _spread(node, min(float(each.min()) for each in tainted))


def _get_moved_operands(node: Node) -> list[Node]:
    """If the node only picks elements of float tensors, returns those tensors."""
    operands = node.all_input_nodes
    if node.target is aten.where.self:
        operands = operands[1:]
    elif node.target is not aten.cat.default:
        operands = operands[:1] if only_moves(node) else []
    return operands if all(map(_is_float, operands)) else []


def _is_float(node: Node) -> bool:
    return is_tensor(node) and bool(node.meta["val"].is_floating_point())


def _spread(node: Node, source: float) -> torch.Tensor:
    """A node with several results has one source for them all."""
    shape = node.meta["val"].shape if is_tensor(node) else ()
    return torch.tensor(source, dtype=torch.float32, device="cpu").expand(shape)
