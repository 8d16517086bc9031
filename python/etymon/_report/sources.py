"""The source that a report shows: the functions that made ops."""

from __future__ import annotations

import ast
import re
import tokenize
import warnings
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from etymon._origin import Frame

_MOST_BYTES = 8 << 20
_MOST_COLUMNS = 400
_MOST_PARTS = 8
_CONTEXT = 2
_INSTALLED = re.compile(r"^.*/(site|dist)-packages/")


class Excerpt(NamedTuple):
    lines: dict[int, str | None]
    """The text of each line by its number, in order, or None where it is not known."""
    note: str | None
    """Why it has only the lines that origins name."""


def make_excerpt(file: str, frames: Iterable[Frame]) -> Excerpt:
    """Takes the lines of ``frames`` with what is around them, if the file still is as it was."""
    recorded: dict[int, str | None] = {}
    for frame in frames:
        recorded[frame.line] = frame.text or recorded.get(frame.line)
    lines = _read(Path(file))
    note = None
    if lines is None:
        note = "file not read"
    elif not all(_agrees(lines, number, text) for number, text in recorded.items()):
        note = "changed since capture"
    else:
        shown = _widen(lines, set(recorded)) if file.endswith(".py") else set(recorded)
        recorded |= {number: lines[number - 1] for number in shown if 0 < number <= len(lines)}
    return Excerpt({number: _cut(recorded[number]) for number in sorted(recorded)}, note)


def name_files(files: Iterable[str]) -> dict[str, str]:
    """Names each file from its package, or else by as little of its path as tells it apart."""
    tails = {file: _list_tails(file) for file in files}
    uses = Counter(tail for each in tails.values() for tail in each)
    return {
        file: _INSTALLED.sub("", file)
        if _INSTALLED.match(file)
        else next((tail for tail in each if uses[tail] == 1), file)
        for file, each in tails.items()
    }


def _list_tails(file: str) -> list[str]:
    parts = re.split(r"[/\\]", file)
    return ["/".join(parts[-length:]) for length in range(1, min(len(parts), _MOST_PARTS) + 1)]


def _read(path: Path) -> list[str] | None:
    """A loaded program may name any file, and reports are passed on, so only code is read."""
    try:
        if path.suffix not in (".py", ".mlir") or not path.is_file():
            return None
        if path.stat().st_size > _MOST_BYTES:
            return None
        with tokenize.open(path) as stream:
            return [line.rstrip("\n") for line in stream]
    except (LookupError, OSError, SyntaxError, ValueError):
        return None


def _agrees(lines: list[str], number: int, text: str | None) -> bool:
    # Line 0 stands for a line that is not known.
    if number == 0:
        return True
    return number <= len(lines) and (text is None or lines[number - 1].strip() == text.strip())


def _widen(lines: list[str], numbers: set[int]) -> set[int]:
    """Adds the function around each line, less its docstring, and the heads around that."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse("\n".join(lines))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        tree = ast.parse("")
    shown, left = set(numbers), set(numbers)
    # Inner definitions come first, so the function around a closure shows only its head.
    for definition in reversed(list(ast.walk(tree))):
        if not isinstance(definition, ast.ClassDef | ast.FunctionDef):
            continue
        span = set(_get_span(definition))
        if span & numbers:
            shown.add(definition.lineno)
        if span & left and isinstance(definition, ast.FunctionDef):
            has_docstring = ast.get_docstring(definition) is not None
            shown |= span.difference(_get_span(definition.body[0]) if has_docstring else ())
            left -= span
    for number in left:
        shown.update(range(number - _CONTEXT, number + _CONTEXT + 1))
    return shown


def _get_span(node: ast.stmt) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)


def _cut(text: str | None) -> str | None:
    if text is None or len(text) <= _MOST_COLUMNS:
        return text
    return text[:_MOST_COLUMNS] + "..."
