"""Which origin and which op answer for a value."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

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

    def identify(self, node: Node) -> tuple[Origin, int]:
        """Returns the fields of a ``Value``."""
        maker, result = get_maker(node)
        origin = self._probe.origins.get(maker.name) or self._reference.find_origin(maker)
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

    def narrow(self, wrong: Comparison, span: Span) -> Comparison:
        """Blames an op without an origin among those of a wrong value, and the node it replaced."""
        held = self._probe.origins
        added = [op for op in wrong.ops if all(each.kind == "location" for each in op.origins)]
        if not added or not held:
            return wrong
        wrong = dataclasses.replace(wrong, op=_pick(added, wrong.origin))
        lost = next((n for n in span.nodes if n.name not in held and not only_moves(n)), None)
        if lost is None:
            return wrong
        return dataclasses.replace(wrong, origin=self.identify(lost)[0], result=0, is_view=False)


def _pick(ops: Sequence[Op], origin: Origin) -> Op | None:
    """Returns the op that does the main work of a node."""

    def rank(op: Op) -> tuple[bool, bool, bool, int]:
        name = op.name.removeprefix("tosa.")
        return origin in op.origins, name in _MAIN, name not in _AUXILIARY, op.index

    return max(ops, key=rank, default=None)
