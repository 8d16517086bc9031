"""Whether an integer program is faithful to the quantized model, layer by layer.

Each part of the program gets the model's own integers, so that no error is handed on and a fault
shows in one place.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch.export import ExportedProgram
from torch.fx import Node
from torch.utils import _pytree

from etymon._comparison.faults import Fault, NotJoined
from etymon._diverge.joining import Cuts, Join, Joiner, Levels, measure_steps
from etymon._diverge.probe import write_reproducer
from etymon._diverge.reference import Reference
from etymon._diverge.simulation import Simulation, find_makers
from etymon._errors import EtymonError
from etymon._frontend.meta import target_name
from etymon._origin import Op, Origin
from etymon._program import Program
from etymon._verdict import make_folder

_WEIGHTED = ("aten.convolution.default", "aten.addmm.default", "aten.mm.default")
# An output in float has no scale. It gets that of this many bits over its range.
_FLOAT_BITS = 12


@dataclass
class Difference:
    """One value of the program beside the model's, on the sample where they differ most."""

    origin: Origin
    op: Op | None
    ops: tuple[Op, ...]
    scale: float
    steps: torch.Tensor
    """The program's value less the model's, in the model's layout."""
    expected: torch.Tensor
    case: tuple[int, list[torch.Tensor], torch.Tensor]
    """The value, the inputs of its part, and the right result."""

    @cached_property
    def greatest(self) -> int:
        return int(self.steps.abs().nan_to_num(2**31, 2**31).max())


class Backend:
    def __init__(self, quantized: ExportedProgram | Reference, program: Program) -> None:
        self._quantized = quantized
        self._cuts = Cuts(program)
        self._joins: dict[int, Join] = {}
        self.differences: dict[int, Difference] = {}

    def add(self, args: Sequence[Any]) -> None:
        """Checks one sample. The first also decides which values belong together."""
        if isinstance(self._quantized, ExportedProgram):
            self._quantized = Reference(self._quantized, tuple(args), None)
        inputs = [each for each in _pytree.tree_leaves(args) if isinstance(each, torch.Tensor)]
        with torch.no_grad():
            levels = self._simulation.run(inputs)
            if not self._joins:
                self._join(levels)
            self._check(inputs, levels)
        self.state = self._simulation.after

    @property
    def state(self) -> dict[str, torch.Tensor]:
        """The model's buffers, from which the next sample goes on."""
        return self._simulation.state

    @state.setter
    def state(self, values: dict[str, torch.Tensor]) -> None:
        self._simulation.state = values

    @property
    def faults(self) -> list[Fault]:
        return [
            Fault(each.op, each.origin, each.greatest)
            for each in self.differences.values()
            if each.greatest > 1
        ]

    @property
    def skipped(self) -> list[NotJoined]:
        """The layers with weights that no part of the program was matched with."""
        reference = self._simulation.reference
        joined = {join.node for join in self._joins.values()}
        ends = [self._joins[value].node for value in self._cuts.order if value in self._joins]
        checked = {node for end in ends for node in find_makers(end, joined)}
        reason = "no value of the program is like this layer's; it may be in another partition"
        return [
            NotJoined(reference.find_origin(node), reason)
            for node in reference.nodes
            if node.op == "call_function" and target_name(node) in _WEIGHTED and node not in checked
        ]

    def save_reproducer(self, folder: str | os.PathLike[str]) -> list[str]:
        """Writes the ops of the first fault, with their inputs and the right result."""
        first = next((each for each in self.differences.values() if each.greatest > 1), None)
        if first is None:
            raise EtymonError("nothing was found, so there is nothing to reproduce")
        value, inputs, expected = first.case
        return write_reproducer(make_folder(folder), self._cuts.get_core(value), inputs, [expected])

    @cached_property
    def _simulation(self) -> Simulation:
        assert isinstance(self._quantized, Reference)
        return Simulation(self._quantized)

    def _join(self, levels: Levels) -> None:
        cuts, outputs = self._cuts, self._simulation.reference.outputs
        self._joins = Joiner(self._simulation, cuts, levels).join()
        for value, node in zip(cuts.outputs, outputs, strict=False):
            shape = levels[node].shape
            if cuts.facts[value][1].startswith("float") and cuts.get_shape(value) == shape:
                self._joins.setdefault(value, Join(node, tuple(range(len(shape)))))
        cuts.choose(list(self._joins))

    def _check(self, inputs: list[torch.Tensor], levels: Levels) -> None:
        cuts = self._cuts
        values = {
            each: join.lay_out(levels, cuts.get_shape(each)) for each, join in self._joins.items()
        }
        unrounded: Levels = {}
        for value in cuts.order:
            actual = cuts.compute(value, values)
            if value not in self._joins:
                values[value] = actual
                continue
            join, expected = self._joins[value], values[value]
            point = self._simulation.points.get(join.node)
            scale = point.scale if point else _choose_scale(expected)
            steps = measure_steps(actual, expected) / (1 if point else scale)
            steps[(actual == expected) | (actual.isnan() & expected.isnan())] = 0
            if point and steps.abs().max() > 1:
                pinned = {each.node: levels[each.node] for each in self._joins.values()}
                unrounded = unrounded or self._simulation.run(inputs, pinned)
                other = measure_steps(actual, join.lay_out(unrounded, actual.shape)).round()
                steps = torch.where(other.abs() < steps.abs(), other, steps)
            known = self.differences.get(value)
            if known is None or not steps.abs().max() <= known.greatest:
                ops = cuts.get_ops(value)
                op = _blame(ops, steps, expected)
                case = (value, cuts.gather(value, values), expected.int() if point else expected)
                steps = _restore_layout(steps.round(), join, levels)
                origin = self._find_origin(op, join.node)
                self.differences[value] = Difference(
                    origin, op, tuple(ops), scale, steps, levels[join.node], case
                )

    def _find_origin(self, op: Op | None, node: Node) -> Origin:
        if op and op.origins and op.origins[0].kind == "fx" and op.origins[0].source:
            return op.origins[0]
        makers = find_makers(node, self._simulation.points)
        return self._simulation.reference.find_origin(makers[0] if makers else node)


