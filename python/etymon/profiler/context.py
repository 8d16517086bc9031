"""Where the running code is among the profiler's scopes."""

from etymon import _core
from etymon.profiler._ids import check_session

__all__ = ["depth"]


def depth(session: int | None = 0) -> int | None:
    """Counts the open scopes of this thread or task that a session records.

    Returns None if profiling is off.
    """
    if session is None or not _core.get_sessions():
        return None
    return _core.get_scope_depth(check_session(session))
