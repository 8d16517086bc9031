"""Rows as text for a terminal, and as HTML for a notebook."""

from __future__ import annotations

import dataclasses
import html
import re
from collections.abc import Iterable, Sequence
from typing import Protocol, TypeVar

from etymon._origin import Frame

_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f]")
_INSTALLED = re.compile(r"^.*/(site|dist)-packages/")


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
    return list(cells[0]), [list(map(escape_controls, row.values())) for row in cells]


def escape_controls(text: str) -> str:
    """Names and lines come from a file, and must not steer the terminal."""
    return _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def shorten_frame(frame: Frame) -> Frame:
    """Leaves out where a package is installed."""
    return dataclasses.replace(frame, file=_INSTALLED.sub(".../", frame.file))


def quote_frame(frame: Frame) -> str:
    return f"{shorten_frame(frame)}  {frame.text or ''}".rstrip()


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
