"""Which origin and which op answer for a value."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from torch.fx import Node

from etymon._diverge.evaluation import Span, is_view, only_moves
from etymon._diverge.probe import Probe, Tap
from etymon._diverge.reference import Reference, get_maker
from etymon._diverge.tolerance import Verdict
from etymon._origin import Op, Origin
from etymon._program import Program
from etymon._verdict import Comparison, Finding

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

    def narrow(self, wrong: Finding, span: Span) -> Finding:
        """Blames an op without an origin among those of a wrong value, and a node without an op."""
        # Another compiler, or a file without marks, may have dropped any origin.
        if not self._probe.has_marks:
            return wrong
        # Passes share constants, and drop their origins as they do.
        work = (op for op in wrong.ops if not op.name.startswith("tosa.const"))
        if added := [op for op in work if all(each.kind == "location" for each in op.origins)]:
            wrong = dataclasses.replace(wrong, op=_pick(added, wrong.origin))
        if lost := next(filter(self._is_lost, span.nodes), None):
            origin = self.identify(lost)[0]
            return dataclasses.replace(wrong, origin=origin, result=0, is_view=False, _unseen=0)
        return wrong

    def _is_lost(self, node: Node) -> bool:
        is_held = node.name in self._probe.origins
        return not is_held and not only_moves(node) and self._reference.needs_op(node)


def _pick(ops: Sequence[Op], origin: Origin) -> Op | None:
    """Returns the op that does the main work of a node."""

    def rank(op: Op) -> tuple[bool, bool, bool, int]:
        name = op.name.removeprefix("tosa.")
        return origin in op.origins, name in _MAIN, name not in _AUXILIARY, op.index

    return max(ops, key=rank, default=None)
