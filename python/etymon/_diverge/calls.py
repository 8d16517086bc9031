"""Judging a sequence of calls, each of which starts from the state that the last one left."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from etymon._calling import Arguments
from etymon._diverge.integers import IntegerJudge
from etymon._diverge.judge import Judge
from etymon._diverge.reference import Reference
from etymon._errors import EtymonError
from etymon._program import Divergence, Program

MakeJudge = Callable[[Reference, Program], Judge | IntegerJudge]


def read_calls(calls: object) -> list[Arguments]:
    """Each call is a tuple of arguments, or a dict of keywords."""
    if not isinstance(calls, Iterable) or isinstance(calls, str | Mapping):
        raise EtymonError(f"calls must be a list of calls, not {type(calls).__name__}")
    found: list[Arguments] = []
    for step, call in enumerate(calls):
        if not isinstance(call, tuple | list | Mapping):
            kind = type(call).__name__
            raise EtymonError(f"call {step} must be a tuple of arguments or a dict, not {kind}")
        found.append(((), dict(call)) if isinstance(call, Mapping) else (tuple(call), {}))
    if not found:
        raise EtymonError("there are no calls: diverge needs at least one")
    return found


class Course:
    """Has what the search needs of ``Judge``. It stops at the first call with a finding.

    The model takes over the program's state at each step, as each node takes over its operands.
    So rounding does not pile up, and a fault shows in the call that makes it.
    """

    def __init__(
        self, reference: Reference, program: Program, calls: list[Arguments], make: MakeJudge
    ) -> None:
        self._reference, self._program, self._calls, self._make = reference, program, calls, make
        self._step = 0
        self._judge: Judge | IntegerJudge

    def judge_ops(self) -> None:
        stream = self._program.fork()
        stream.reset()
        state: Mapping[str, Any] = {}
        for step, (args, kwargs) in enumerate(self._calls):
            self._step = step
            try:
                self._judge = self._make(self._reference.bind(args, kwargs, state), stream)
                self._judge.judge_ops()
                if self._judge.has_wrong_op() or not self._judge.judge_build():
                    return
            except EtymonError as error:
                raise EtymonError(f"call {self._step}: {error}") from error
            if not self._judge.report().ok:
                return
            stream, state = self._judge.advance(stream)

    def has_wrong_op(self) -> bool:
        return self._judge.has_wrong_op()

    def judge_build(self) -> bool:
        """Each call's build was judged with its ops."""
        return True

    def report(self, pass_name: str | None = None, pass_number: int | None = None) -> Divergence:
        result = self._judge.report(pass_name, pass_number)
        findings = [dataclasses.replace(each, step=self._step) for each in result.findings]
        return dataclasses.replace(result, findings=findings, steps=self._step + 1)
