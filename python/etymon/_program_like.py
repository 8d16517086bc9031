"""What the code behind the methods of ``Program`` knows of it, without importing it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol

from etymon import _core
from etymon._account import Account
from etymon._calling import Caller
from etymon._core import State
from etymon._origin import Op


class ProgramLike(Protocol):
    """The part of a program that profiles, values and reports are made from."""

    _core: _core.Program
    _unflatten: Callable[[list[Any]], Any] | None

    @property
    def _caller(self) -> Caller: ...
    @property
    def _ops(self) -> tuple[Op, ...]: ...
    @property
    def _stream(self) -> State | None: ...
    def _explain(self) -> list[Account]: ...
    def specialize(self, /, *args: Any, **kwargs: Any) -> ProgramLike: ...
