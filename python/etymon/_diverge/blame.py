"""Which origin and which op answer for a value."""

from __future__ import annotations

import dataclasses

from torch.fx import Node

from etymon._diverge.evaluation import Span, is_view, only_moves
from etymon._diverge.probe import Probe, Tap
from etymon._diverge.reference import Reference, get_maker
from etymon._diverge.result import Comparison
from etymon._diverge.tolerance import Verdict
from etymon._origin import Op, Origin
from etymon._program import Program

_AUXILIARY = ("cast", "const", "const_shape", "identity", "reshape", "transpose")
_MAIN = ("conv2d", "conv3d", "depthwise_conv2d", "matmul", "transpose_conv2d")


class Blame:
    def __init__(self, reference: Reference, program: Program, probe: Probe) -> None:
        self._reference = reference
        self._probe = probe
        self._ops = program._ops
        self._on_ops = {
            origin.node: origin
            for op in self._ops
            for origin in op.origins
            if origin.graph == "main" and origin.kind != "location"
        }

    def identify(self, node: Node) -> tuple[Origin, int]:
        """Returns the fields of a ``Value``."""
        maker, result = get_maker(node)
        origin = self._on_ops.get(maker.name) or self._reference.find_origin(maker)
        return origin, result

    def place(self, node: Node) -> str:
        origin = self.identify(node)[0]
        line = f"{origin.source}: " if origin.source else ""
        return f"{line}{origin.target} (node {origin.node})"

    def describe(self, node: Node, tap: Tap, verdict: Verdict, drift: float) -> Comparison:
        core = self._probe.core
        ops = tuple(self._ops[index] for index in core.ops(core.slice(tap.value)))
        (origin, result), view = self.identify(node), is_view(node)
        error, ratio = verdict.max_abs_error, verdict.ratio
        return Comparison(origin, result, view, _pick(ops, origin), ops, error, ratio, drift)

    def narrow(self, wrong: Comparison, tap: Tap, span: Span) -> Comparison:
        """Looks among the ops of a wrong value for one that someone has added."""
        if not self._probe.has_marks:
            return wrong
        index, intercepted = self._probe.core.find_stray(self._probe.core.slice(tap.value))
        if index is None:
            return wrong
        wrong = dataclasses.replace(wrong, op=self._ops[index])
        taps = self._probe.taps
        # It takes the place of a node that has no op left, or else changes the value that it reads.
        nodes = [n for n in span.nodes if not only_moves(n) and n.name not in self._on_ops]
        nodes += [n for n in self._reference.nodes if n in taps and taps[n].value == intercepted]
        if not nodes:
            return wrong
        origin, result = self.identify(nodes[0])
        return dataclasses.replace(wrong, origin=origin, result=result, is_view=is_view(nodes[0]))


def _pick(ops: tuple[Op, ...], origin: Origin) -> Op | None:
    """Returns the op that does the main work of a node."""

    def rank(op: Op) -> tuple[bool, bool, bool, int]:
        name = op.name.removeprefix("tosa.")
        return origin in op.origins, name in _MAIN, name not in _AUXILIARY, op.index

    return max(ops, key=rank, default=None)
