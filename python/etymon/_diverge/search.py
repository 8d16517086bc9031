"""Checking one program, and finding the first pass that makes a program wrong."""

from __future__ import annotations

from etymon import _core
from etymon._diverge.integers import IntegerJudge
from etymon._diverge.judge import Judge
from etymon._diverge.reference import Reference
from etymon._diverge.result import Divergence
from etymon._diverge.tolerance import Tolerance
from etymon._errors import EtymonError
from etymon._program import Program
from etymon._quantized.simulation import Simulation


def _make_judge(
    reference: Reference, program: Program, tolerance: Tolerance
) -> Judge | IntegerJudge:
    if Simulation(reference).points:
        return IntegerJudge(reference, program)
    return Judge(reference, program, tolerance)


def check_program(reference: Reference, program: Program, tolerance: Tolerance) -> Divergence:
    judge = _make_judge(reference, program, tolerance)
    judge.judge_ops()
    if not judge.has_wrong_op():
        judge.judge_build()
    return judge.report()


def check_passes(
    reference: Reference, program: Program, tolerance: Tolerance, pipeline: str
) -> Divergence:
    ran, failure = _core.run_passes(program._core, pipeline)
    steps = [(None, None, program)] + [
        (name, number, Program(core, program._unflatten)) for name, number, core in ran
    ]
    judges: list[Judge | IntegerJudge] = []
    for name, number, state in steps:
        try:
            judge = _make_judge(reference, state, tolerance)
            judge.judge_ops()
        except EtymonError as error:
            if name is None:
                raise
            reason = str(error).partition("\n")[0]
            raise EtymonError(
                f"all is right before pass {number}, {name}, but its result cannot be checked: "
                f"{reason}"
            ) from error
        if judge.has_wrong_op():
            return judge.report(name, number)
        judges.append(judge)
    if failure:
        raise EtymonError(failure)

    # A normal build is compiled whole, so the earlier ones are tried only if the last is wrong.
    if judges[-1].judge_build():
        return judges[-1].report()
    guilty = next((at for at, judge in enumerate(judges[:-1]) if not judge.judge_build()), -1)
    return judges[guilty].report(*steps[guilty][:2])
