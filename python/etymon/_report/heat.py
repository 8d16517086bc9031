"""What a report takes from a profile and from a comparison with eager."""

from __future__ import annotations

from dataclasses import dataclass

from etymon._diverge.result import Divergence
from etymon._errors import EtymonError
from etymon._profile import Profile
from etymon._program import Program


@dataclass
class Heat:
    time: dict[int, float] | None = None
    """Seconds a call, by the index of the op."""
    total: float | None = None
    error: dict[int, float] | None = None
    """Multiples of the tolerance, by the index of the op."""
    verdict: str | None = None
    first_wrong: int | None = None


def gather_heat(program: Program, profile: Profile | None, divergence: Divergence | None) -> Heat:
    """Refuses the measurements of another program, whose indices would mean other ops."""
    for given, kind in ((profile, Profile), (divergence, Divergence)):
        if given is not None and not isinstance(given, kind):
            name = kind.__name__
            raise EtymonError(f"{name.lower()} must be a {name}, not {type(given).__name__}")
    heat = Heat()
    if profile is not None:
        if any(program._ops[op.index : op.index + 1] != (op,) for op, _ in profile._costs):
            raise EtymonError("the profile is of another program")
        heat.time, heat.total = profile.by_op(), profile.total
    if divergence is not None:
        if divergence.program._ops != program._ops:
            raise EtymonError("the divergence is of another program; report on its .program")
        heat.error, heat.verdict = divergence.by_op(), state_verdict(divergence)
        if divergence.first and divergence.first.op:
            heat.first_wrong = divergence.first.op.index
    return heat


def state_verdict(divergence: Divergence) -> str:
    first = divergence.first
    if first is None:
        compared = len(divergence.compared)
        return f"No divergence in {compared} of {compared + len(divergence.skipped)} values"
    what = {"wrong": "First wrong value", "nan": "First NaN", "fused": "Wrong when fused"}
    module = f" in {first.origin.module}" if first.origin.module else ""
    after = f", after {first.pass_name}" if first.pass_name else ""
    before = ", or a value before it that was not compared" if first._unseen else ""
    return f"{what[first.kind]}: {first.origin.node}{module}{before}{after}"
