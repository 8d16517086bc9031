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


def describe_absence(account: Account) -> str | None:
    if account.ops:
        return None
    if account.other_ops:
        return "no TOSA op: another op holds this"
    if account.is_dead:
        return "no op: this has no path to an output"
    return "no op: this left nothing to compute"


def describe_move(move: Move) -> str:
    # The aten dialect has one op for every node, so its name tells nothing.
    subject = f"its {move.op} was " if move.op not in (None, "op") else ""
    target = " away" if move.kind == "folded" else ""
    if move.into:
        target = f" into {move.into.node or 'another op'}"
    pattern = f" ({move.pattern})" if move.pattern else ""
    return f"{subject}{move.kind}{target} by {move.pass_name or 'a pass'}{pattern}"