def _choose_scale(values: torch.Tensor) -> float:
    greatest = values.abs().nan_to_num(0, 0).max().item()
    return max(float(greatest), torch.finfo(torch.float32).tiny) * 2.0**-_FLOAT_BITS


def _restore_layout(tensor: torch.Tensor, join: Join, levels: Levels) -> torch.Tensor:
    order, shape = join.permutation, levels[join.node].shape
    inverse = sorted(range(len(order)), key=order.__getitem__)
    return tensor.reshape([shape[axis] for axis in order]).permute(inverse)


def _blame(ops: list[Op], steps: torch.Tensor, expected: torch.Tensor) -> Op | None:
    """A wrong rescale keeps the order of each channel's values, and a wrong sum does not."""
    products = [op for op in ops if "conv" in op.name or op.name == "tosa.matmul"]
    rescales = [op for op in ops if op.name == "tosa.rescale"]
    if not (products and rescales):
        moves = ("tosa.reshape", "tosa.transpose")
        return next((op for op in reversed(ops) if op.name not in moves), ops[-1] if ops else None)
    expected, order = expected.reshape(-1, expected.shape[-1]).sort(0)
    actual = expected + steps.reshape(expected.shape).gather(0, order)
    inside = (expected > expected.min()) & (expected < expected.max())
    falls = (actual.diff(dim=0) < -1) & (expected.diff(dim=0) > 1) & inside[1:] & inside[:-1]
    spread = (actual.diff(dim=0).abs() > 4) & (expected.diff(dim=0) == 0) & inside[1:]
    return products[-1] if (falls | spread).any() or steps.abs().max() <= 1 else rescales[-1]
