"""Which integer tensor of a program is which quantizer's.

An op's origin names a node of the float model, which may have several quantizers, and a backend
lays tensors out as it likes. So origins only give candidates, and the values of one sample decide.
"""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import torch
from torch.fx import Node

from etymon import _core
from etymon._diverge.probe import run_part
from etymon._diverge.simulation import Point, Simulation
from etymon._errors import EtymonError
from etymon._origin import Op
from etymon._program import Program

Levels = Mapping[Node, torch.Tensor]
# What these give is checked with the op that reads it.
_MOVES = ("const", "identity", "reshape", "transpose", "slice", "tile", "pad", "bitwise_xor")
_MOST_GUESSES = 24
_LEAST_CORRELATION = 0.3


class Join(NamedTuple):
    """How the value of a node becomes one of the program."""

    node: Node
    permutation: tuple[int, ...]
    offset: int = 0
    """The program may hold unsigned bytes less 128."""

    def lay_out(self, levels: Levels, shape: tuple[int, ...]) -> torch.Tensor:
        return (levels[self.node] + self.offset).permute(self.permutation).reshape(shape)


class Outcome(NamedTuple):
    agreed: int
    """How many values are within a step of the model's; ``alike`` also counts similar ones."""
    alike: int
    joins: dict[int, Join]


