"""The symbolic values of the checker, and the state of one frame."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any

from etymon._decompiler import constants
from etymon._decompiler.ops import Variable


@dataclass(eq=False, slots=True)
class Constant:
    """Interned, so that equal constants are one object."""

    value: Any
    kind: None = None


@dataclass(eq=False, slots=True)
class Symbol:
    """A value that is not known, but is the same object in both programs."""

    kind: str | None = None
    may_be_unbound: bool = False


@dataclass(eq=False, slots=True)
class Private:
    """An object that one program made and no other code has seen. Its items are in the frame."""

    kind: str


Value = Constant | Symbol | Private

NULL = Constant(object())
"""The filler of a call, and the value of an unbound variable."""
OPAQUE = Constant(object())
"""An instruction's offset, and the exception that the caller is handling."""


class Constants:
    def __init__(self) -> None:
        self._interned: dict[Hashable, Constant] = {}

    def __call__(self, value: object) -> Constant:
        return self._interned.setdefault(constants.key(value), Constant(value))


@dataclass(slots=True)
class Frame:
    index: int
    variables: dict[Variable, Value]
    stack: list[Value] = field(default_factory=list)
    handling: Value = OPAQUE
    """What ``sys.exception()`` gives."""
    heap: dict[Private, tuple[Value, ...] | Symbol] = field(default_factory=dict)
    """The items of each private object, or the symbol that it became when it was seen."""
    written: set[Variable] = field(default_factory=set)
    """The variables that changed since the last effect."""
    escaping: Value | None = None
    """The exception with which the frame ends."""
    passed_join: bool = False

    def copy(self) -> Frame:
        return Frame(
            self.index,
            dict(self.variables),
            list(self.stack),
            self.handling,
            dict(self.heap),
            set(self.written),
            self.escaping,
            self.passed_join,
        )

    def new(self, kind: str, items: Iterable[Value] = ()) -> Private:
        made = Private(kind)
        self.heap[made] = tuple(items)
        return made

    def resolve(self, value: Value) -> Value:
        if isinstance(value, Private) and isinstance(seen := self.heap[value], Symbol):
            return seen
        return value

    def items(self, value: Value, *kinds: str) -> tuple[Value, ...] | None:
        """The items of a private object of one of these kinds."""
        if isinstance(value, Private) and value.kind in kinds:
            items = self.heap[value]
            return items if isinstance(items, tuple) else None
        return None

    def top(self, count: int) -> list[Value]:
        if count > len(self.stack):
            raise IndexError("the stack is too short")
        return self.stack[len(self.stack) - count :]

    def replace_top(self, count: int, *values: Value) -> None:
        self.top(count)
        self.stack[len(self.stack) - count :] = values


@dataclass(slots=True)
class Effect:
    """What other code can see of an op. Both programs must have the same ones, in one order."""

    name: str
    arg: Any
    operands: list[Value]
    pops: int
    results: tuple[str | None, ...] = ()
    """The kind of each value that it pushes."""
    answer: str | None = None
    """For a test, how this program uses the outcome: "push", "negate" or "branch"."""
