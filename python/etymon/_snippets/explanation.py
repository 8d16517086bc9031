"""Which lines of a snippet use objects, and why."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from etymon._display import count, escape_controls
from etymon._snippets.units import Unit


class ObjectLine(NamedTuple):
    file: str
    line: int
    text: str
    reasons: tuple[str, ...]


class Explanation:
    """What ``explain`` gives. It is false if all of the code is native."""

    __module__ = "etymon"

    def __init__(self, units: Sequence[Unit], uses: Iterable[Sequence[Any]], mlir: str) -> None:
        reasons: dict[tuple[int, int], dict[str, bool]] = {}
        for number, line, _, why, is_cause in sorted(map(tuple, uses)):
            reasons.setdefault((number, line), {})[why] = is_cause
        self.lines: list[ObjectLine] = []
        """The lines that go through CPython. Those that only follow from others say just that."""
        for (number, line), found in reasons.items():
            file, shift = units[number].place_lines(line)
            causes = tuple(why for why, is_cause in found.items() if is_cause) or tuple(found)
            text = units[number].text.split("\n")[line - 1].strip()
            self.lines.append(ObjectLine(file, line + shift, text, causes))
        self.mlir = mlir
        """The code in the py dialect, before any pass. ``etymon-opt`` takes it."""

    def __bool__(self) -> bool:
        return bool(self.lines)

    def __repr__(self) -> str:
        return f"<etymon.Explanation of {count(len(self.lines), 'line')} with objects>"

    def __str__(self) -> str:
        shown = []
        for file, line, text, reasons in self.lines:
            shown += [f"{file}:{line}: {text}", *(f"    {why}" for why in reasons)]
        return "\n".join(map(escape_controls, shown)) or "No line uses objects."