class Cuts:
    """A program in parts, each of which computes one narrow integer tensor or one output."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.taps = _core.Taps(program._core)
        self.facts = self.taps.values()
        variables = self.taps.variables().values()
        self.inputs = list(range(len(program._core.signature()[0])))
        self.inputs += [first for first, _ in variables if first is not None]
        self.outputs = self.taps.outputs() + [last for _, last in variables if last is not None]
        inner = [
            value
            for value, (index, dtype, _) in enumerate(self.facts)
            if index is not None
            and dtype in ("int8", "int16")
            and program._ops[index].name.removeprefix("tosa.") not in _MOVES
        ]
        self.taps.select([])
        self.choose([value for value in inner if self.taps.slice(value).inputs])

    def choose(self, inner: list[int]) -> None:
        self.order = sorted({*inner, *self.outputs}.difference(self.inputs))
        self.taps.select(self.order)
        self.parts = {value: self.taps.slice(value) for value in self.order}
        self._cores: dict[int, _core.Program] = {}

    def get_shape(self, value: int) -> tuple[int, ...]:
        return tuple(self.facts[value][2])

    def get_ops(self, value: int) -> list[Op]:
        ops = (self.program._ops[index] for index in self.taps.ops(self.parts[value]))
        return [op for op in ops if not op.name.startswith("tosa.const")]

    def get_core(self, value: int) -> _core.Program:
        if value not in self._cores:
            self._cores[value] = self.taps.extract(self.parts[value])
        return self._cores[value]

    def compute(self, value: int, values: Mapping[int, torch.Tensor]) -> torch.Tensor:
        return run_part(self.get_core(value), self.gather(value, values))[0]

    def gather(self, value: int, values: Mapping[int, torch.Tensor]) -> list[torch.Tensor]:
        # Through int32, a level beyond 127 wraps to the byte with the same bits.
        return [
            values[each].int() if self.facts[each][1] == "int8" else values[each]
            for each in self.parts[value].inputs
        ]


def measure_steps(actual: torch.Tensor, expected: torch.Tensor) -> torch.Tensor:
    """TOSA cannot tell uint8 from int8, so the levels say which it is."""
    if actual.dtype == torch.int8 and expected.max() > 127:
        actual = actual.view(torch.uint8)
    return actual.float() - expected


class Joiner:
    def __init__(self, simulation: Simulation, cuts: Cuts, levels: Levels) -> None:
        self._simulation, self._cuts, self._levels = simulation, cuts, levels
        self._by_size: dict[int, list[Point]] = defaultdict(list)
        for point in simulation.points.values():
            self._by_size[point.shape.numel()].append(point)

    def join(self) -> dict[int, Join]:
        """A partition does not name its inputs, so each guess at them is tried."""
        guesses = itertools.product(*map(self._guess_input, self._cuts.inputs))
        distinct = (each for each in guesses if len({join.node for join in each}) == len(each))
        count = sum(not self._cuts.facts[each][1].startswith("float") for each in self._cuts.order)
        best = Outcome(0, 0, {})
        for guess in itertools.islice(distinct, _MOST_GUESSES):
            best = max(
                best,
                self._follow(dict(zip(self._cuts.inputs, guess, strict=True))),
                key=lambda each: each[:2],
            )
            if 2 * best.agreed > count:
                break
        if 2 * best.alike <= count and count:
            raise EtymonError(
                "the program was not made from this quantized model: "
                f"only {best.alike} of its {count} integer tensors are like one of the model's"
            )
        return best.joins

    def _find_own_input(self, value: int) -> Node | None:
        """A whole program takes the model's inputs in order, and its buffers by their names."""
        reference, variables = self._simulation.reference, self._cuts.taps.variables()
        for buffer, (node, _) in reference.updates.items():
            if value in (variables[name][0] for name in (buffer, node.name) if name in variables):
                return node
        count = len(self._cuts.program._core.signature()[0])
        return reference.inputs[value] if value < count == len(reference.inputs) else None

    def _guess_input(self, value: int) -> list[Join]:
        _, dtype, shape = self._cuts.facts[value]
        if node := self._find_own_input(value):
            example = self._levels[node]
            if (str(example.dtype), list(example.shape)) == (f"torch.{dtype}", shape):
                return [Join(node, tuple(range(len(shape))))]
        readers = [each for each, part in self._cuts.parts.items() if value in part.inputs]
        names = set().union(*map(self._get_names, readers))
        points = self._by_size[math.prod(shape)] if dtype.startswith(("int", "uint")) else []
        joins = [
            join
            for point in sorted(points, key=lambda point: not point.readers & names)
            for join in self._list_layouts(point, value)
            if [point.shape[axis] for axis in join.permutation] == shape
        ]
        if not joins:
            raise EtymonError(
                f"the program was not made from this quantized model: its input {value} is "
                f"{dtype}{shape}, like no input or quantized tensor of the model"
            )
        named = [join for join in joins if self._simulation.points[join.node].readers & names]
        return (named or joins)[:4]

    def _follow(self, joins: dict[int, Join]) -> Outcome:
        cuts, agreed, alike = self._cuts, 0, 0
        # The program goes on from the model's value, where it has one like it.
        values = {
            each: join.lay_out(self._levels, cuts.get_shape(each)) for each, join in joins.items()
        }
        # What the program itself has for the values that are only somewhat like the model's.
        doubted: dict[int, torch.Tensor] = {}
        for value in cuts.order:
            sources = [each for each in cuts.parts[value].inputs if each in doubted]
            actual = cuts.compute(value, values | doubted)
            join = self._find_equal(value, actual)
            if join:
                # They were steps on the way to this value, and no values of the model.
                for each in sources:
                    values[each] = doubted.pop(each)
                    del joins[each]
            elif sources:
                actual = cuts.compute(value, values)
                join = self._find_equal(value, actual)
            agreed += join is not None
            is_alike = join is not None
            if not join:
                join, is_alike = self._find_similar(value, actual)
                doubted[value] = actual
            alike += is_alike
            values[value] = join.lay_out(self._levels, actual.shape) if join else actual
            if join:
                self._drop_unclamped(value, join, joins)
                joins[value] = join
            doubted = {each: own for each, own in doubted.items() if each in joins}
        return Outcome(agreed, alike, joins)

    def _drop_unclamped(self, value: int, join: Join, joins: dict[int, Join]) -> None:
        """The operand of a clamp may be equal to its result on this sample alone."""
        if [op.name for op in self._cuts.get_ops(value)][-1:] == ["tosa.clamp"]:
            for each in self._cuts.parts[value].inputs:
                if each in joins and joins[each].node is join.node and each in self._cuts.parts:
                    del joins[each]

    def _find_equal(self, value: int, actual: torch.Tensor) -> Join | None:
        best: tuple[float, Join | None] = (math.inf, None)
        for join in self._list_candidates(value, actual):
            steps = measure_steps(actual, join.lay_out(self._levels, actual.shape)).abs()
            # A tensor of few levels is within a step of many others.
            if steps.max() <= 1 and (mean := steps.mean().item()) < min(best[0], 0.5):
                best = (mean, join)
        return best[1]

    def _find_similar(self, value: int, actual: torch.Tensor) -> tuple[Join | None, bool]:
        """Also tells whether the two values are alike."""

        def correlate(join: Join) -> float:
            expected = join.lay_out(self._levels, actual.shape)
            pair = torch.stack([expected + measure_steps(actual, expected), expected])
            return pair.flatten(1).corrcoef()[0, 1].nan_to_num().item()

        candidates = list(self._list_candidates(value, actual))
        # A very wrong value is about as like the model's in one layout as in another.
        best = max(
            candidates,
            key=lambda join: correlate(join) + _LEAST_CORRELATION * self._is_usual(join, value),
            default=None,
        )
        # A layer with weights has one quantizer, however wrong its value is.
        is_sure = len({join.node for join in candidates}) == 1 and any(
            "conv" in op.name or "matmul" in op.name for op in self._cuts.get_ops(value)
        )
        is_alike = best is not None and correlate(best) > _LEAST_CORRELATION
        return (best if is_alike or is_sure else None), is_alike

    def _is_usual(self, join: Join, value: int) -> bool:
        """Whether it has the program's shape, with the channels of an image last."""
        shape = self._levels[join.node].shape
        order = [axis for axis in join.permutation if shape[axis] > 1]
        fits = [shape[axis] for axis in order] == [x for x in self._cuts.get_shape(value) if x > 1]
        return fits and order == sorted(order, key=lambda x: (x == 1 and len(shape) > 3, x))

    def _get_names(self, value: int) -> set[str | None]:
        origins = [origin for op in self._cuts.get_ops(value) for origin in op.origins]
        return {origin.from_node[-1][0] for origin in origins if origin.from_node}

    def _list_candidates(self, value: int, actual: torch.Tensor) -> Iterator[Join]:
        if actual.is_floating_point():
            return
        points, names = self._by_size[actual.numel()], self._get_names(value)
        for point in [each for each in points if each.names & names] or points:
            yield from self._list_layouts(point, value)

    def _list_layouts(self, point: Point, value: int) -> Iterator[Join]:
        """The order as it is, channels last, and each order that gives the program's shape."""
        axes = [axis for axis, size in enumerate(point.shape) if size > 1]
        ones = [axis for axis, size in enumerate(point.shape) if size == 1]
        sizes = [size for size in self._cuts.get_shape(value) if size > 1]
        rank = len(point.shape)
        orders = [tuple(range(rank)), (0, *range(2, rank), 1) if rank > 2 else tuple(range(rank))]
        orders += [
            (*ones, *order)
            for order in itertools.islice(itertools.permutations(axes), 720)
            if [point.shape[axis] for axis in order] == sizes
        ]
        distinct = {
            tuple(axis for axis in order if axis in axes): order for order in reversed(orders)
        }
        for order in reversed(distinct.values()):
            for offset in (0, -128) if 127 < point.highest < 256 else (0,):
                yield Join(point.node, order, offset)
