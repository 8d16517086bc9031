"""Rows of figures as text for a terminal, and as HTML for a notebook."""

from __future__ import annotations

import html
import os
from collections.abc import Iterable, Sequence
from typing import Protocol, TypeVar

from etymon._origin import Origin


class Row(Protocol):
    def _cells(self) -> dict[str, str]:
        """The text under each heading. A heading that starts with ``>`` is over numbers."""


_Row = TypeVar("_Row", bound=Row)


class Table(list[_Row]):
    """A list that prints as a table."""

    def __str__(self) -> str:
        if not self:
            return "none"
        headings, rows = _list_cells(self)
        rows.insert(0, [heading.lstrip(">") for heading in headings])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join(
            "  ".join(
                cell.rjust(width) if heading.startswith(">") else cell.ljust(width)
                for cell, width, heading in zip(row, widths, headings, strict=True)
            ).rstrip()
            for row in rows
        )

    def _repr_html_(self) -> str:
        if not self:
            return "<p>none</p>"
        headings, rows = _list_cells(self)

        def write(tag: str, cells: Iterable[str]) -> str:
            sides = ("right" if heading.startswith(">") else "left" for heading in headings)
            items = (
                f'<{tag} style="text-align:{side}">{html.escape(cell)}</{tag}>'
                for side, cell in zip(sides, cells, strict=True)
            )
            return f"<tr>{''.join(items)}</tr>"

        head = write("th", (heading.lstrip(">") for heading in headings))
        body = "".join(write("td", row) for row in rows)
        return f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"


def _list_cells(rows: Sequence[Row]) -> tuple[list[str], list[list[str]]]:
    cells = [row._cells() for row in rows]
    return list(cells[0]), [list(map(_make_printable, row.values())) for row in cells]


def _make_printable(text: str) -> str:
    """Names and lines come from a file, and must not steer the terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def name_layer(origin: Origin) -> str:
    """A layer of torch.nn goes by its path. A call in the user's own module adds its node."""
    if origin.target is None:
        return f"input {origin.node}"
    if origin.module and (origin.module_class or "").startswith("torch.nn."):
        return origin.module + (f" (call {origin.call + 1})" if origin.call else "")
    return f"{origin.module}: {origin.node}" if origin.module else str(origin.node)


def locate(origin: Origin) -> dict[str, str]:
    source = origin.source
    line = f"{os.path.basename(source.file)}:{source.line}  {source.text or ''}" if source else ""
    return {"layer": name_layer(origin), "line": line.rstrip()}


def format_decibels(value: float | None, sign: str = "") -> str:
    return "-" if value is None else f"{value:{sign}z.1f}"


def format_share(value: float | None, digits: int) -> str:
    return "-" if value is None else f"{value:.{digits}%}"
