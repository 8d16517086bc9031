"""The float weights that a quantized graph has lost, found again in the float model."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

import torch
from torch import fx
from torch.fx import Node

from etymon._comparison.finder import get_first_name
from etymon._quantized.graph import Plan, get_op, is_float
from etymon._quantized.quantizers import Quantizer

# Weights that were trained further still point the same way; those of another seed do not.
_LEAST_COSINE = 0.8


def is_batch_norm(node: Node) -> bool:
    return "batch_norm" in get_op(node)


def is_convolution(node: Node) -> bool:
    return get_op(node).startswith("conv")


def find_norm(node: Node) -> Node | None:
    """Returns the batch norm that a quantizer may fold into ``node``."""
    user = next(iter(node.users), None)
    can_fold = len(node.users) == 1 and (is_convolution(node) or get_op(node) == "linear")
    return user if can_fold and user and is_batch_norm(user) else None


class FloatWeights:
    def __init__(
        self, model: Plan, named: dict[str, Node], rounded: Plan, quantizers: dict[Node, Quantizer]
    ) -> None:
        self._model, self._rounded, self._quantizers = model, rounded, quantizers
        self._list_versions = cache(self._compute_versions)
        self.values: dict[Node, torch.Tensor] = {}
        """The float value of each frozen quantizer for which one was found."""
        self.is_trained = any(
            is_float(own := model.graph.weights.get(name))
            and is_float(weight)
            and isinstance(own, torch.Tensor)
            and not torch.equal(own, weight)
            and own.shape == weight.shape
            and _is_alike(own, weight)
            for name, weight in rounded.graph.weights.items()
        )
        """Whether the weights moved after the float model was taken, as QAT makes them."""
        for reader in rounded.graph.fx.nodes:
            if any(map(self._is_frozen, reader.all_input_nodes)):
                self._recover(reader, named.get(get_first_name(reader)))
        self._list_versions.cache_clear()

    def _is_frozen(self, argument: object) -> bool:
        quantizer = self._quantizers.get(argument) if isinstance(argument, Node) else None
        return quantizer is not None and quantizer.is_frozen

    def _recover(self, reader: Node, twin: Node | None) -> None:
        frozen = [node for node in reader.all_input_nodes if self._is_frozen(node)]
        largest = max(frozen, key=lambda node: self._rounded.constants[node].numel())
        twins = [twin] if twin and get_op(twin) == get_op(reader) else []
        others = [node for node in self._model.graph.fx.nodes if get_op(node) == get_op(reader)]
        if self._rounded.constants[largest].numel() == 1:
            others = []
        for node, is_exact in [*((x, True) for x in twins + others), *((x, False) for x in twins)]:
            if self._adopt(reader, node, largest, is_exact):
                self.is_trained |= not is_exact
                return
        # The weights of an op that was decomposed are read by other ops than in the model.
        near = list(self._read_constants(twin)) if twin else []
        for node in frozen:
            # A single number could equal one of another op by chance.
            is_number = self._rounded.constants[node].numel() == 1
            for value in near if is_number else (*near, *self._model.constants.values()):
                if isinstance(value, torch.Tensor) and self._rounds_to(value, node):
                    self.values[node] = value.reshape(self._rounded.constants[node].shape)
                    break

    def _adopt(self, reader: Node, twin: Node, largest: Node, is_exact: bool) -> bool:
        """Takes the arguments of ``twin`` for those of ``reader``, if its largest weight fits."""
        for version in self._list_versions(twin):
            pairs = {
                node: value
                for node, value in zip(reader.args, version, strict=False)
                if isinstance(node, Node) and self._is_frozen(node) and value is not None
                if value.numel() == self._rounded.constants[node].numel()
            }
            if largest not in pairs:
                continue
            held = self._rounded.constants[largest]
            if self._rounds_to(pairs[largest], largest) or (
                not is_exact and held.numel() > 1 and _is_alike(pairs[largest], held)
            ):
                # A norm that only shifts leaves the weight as it was, so the bias decides.
                rest = [node for node in pairs if node is not largest]
                is_last = version is self._list_versions(twin)[-1]
                if is_exact and not is_last and not all(self._rounds_to(pairs[x], x) for x in rest):
                    continue
                for node, value in pairs.items():
                    self.values[node] = value.reshape(self._rounded.constants[node].shape)
                return True
        return False

    def _compute_versions(self, node: Node) -> list[list[torch.Tensor | None]]:
        """The constant arguments of a node of the float model: as they are, and with its norm."""
        plain = list(self._read_constants(node))
        norm = find_norm(node)
        if norm is None or (weight := plain[1]) is None:
            return [plain]
        gain, shift, mean, variance = list(self._read_constants(norm))[1:5]
        if mean is None or variance is None:
            return [plain]
        epsilon = [each for each in norm.args if isinstance(each, float)][-1]
        factor = torch.rsqrt(variance + epsilon) * (1 if gain is None else gain)
        bias = plain[2] if len(plain) > 2 else None
        bias = ((0 if bias is None else bias) - mean) * factor + (0 if shift is None else shift)
        if "transpose" in get_op(node) or (get_op(node) == "convolution" and node.args[6]):
            groups = len(factor) // weight.shape[1]
            grouped = weight.reshape(groups, -1, weight.shape[1], weight[0, 0].numel())
            folded = grouped * factor.view(groups, 1, -1, 1)
        elif len(factor) == len(weight):
            folded = weight.flatten(1) * factor[:, None]
        else:
            return [plain]
        return [plain, [None, folded.reshape(weight.shape), bias]]

    def _read_constants(self, node: Node) -> Iterator[torch.Tensor | None]:
        arguments: tuple[object, ...] = fx.map_arg(node.args, self._model.constants.get)
        for value in arguments:
            if isinstance(value, int | float):
                value = torch.tensor(float(value))
            yield value if isinstance(value, torch.Tensor) and is_float(value) else None

    def _rounds_to(self, value: torch.Tensor, node: Node) -> bool:
        held, grid = self._rounded.constants[node], self._quantizers[node].grid
        if grid is None or not is_float(value) or value.numel() != held.numel():
            return False
        value = value.reshape(held.shape)
        step = grid.spread(held)[0]
        # Clipping makes any large number round to the end of the range.
        is_near = bool(((value - held).abs_() <= step + 1e-5 * held.abs()).all())
        if not is_near and (held.numel() == 1 or not _is_alike(value, held)):
            return False
        # Folding in another order can move a value to the next integer, but only a few of them.
        error = (grid.round(value) - held).abs_().sub_(held.abs(), alpha=1e-5).div_(step)
        return bool(error.max() < 1.5 and (error > 0.5).sum() <= 0.01 * held.numel())


def _is_alike(first: torch.Tensor, second: torch.Tensor) -> bool:
    cosine = torch.cosine_similarity(first.flatten(), second.flatten(), dim=0)
    return bool(cosine > _LEAST_COSINE)
