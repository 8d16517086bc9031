"""What a report takes from a profile and from a comparison with eager."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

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


def gather_heat(program: Program, profile: Any, divergence: Any) -> Heat:
    heat = Heat()
    if profile is not None:
        heat.time, heat.total = profile.by_op(), profile.total
    if divergence is not None:
        heat.error = divergence.by_op()
        heat.first_wrong = divergence.first and divergence.first.op.index
        heat.verdict = "Differs from eager"
    return heat
