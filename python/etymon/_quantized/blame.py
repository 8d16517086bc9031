"""Blame by experiment: the output's error with one quantizer on, and all others off.

The first drop in SQNR misleads. An outlier channel raises its own layer's SQNR, since it holds
most of the power, and lowers that of the next layer, which is innocent.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any, Literal

import torch
from torch.fx import Node

from etymon import _core
from etymon._comparison.result import Cause
from etymon._quantized.graph import Plan, get_op, is_view
from etymon._quantized.pairs import Join, Pair
from etymon._quantized.progress import show_progress
from etymon._quantized.quantizers import Quantizer, take_rounded
from etymon._quantized.sums import add_outputs

# Like views, these give values that they got, or zero, so the same rounding again does nothing.
_SELECTING = ("max_pool1d", "max_pool2d", "relu")
# Each round has this share of the samples, and passes on what is within these dB of the leaders.
_ROUNDS = ((1 / 8, 4.0), (1 / 2, 1.5), (1.0, 0.0))
_FEWEST_SAMPLES = 2


@dataclass(eq=False)
class Suspect:
    """A layer's weights, or its activations, with what has been measured of them so far."""

    pair: Pair
    part: Literal["weights", "activations"]
    quantizers: list[Quantizer] = field(default_factory=list)
    sums: _core.ErrorSums = field(default_factory=lambda: _core.ErrorSums(1))
    samples_done: int = 0

    def describe(self) -> Cause:
        return Cause(self.pair.origin, self.part, self.sums.sqnr())


class Blame:
    def __init__(self, join: Join, samples: list[list[Any]]) -> None:
        self._join, self._samples = join, samples
        self._suspects = _list_suspects(join)
        self._is_sorted = False

    def rank(self, count: int) -> list[Suspect]:
        """Screens all suspects on a few samples, and goes on only with those that may lead."""
        if not count or not self._suspects:
            return []
        self._put_hardest_first()
        suspects = self._suspects
        for share, margin in _ROUNDS:
            wanted = max(_FEWEST_SAMPLES, math.ceil(share * len(self._samples)))
            self._measure(suspects, min(wanted, len(self._samples)))
            suspects = sorted(suspects, key=lambda suspect: suspect.sums.sqnr())
            limit = suspects[:count][-1].sums.sqnr() + margin
            suspects = [suspect for suspect in suspects if not suspect.sums.sqnr() > limit]
        return suspects[:count]

    def _put_hardest_first(self) -> None:
        """A quantizer that clips only a rare sample must meet that sample in the first round."""
        if self._is_sorted:
            return
        noises = []
        for inputs in self._samples:
            pairs = zip(self._join.exact.run(inputs), self._join.rounded.run(inputs), strict=True)
            tensors = [(a, b) for a, b in pairs if isinstance(a, torch.Tensor)]
            noises.append(sum(float((a.double() - b.double()).square().sum()) for a, b in tensors))
        hardest = max(range(len(noises)), key=noises.__getitem__)
        self._samples.insert(0, self._samples.pop(hardest))
        self._is_sorted = True

    def _measure(self, suspects: list[Suspect], samples: int) -> None:
        exact, rounded = self._join.exact, self._join.rounded
        plans = {
            suspect: Plan(
                exact.graph, {x.node: rounded.functions[x.node] for x in suspect.quantizers}, exact
            )
            for suspect in suspects
            if suspect.samples_done < samples
        }
        first = min(suspect.samples_done for suspect in suspects)
        total = sum(samples - suspect.samples_done for suspect in plans)
        with show_progress("Trying quantizers", total) as advance:
            for index in range(first, samples):
                # All that lies before a quantizer is the same in every experiment.
                values = exact.record(self._samples[index])
                for suspect, plan in plans.items():
                    if suspect.samples_done == index:
                        add_outputs(suspect.sums, values[exact.graph.output], plan.rerun(values))
                        suspect.samples_done += 1
                        advance()


def _list_suspects(join: Join) -> list[Suspect]:
    suspects: dict[tuple[Pair, str], Suspect] = {}
    homes: dict[Node, Suspect] = {}
    for node, quantizer in join.quantizers.items():
        pair = join.owners.get(node)
        if pair is None or (quantizer.is_frozen and node not in join.weights.values):
            continue
        earlier = _find_earlier(join, node)
        if earlier and earlier.node in homes and earlier.grid and earlier.grid == quantizer.grid:
            suspect = homes[earlier.node]
        else:
            part: Literal["weights", "activations"] = "activations" if quantizer.uses else "weights"
            suspect = suspects.setdefault((pair, part), Suspect(pair, part))
        suspect.quantizers.append(quantizer)
        homes[node] = suspect
    return list(suspects.values())


def _find_earlier(join: Join, node: Node) -> Quantizer | None:
    """Returns the quantizer whose values reach the quantizer ``node`` unchanged."""
    while node.all_input_nodes:
        node = node.all_input_nodes[0]
        if node in join.quantizers:
            return join.quantizers[node]
        if not (node.target is take_rounded or is_view(node) or get_op(node) in _SELECTING):
            break
    return None
