"""What a change of the quantizer's configuration would gain, measured by imitating it.

A quantizer is configured by layer, and rounds both what a layer reads and what it gives. So an
activation leaves int8 only if the layer that makes it and those that read it all do.
"""

from __future__ import annotations

from functools import partial
from typing import Any, Literal

import torch
from torch.fx import Node

from etymon import _core
from etymon._comparison.result import Advice, Precision
from etymon._quantized.blame import Suspect
from etymon._quantized.graph import Function, Plan, get_op
from etymon._quantized.pairs import Join, Pair
from etymon._quantized.progress import show_progress
from etymon._quantized.quantizers import Grid, Quantizer, pass_through, take_exact
from etymon._quantized.settings import Recipe, list_settings
from etymon._quantized.sums import add_outputs
from etymon._quantized.weights import is_convolution

# Arm's 16-bit configuration allows no finer step.
_LEAST_WIDE_SCALE = 2**-12


class Adviser:
    def __init__(self, join: Join, samples: list[list[Any]]) -> None:
        self._join, self._samples = join, samples

    def advise(self, suspects: list[Suspect]) -> list[Advice]:
        """Tries each suspect alone, then the first two together, the first three, and so on."""
        if not suspects:
            return []
        groups = [[suspect] for suspect in suspects]
        groups += [suspects[:count] for count in range(2, len(suspects) + 1)]
        trials: list[tuple[list[Suspect], Literal["float", "integer"], Recipe]] = []
        for group in groups:
            layers = [pair for suspect in group for pair in self._list_layers(suspect)]
            trials.append((group, "float", self._add_inputs(dict.fromkeys(layers))))
            wider = self._widen(group)
            if wider and all(wider != recipe for _, _, recipe in trials):
                trials.append((group, "integer", wider))
        now, *sqnrs = self._measure([{}, *(recipe for _, _, recipe in trials)])
        return [
            Advice(
                causes=tuple(suspect.describe() for suspect in group),
                remedy=remedy,
                sqnr=sqnr,
                gain=0.0 if sqnr == now else sqnr - now,
                settings=list_settings(self._join, recipe),
            )
            for (group, remedy, recipe), sqnr in zip(trials, sqnrs, strict=True)
        ]

    def _list_layers(self, suspect: Suspect) -> list[Pair]:
        """The layers to configure. Readers that share the range pass it on to their own."""
        layers = [suspect.pair]
        for pair in layers if suspect.part == "activations" else ():
            if pair is suspect.pair or self._shares_range(pair):
                readers = [x for each in self._list_borders(pair) for x in each.uses]
                for owner in map(self._join.owners.get, readers):
                    if owner and owner not in layers:
                        layers.append(owner)
        return layers

    def _add_sharers(self, layers: list[Pair]) -> list[Pair]:
        """Adds the pools and views before ``layers`` that take over the range of their input.

        Right after those, a 16-bit layer would calibrate a new, narrower range, which no
        measurement here could foresee.
        """
        for pair in layers:
            for source in (x for node in pair.nodes for x in node.all_input_nodes):
                owner = self._join.owners.get(source)
                if owner and owner not in layers and self._shares_range(owner):
                    layers.append(owner)
        return layers

    def _list_borders(self, pair: Pair) -> list[Quantizer]:
        return [self._join.quantizers[x] for x in pair.nodes if x in self._join.borders]

    def _shares_range(self, pair: Pair) -> bool:
        if pair.quantizer is None:
            return get_op(pair.end) in ("unbind", "split", "chunk", "getitem")
        return any(
            each.grid == pair.quantizer.grid and not set(each.uses).isdisjoint(pair.nodes)
            for each in self._join.quantizers.values()
            if each is not pair.quantizer
        )

    def _find_kernel(self, pair: Pair) -> tuple[Quantizer, int] | None:
        """Returns the quantizer of a convolution's or linear layer's weight, and its axis."""
        for node in pair.nodes:
            if _is_weighted(node):
                weight = node.args[2 if get_op(node) == "addmm" else 1]
                # A decomposed linear layer transposes its weight.
                if isinstance(weight, Node) and get_op(weight) in ("t", "permute"):
                    weight = weight.args[0]
                if isinstance(weight, Node) and weight in self._join.rounded.constants:
                    quantizer = self._join.quantizers.get(weight)
                    return (quantizer, int("transpose" in get_op(node))) if quantizer else None
        return None

    def _read_precision(self, pair: Pair) -> Precision:
        kernel = self._find_kernel(pair)
        weights, result = kernel and kernel[0].grid, pair.quantizer and pair.quantizer.grid
        return Precision(
            activation_bits=16 if result and _count_bits(result) > 8 else 8,
            weight_bits=_count_bits(weights) if weights else 8,
            per_channel=not weights or weights.axis is not None,
        )

    def _is_quantized(self, pair: Pair) -> bool:
        """A layer that was left in float has weights that no quantizer rounds."""
        is_weighted = any(map(_is_weighted, pair.nodes))
        return not is_weighted or self._find_kernel(pair) is not None

    def _widen(self, group: list[Suspect]) -> Recipe:
        """Activations get 16 bits, and weights get 8 bits with a scale for each channel."""
        recipe: dict[Pair, Precision] = {}
        for suspect in group:
            if not all(each.grid for each in suspect.quantizers):
                continue  # A scale that is computed from each sample has no range to keep.
            layers = self._list_layers(suspect)
            if suspect.part == "activations":
                layers = self._add_sharers(layers)
            for pair in filter(self._is_quantized, layers):
                old = recipe.get(pair, self._read_precision(pair))
                if suspect.part == "activations":
                    recipe[pair] = Precision(16, old.weight_bits, old.per_channel)
                elif old.weight_bits < 8 or not old.per_channel:
                    recipe[pair] = Precision(old.activation_bits, 8, True)
        is_new = any(new != self._read_precision(pair) for pair, new in recipe.items())
        return self._add_inputs(dict(recipe)) if is_new else {}

    def _add_inputs(self, recipe: Recipe) -> Recipe:
        """An input goes with its readers: quantizers differ in whether they round it anyway."""
        for pair in self._join.pairs:
            if pair.end.op == "placeholder" and pair.quantizer and pair not in recipe:
                readers = map(self._join.owners.get, pair.quantizer.uses)
                wishes = [recipe[x] for x in readers if x in recipe]
                if None in wishes:
                    recipe[pair] = None
                elif any(each and each.activation_bits == 16 for each in wishes):
                    recipe[pair] = Precision(16, 8, True)
        return recipe

    def _imitate(self, recipe: Recipe) -> dict[Node, Function]:
        join = self._join
        changes: dict[Node, Function] = {}
        for node, quantizer in join.quantizers.items():
            owner = join.owners.get(node)
            if owner not in recipe:
                continue
            precision = recipe[owner]
            if precision is None and not quantizer.uses:
                changes[node] = join.exact.functions[node]
            for reader, use in quantizer.uses.items():
                # The model's output has no reader that would round it again.
                other = join.owners.get(reader, owner)
                if other not in recipe and self._is_quantized(other):
                    continue
                sides = [each for each in (precision, recipe.get(other)) if each]
                if not sides:
                    changes[use] = take_exact
                elif all(side.activation_bits == 16 for side in sides) and quantizer.grid:
                    changes[use] = partial(_take_wide, _widen_grid(quantizer.grid))
        for pair, precision in recipe.items():
            old, kernel = self._read_precision(pair), self._find_kernel(pair)
            if precision and kernel:
                node = kernel[0].node
                if (precision.weight_bits, precision.per_channel) != (
                    old.weight_bits,
                    old.per_channel,
                ):
                    rounded = _round_per_channel(join.exact.constants[node], kernel[1])
                    changes[node] = partial(pass_through, rounded)
            for node in pair.nodes if precision else ():
                constant = join.quantizers.get(node)
                if not constant or constant.uses or not constant.grid:
                    continue
                if _count_bits(constant.grid) > 16:
                    # A bias has the scale of the input times that of the weight: it gets finer.
                    changes[node] = join.exact.functions[node]
                elif not kernel and precision and precision.activation_bits == 16:
                    # Other constants, such as a norm's gain, are quantized as activations are.
                    wide = _widen_grid(constant.grid).round(join.exact.constants[node])
                    changes[node] = partial(pass_through, wide)
        return changes

    def _measure(self, recipes: list[Recipe]) -> list[float]:
        rounded = self._join.rounded
        plans = [Plan(rounded.graph, self._imitate(recipe), rounded) for recipe in recipes]
        sums = [_core.ErrorSums(1) for _ in plans]
        with show_progress("Trying remedies", len(self._samples)) as advance:
            for inputs in self._samples:
                wanted, values = self._join.model.run(inputs), rounded.record(inputs)
                for plan, each in zip(plans, sums, strict=True):
                    add_outputs(each, wanted, plan.rerun(values))
                advance()
        return [each.sqnr() for each in sums]


def _is_weighted(node: Node) -> bool:
    return is_convolution(node) or get_op(node) in ("linear", "addmm")


def _count_bits(grid: Grid) -> int:
    return (grid.highest - grid.lowest).bit_length()


def _widen_grid(grid: Grid) -> Grid:
    """The calibrated range stays, so what was clipped still is, but for the new symmetry."""
    if _count_bits(grid) > 8:
        return grid
    scales = (
        max(max(grid.highest - zero, zero - grid.lowest) * scale / 32767, _LEAST_WIDE_SCALE)
        for scale, zero in zip(grid.scales, grid.zero_points, strict=True)
    )
    return Grid(tuple(scales), (0,) * len(grid.scales), grid.axis, -32767, 32767)


def _take_wide(grid: Grid, rounded: Any, exact: torch.Tensor) -> torch.Tensor:
    return grid.round(exact)


def _round_per_channel(weight: torch.Tensor, axis: int) -> torch.Tensor:
    largest = weight.transpose(0, axis).flatten(1).abs().amax(1)
    scales = (largest / 127).clamp(min=torch.finfo(torch.float32).eps).tolist()
    return Grid(tuple(scales), (0,) * len(scales), axis, -127, 127).round(weight)
