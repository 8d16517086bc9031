"""The table of layers: running sums of each one's error, over a stream of samples."""

from __future__ import annotations

from typing import Any

import torch
from torch.fx import Node

from etymon import _core
from etymon._comparison.layers import Histogram, Layer
from etymon._quantized.graph import Plan, State, Values, get_op
from etymon._quantized.lineage import read_origin
from etymon._quantized.pairs import Join, Pair
from etymon._quantized.quantizers import pass_through
from etymon._quantized.sums import add_outputs, by_channel
from etymon._quantized.weights import is_batch_norm, is_convolution

_CHANNELS_LAST = ("linear", "addmm", "mm", "matmul", "bmm", "layer_norm", "embedding")


class _LayerSums:
    def __init__(self, pair: Pair, axis: int | None, channels: int) -> None:
        self.pair, self.axis = pair, axis
        self.local, self.total = _core.ErrorSums(1), _core.ErrorSums(channels)
        self.grid = pair.quantizer.grid if pair.quantizer else None
        if self.grid:
            self.counts = _core.RangeCounts(self.grid.lowest, self.grid.highest)
            self.scales = torch.tensor(self.grid.scales, dtype=torch.float32)
            self.zeros = torch.tensor(self.grid.zero_points, dtype=torch.float32)

    def count(self, value: torch.Tensor) -> None:
        if self.grid:
            self.counts.add(by_channel(value, self.grid.axis), self.scales, self.zeros)

    def finish(self) -> Layer:
        grid, histogram = self.grid, None
        if grid:
            low, high = grid.lowest - 0.5, grid.highest + 0.5
            if grid.axis is None:
                low, high = ((x - grid.zero_points[0]) * grid.scales[0] for x in (low, high))
            histogram = Histogram(tuple(self.counts.histogram()), low, high)
        return Layer(
            origin=self.pair.origin,
            fused=tuple(map(read_origin, self.pair.floats[1:])),
            local_sqnr=self.local.sqnr(),
            sqnr=self.total.sqnr(),
            channel_sqnrs=tuple(self.total.channel_sqnrs()),
            clipped=self.counts.clipped() if grid else None,
            range_used=self.counts.range_used() if grid else None,
            histogram=histogram,
        )


class Meter:
    """Runs each sample three times: in float, quantized, and each layer on the float inputs."""

    def __init__(self, join: Join) -> None:
        self._join = join
        self._output = _core.ErrorSums(1)
        self._states = (State(), State())
        self._ends = {pair.end: pair for pair in join.pairs}
        self._wanted = {pair.floats[-1] for pair in join.pairs}
        axes = _find_channel_axes(join.model)
        self._sums: dict[Node, _LayerSums] = {}
        self._results: dict[Node, _LayerSums] = {}
        for pair in join.pairs:
            if pair.is_joined:
                axis, channels = axes.get(pair.floats[-1], (None, 1))
                self._sums[pair.end] = sums = _LayerSums(pair, axis, channels)
                self._results[pair.quantizer.node if pair.quantizer else pair.end] = sums
        # The quantizer of a result is measured, and then the next layer gets the exact value.
        further = dict.fromkeys(join.borders - self._results.keys(), pass_through)
        self._local = Plan(join.rounded.graph, further, join.rounded)

    def add(self, inputs: list[Any]) -> list[Any]:
        """Each model goes on from its own state. Returns the sample with the float model's."""
        exact_state, rounded_state = self._states
        sample = [*inputs, exact_state] if exact_state else inputs
        floats: Values = {}

        def keep(node: Node, value: Any) -> Any:
            if node in self._wanted:
                floats[node] = self._join.model.protect(value)
            return value

        def accumulate(node: Node, value: Any) -> Any:
            if node in self._sums:
                self._sums[node].count(value)
            if sums := self._results.get(node):
                exact = floats[sums.pair.floats[-1]]
                sums.total.add(by_channel(exact, sums.axis), by_channel(value, sums.axis))
            return value

        def isolate(node: Node, value: Any) -> Any:
            if sums := self._results.get(node):
                exact = floats[sums.pair.floats[-1]]
                add_outputs(sums.local, [exact], [value])
                return self._local.substitute(node, value, exact)
            pair = self._ends.get(node)
            if pair and not pair.is_joined:
                return self._local.substitute(node, value, floats[pair.floats[-1]])
            return value

        model, rounded = self._join.model, self._join.rounded
        outputs = model.run(sample, keep)
        add_outputs(self._output, outputs, rounded.run([*inputs, rounded_state], accumulate))
        self._states = (model.after, rounded.after)
        self._local.run(sample, isolate)
        return sample

    def finish(self) -> tuple[float, list[Layer]]:
        return self._output.sqnr(), [sums.finish() for sums in self._sums.values()]


def _find_channel_axes(model: Plan) -> dict[Node, tuple[int, int]]:
    """Returns the axis and the number of the channels of each value that has a fixed number."""
    found: dict[Node, tuple[int, int]] = {}
    for node in model.graph.fx.nodes:
        shape = getattr(node.meta.get("val"), "shape", ())
        if node in model.constants or not shape:
            continue
        inherited = [
            found[x][0]
            for x in node.all_input_nodes
            if x in found and x.meta["val"].ndim == len(shape)
        ]
        if is_convolution(node) or is_batch_norm(node):
            axis = 1
        elif get_op(node) in _CHANNELS_LAST:
            axis = len(shape) - 1
        elif inherited:
            axis = inherited[0]
        else:
            axis = 1 if len(shape) > 3 else len(shape) - 1
        if isinstance(shape[axis], int):
            found[node] = axis, shape[axis]
    return found
