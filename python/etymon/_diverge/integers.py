"""``diverge`` on a quantized model: each integer tensor must be within a step of the model's."""

from __future__ import annotations

from typing import Any

import torch

from etymon._diverge.backend import Backend, Difference
from etymon._diverge.reference import Reference
from etymon._program import Divergence, Program
from etymon._verdict import Comparison, Finding, Skipped


class IntegerJudge:
    """Has what the search needs of ``Judge``."""

    def __init__(self, reference: Reference, program: Program) -> None:
        self._program = program
        self._inputs = [reference.leaves[node] for node in reference.inputs]
        self._backend = Backend(reference, program)

    def judge_ops(self) -> None:
        self._backend.add(self._inputs)

    def advance(self, stream: Program) -> tuple[Program, dict[str, torch.Tensor]]:
        """Each part of the program is given the model's values, its state among them."""
        return stream, self._backend.state

    def has_wrong_op(self) -> bool:
        return bool(self._backend.faults)

    def judge_build(self) -> bool:
        """Integers round alike in any build."""
        return True

    def report(self, pass_name: str | None = None, pass_number: int | None = None) -> Divergence:
        differences = list(self._backend.differences.values())
        findings = [
            Finding(
                **_describe(each), **_locate(each), pass_name=pass_name, pass_number=pass_number
            )
            for each in differences
            if each.greatest > 1
        ]
        return Divergence(
            self._program,
            [Comparison(**_describe(each)) for each in differences],
            [Skipped(each.origin, 0, each.reason) for each in self._backend.skipped],
            findings,
            self._backend.save_reproducer if findings else None,
        )


def _describe(difference: Difference) -> dict[str, Any]:
    error = difference.greatest * difference.scale
    return {
        "origin": difference.origin,
        "result": 0,
        "is_view": False,
        "op": difference.op,
        "ops": difference.ops,
        "max_abs_error": error,
        "ratio": float(difference.greatest),
        "drift": error,
    }


def _locate(difference: Difference) -> dict[str, Any]:
    steps = difference.steps
    index = tuple(map(int, torch.unravel_index(steps.abs().argmax(), steps.shape)))
    expected, step = difference.expected[index].item(), 1.0
    if difference.case[2].is_floating_point():
        step = difference.scale
    return {
        "kind": "wrong",
        "index": index,
        "actual": expected + steps[index].item() * step,
        "expected": expected,
        "wrong_elements": int((steps.abs() > 1).sum()),
        "elements": steps.numel(),
    }
