"""Checks of the numbers that name sessions and phases."""

from etymon import _core


def check_session(session: int) -> int:
    if not isinstance(session, int) or not 0 <= session < _core.count_started_sessions():
        raise ValueError(f"there is no session {session!r}")
    return session


def check_phase(phase: int) -> int:
    if not isinstance(phase, int) or not 0 <= phase < 2**63:
        raise ValueError(f"there is no phase {phase!r}")
    return phase
