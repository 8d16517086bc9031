"""Checking one program, and finding the first pass that makes a program wrong."""

from __future__ import annotations

from functools import partial

from etymon import _core
from etymon._calling import Arguments
from etymon._diverge.calls import Course
from etymon._diverge.integers import IntegerJudge
from etymon._diverge.judge import Judge
from etymon._diverge.reference import Reference
from etymon._diverge.simulation import Simulation
from etymon._diverge.tolerance import Tolerance
from etymon._errors import EtymonError
from etymon._program import Divergence, Program


def _judge_call(
    reference: Reference, program: Program, tolerance: Tolerance
) -> Judge | IntegerJudge:
    program = reference.choose_shape(program)
    if Simulation(reference).points:
        return IntegerJudge(reference, program)
    return Judge(reference, program, tolerance)


def _make_judge(
    reference: Reference, program: Program, tolerance: Tolerance, calls: list[Arguments] | None
) -> Judge | IntegerJudge | Course:
    if calls:
        return Course(reference, program, calls, partial(_judge_call, tolerance=tolerance))
    if program._stream:
        program = program.fork()
        program.reset()
    return _judge_call(reference, program, tolerance)


def check_program(
    reference: Reference, program: Program, tolerance: Tolerance, calls: list[Arguments] | None
) -> Divergence:
    judge = _make_judge(reference, program, tolerance, calls)
    judge.judge_ops()
    if not judge.has_wrong_op():
        judge.judge_build()
    return judge.report()


def check_passes(
    reference: Reference,
    program: Program,
    tolerance: Tolerance,
    calls: list[Arguments] | None,
    pipeline: str,
) -> Divergence:
    # Passes run on TOSA, which a capture has for one shape at a time.
    if program._core.has_aten():
        program = reference.choose_shape(program)
    ran, failure = _core.run_passes(program._core, pipeline)
    steps = [(None, None, program)] + [
        (name, number, Program(core, program._unflatten)) for name, number, core in ran
    ]
    judges: list[Judge | IntegerJudge | Course] = []
    for name, number, state in steps:
        try:
            judge = _make_judge(reference, state, tolerance, calls)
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
