"""Scopes and sessions, with the interface of Triton's Proton. See docs/profiling.md."""

from __future__ import annotations

import atexit
import os
import sys
from pathlib import Path
from typing import Literal

from etymon import _core
from etymon._core import cpu_timed_scope, enter_scope, exit_scope, scope
from etymon._errors import EtymonError
from etymon._paths import encode_path

__all__ = [
    "activate",
    "cpu_timed_scope",
    "deactivate",
    "enter_scope",
    "exit_scope",
    "finalize",
    "scope",
    "start",
]

_SUFFIXES = {"tree": ".hatchet", "trace": ".chrome_trace"}


def start(name: str | os.PathLike[str] = "etymon", data: Literal["tree", "trace"] = "tree") -> int:
    """Starts a session and returns its id.

    ``finalize`` will write ``NAME.hatchet``, or with ``data="trace"`` ``NAME.chrome_trace``.
    """
    if data not in _SUFFIXES:
        raise ValueError(f"data must be 'tree' or 'trace', not {data!r}")
    file = os.fsdecode(encode_path(name)) + _SUFFIXES[data]
    _check_output(file)
    # A child of multiprocessing ends without running what atexit holds.
    util = sys.modules.get("multiprocessing.util")
    if util and sys.modules["multiprocessing"].parent_process():
        util.Finalize(None, _finalize_at_exit, exitpriority=0)
    # The working folder may change before the file is written.
    return _core.start_session(encode_path(os.path.realpath(file)), data == "trace")


def activate(session: int | None = None) -> None:
    """Lets a session, or all of them, record again."""
    _set_active(session, True)


def deactivate(session: int | None = None) -> None:
    """Pauses a session, or all of them."""
    _set_active(session, False)


def finalize(session: int | None = None) -> None:
    """Ends a session, or all of them, and writes its file.

    If the file cannot be written, the data is kept for another call with the session's id.
    """
    failures = []
    for each in _select(session):
        try:
            _core.finalize_session(each)
        except EtymonError as error:
            failures.append(f"{error}; finalize({each}) tries again")
    if failures:
        raise EtymonError("\n".join(failures))


def _check_output(file: str) -> None:
    """Refuses now what is known to fail at the end."""
    if not os.path.isdir(Path(file).parent):
        raise EtymonError(f"cannot write '{file}': its folder does not exist")
    if os.path.isdir(file):
        raise EtymonError(f"cannot write '{file}': it is a folder")


def _select(session: int | None) -> list[int]:
    if session is None:
        return _core.get_sessions()
    if not isinstance(session, int) or not 0 <= session < _core.count_started_sessions():
        raise ValueError(f"there is no session {session!r}")
    return [session]


def _set_active(session: int | None, is_active: bool) -> None:
    for each in _select(session):
        if not _core.set_session_active(each, is_active) and session is not None:
            raise ValueError(f"session {session} has ended")


@atexit.register
def _finalize_at_exit() -> None:
    for session in _core.get_sessions():
        try:
            _core.finalize_session(session)
        except EtymonError as error:
            print(f"etymon: error: {error}", file=sys.stderr)
