"""The stages of a program, as rows for people to read."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

from etymon._account import Account
from etymon._errors import EtymonError
from etymon._origin import Origin, make_origin
from etymon._program_like import ProgramLike

_MOST_DEPTH = 256


class Kind(IntEnum):
    """As ``ListingRow::Kind``. Rows that no stage holds stand under a heading, as in a function."""

    HEADING = 0
    ARGUMENT = 1
    CONSTANT = 2
    OP = 3


class Row(NamedTuple):
    """The fields of a ``ListingRow``."""

    kind: int
    depth: int = 0
    label: str = ""
    name: str = ""
    op: int | None = None
    operands: Sequence[tuple[int, int]] = ()
    attributes: Sequence[tuple[str, str]] = ()
    types: Sequence[str] = ()
    origins: Sequence[Origin] = ()


def list_tosa(program: ProgramLike) -> list[Row]:
    return [Row(*fields) for fields in program._core.rows(False, make_origin)]


def list_aten(program: ProgramLike, accounts: Iterable[Account]) -> list[Row]:
    """Gives each origin a row: its node in the aten stage, or else what the origin itself tells."""
    rows = [Row(*fields) for fields in program._core.rows(True, make_origin)]
    listed = {origin for row in rows for origin in row.origins}
    others = [account for account in accounts if account.origin not in listed]
    sections = {
        "Nodes, as the origins name them": [a for a in others if a.ops or a.other_ops],
        "Nothing left to compute": [a for a in others if not (a.ops or a.other_ops or a.is_dead)],
        "No path to an output": [a for a in others if a.is_dead and not (a.ops or a.other_ops)],
    }
    for heading, members in sections.items():
        if members:
            rows.append(Row(Kind.HEADING, name=heading))
            rows += (_make_row(account.origin) for account in members)
    return rows


def _make_row(origin: Origin) -> Row:
    if origin.kind == "parameter":
        return Row(Kind.CONSTANT, 0, origin.node or "", "aten.parameter", origins=[origin])
    name = origin.target or "location"
    return Row(Kind.OP, 0, origin.node or "", name, origins=[origin])


def list_scopes(origin: Origin) -> list[str]:
    """The paths of the modules that ``origin`` lies in, with containers, which are never called."""
    paths = [""] if origin.module_stack else []
    for path, _ in origin.module_stack:
        parts = path.split(".")
        if len(parts) > _MOST_DEPTH:
            raise EtymonError(f"the module '{path[:40]}...' is nested more than {_MOST_DEPTH} deep")
        paths += (".".join(parts[:end]) for end in range(1, len(parts) + 1))
    return list(dict.fromkeys(paths))
