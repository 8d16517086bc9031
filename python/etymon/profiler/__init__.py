"""Scopes and sessions, with the interface of Triton's Proton. See docs/profiling.md."""

from __future__ import annotations

import atexit
import functools
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, TypeVar, overload

from etymon import _core
from etymon._core import (
    cpu_timed_scope,
    enter_scope,
    enter_state,
    exit_scope,
    exit_state,
    scope,
    state,
)
from etymon._errors import EtymonError
from etymon._paths import encode_path
from etymon.profiler import context, data
from etymon.profiler._calls import record_calls
from etymon.profiler._ids import check_session

__all__ = [
    "DEFAULT_PROFILE_NAME",
    "activate",
    "context",
    "cpu_timed_scope",
    "data",
    "deactivate",
    "enter_scope",
    "enter_state",
    "exit_scope",
    "exit_state",
    "finalize",
    "profile",
    "scope",
    "start",
    "state",
]

DEFAULT_PROFILE_NAME = "etymon"

_Function = TypeVar("_Function", bound=Callable[..., Any])
_SUFFIXES = {"tree": ".hatchet", "trace": ".chrome_trace"}


def start(
    name: str | os.PathLike[str] = DEFAULT_PROFILE_NAME, data: Literal["tree", "trace"] = "tree"
) -> int | None:
    """Starts a session and returns its id, or None if ``ETYMON_PROFILER_DISABLE`` is set.

    ``finalize`` will write ``NAME.hatchet``, or with ``data="trace"`` ``NAME.chrome_trace``.
    """
    _check_data(data)
    if os.environ.get("ETYMON_PROFILER_DISABLE", "").lower() not in ("", "0", "false", "off", "no"):
        return None
    file = os.fsdecode(encode_path(name)) + _SUFFIXES[data]
    _check_output(file)
    if "multiprocessing.util" in sys.modules and sys.modules["multiprocessing"].parent_process():
        _finalize_with_worker(os.getpid())
    # The working folder may change before the file is written.
    return _core.start_session(encode_path(os.path.realpath(file)), data == "trace")


@overload
def profile(func: _Function) -> _Function: ...
@overload
def profile(
    *, name: str | os.PathLike[str] = ..., data: Literal["tree", "trace"] = ...
) -> Callable[[_Function], _Function]: ...
def profile(
    func: Callable[..., Any] | None = None,
    *,
    name: str | os.PathLike[str] = DEFAULT_PROFILE_NAME,
    data: Literal["tree", "trace"] = "tree",
) -> Any:
    """Decorates a function so that ``start(name, data)`` records its calls, and pauses after."""
    _check_data(data)
    decorate = functools.partial(record_calls, functools.partial(start, name, data))
    return decorate if func is None else decorate(func)


def activate(session: int | None = None) -> None:
    """Lets a session, or all of them, record again."""
    _set_active(session, True)


def deactivate(session: int | None = None, flushing: bool = False) -> None:
    """Pauses a session, or all of them. Records are never late, so ``flushing`` changes nothing."""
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


def _check_data(data: str) -> None:
    if data not in _SUFFIXES:
        raise ValueError(f"data must be 'tree' or 'trace', not {data!r}")


def _check_output(file: str) -> None:
    """Refuses now what is known to fail at the end."""
    if not os.path.isdir(Path(file).parent):
        raise EtymonError(f"cannot write '{file}': its folder does not exist")
    if os.path.isdir(file):
        raise EtymonError(f"cannot write '{file}': it is a folder")


def _select(session: int | None) -> list[int]:
    return _core.get_sessions() if session is None else [check_session(session)]


def _set_active(session: int | None, is_active: bool) -> None:
    for each in _select(session):
        if not _core.set_session_active(each, is_active) and session is not None:
            raise ValueError(f"session {session} has ended")


@functools.cache
def _finalize_with_worker(process: int) -> None:
    """A child of multiprocessing ends without running what atexit holds. Acts once a process."""
    sys.modules["multiprocessing.util"].Finalize(None, _finalize_at_exit, exitpriority=0)


@atexit.register
def _finalize_at_exit() -> None:
    for session in _core.get_sessions():
        try:
            _core.finalize_session(session)
        except EtymonError as error:
            print(f"etymon: error: {error}", file=sys.stderr)
