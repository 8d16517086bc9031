"""Reading a session while it runs, one phase at a time.

A session of None, which a disabled ``start`` returns, has no data.
"""

import json
from typing import Any

from etymon import _core
from etymon.profiler._ids import check_phase, check_session

__all__ = ["advance_phase", "clear", "get", "get_msgpack", "is_phase_complete"]


def get(session: int | None = 0, phase: int = 0) -> Any:
    """Returns what a phase has recorded so far, laid out as the session's file is."""
    if session is None:
        return None
    return json.loads(_core.read_phase(check_session(session), check_phase(phase), False))


def get_msgpack(session: int | None = 0, phase: int = 0) -> bytes | None:
    """Returns the same as ``get``, in MessagePack."""
    if session is None:
        return None
    return _core.read_phase(check_session(session), check_phase(phase), True)


def advance_phase(session: int | None = 0) -> int | None:
    """Begins the next phase, and returns its number."""
    return None if session is None else _core.advance_phase(check_session(session))


def is_phase_complete(session: int | None = 0, phase: int = 0) -> bool:
    """Whether a later phase has begun, so that this one will get no more records."""
    return session is not None and check_phase(phase) < _core.get_phase(check_session(session))


def clear(session: int | None = 0, phase: int = 0, clear_up_to_phase: bool = False) -> None:
    """Frees the records of a phase, and with ``clear_up_to_phase`` of those before it."""
    if session is not None:
        _core.clear_phase(check_session(session), check_phase(phase), bool(clear_up_to_phase))
