"""What became of an origin, as ``etymon why`` tells it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from etymon._origin import Op, Origin


@dataclass(frozen=True)
class Move:
    """A pass removed an op of one origin, and an op of the origin ``into`` got its origins."""

    kind: Literal["merged", "folded", "absorbed"]
    op: str | None
    into: Origin | None
    pass_name: str | None
    pattern: str | None


@dataclass(frozen=True)
class Account:
    """Where an origin is now, and how it got there."""

    origin: Origin
    ops: tuple[Op, ...]
    """The TOSA ops that carry it, constants last."""
    other_ops: tuple[str, ...]
    """The names of the other ops that carry it."""
    is_dead: bool
    removed_by: str | None
    moves: tuple[Move, ...]
