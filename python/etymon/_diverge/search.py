"""Checking one program, and finding the first pass that makes a program wrong."""

from __future__ import annotations

from etymon import _core
from etymon._diverge.judge import Judge
from etymon._diverge.reference import Reference
from etymon._diverge.result import Divergence
from etymon._diverge.tolerance import Tolerance
from etymon._errors import EtymonError
from etymon._program import Program


def check_program(reference: Reference, program: Program, tolerance: Tolerance) -> Divergence:
    judge = Judge(reference, program, tolerance)
    judge.judge_ops()
    judge.judge_build()
    return judge.report()


def check_passes(
    reference: Reference, program: Program, tolerance: Tolerance, pipeline: str
) -> Divergence:
    steps: list[tuple[str | None, int | None, _core.Program]] = [(None, None, program._core)]
    steps += _core.run_passes(program._core, pipeline)
    judges = []
    for name, number, core in steps:
        try:
            state = Program(core, program._unflatten) if name else program
            judges.append(Judge(reference, state, tolerance))
            judges[-1].judge_ops()
            if number == steps[-1][1]:
                judges[-1].judge_build()
        except EtymonError as error:
            if name is None:
                raise
            raise EtymonError(
                f"cannot check what pass {number}, {name}, leaves; all is right before it: "
                + str(error).partition("\n")[0]
            ) from error
        if judges[-1].has_wrong_op():
            break

    # A normal build is compiled whole, so earlier ones are tried only if the last is wrong.
    if any(finding.kind == "fused" for finding in judges[-1].report().findings):
        for judge in judges[:-1]:
            judge.judge_build()
    guilty = next((at for at, judge in enumerate(judges) if judge.has_wrong_op()), None)
    return judges[-1].report() if guilty is None else judges[guilty].report(*steps[guilty][:2])
