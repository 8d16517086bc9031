"""The source that a report shows, and which files it may take that from.

A loaded program may name any file, and reports are passed on. So what the program has not recorded
is quoted only from a file that the user gave, or from one that the program proves to know.
"""

from __future__ import annotations

import os
import re
import tokenize
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from etymon._origin import Frame
from etymon._report.outline import Outline

_MOST_BYTES = 8 << 20
_MOST_COLUMNS = 400
_MOST_PARTS = 8
_INSTALLED = re.compile(r"^.*/(site|dist)-packages/")
_MLIR_OP = re.compile(r'\s*(%|"?[a-z_]\w*\.\w|return\b|\^)')
# What may be a weight: elements, bytes in hexadecimal, and a long list of numbers.
_MLIR_DATA = re.compile(
    r'(?<=dense<)[^>]+|(?<=sparse<)[^>]+|(?<="0x)\w+|(?<![\w.+-])(-?\d[\w.+-]*[][,\s]+){16}[^>}]*'
)


class Excerpt(NamedTuple):
    lines: dict[int, str | None]
    """The text of each line by its number, in order, or None where it is not known."""
    note: str | None
    """What the reader should know of these lines."""


class Quoter(NamedTuple):
    given: list[Path]
    """The folders and files that the user named, without links."""
    is_captured: bool
    """Whether this process recorded the frames, and no file supplied them."""

    def make_excerpts(self, frames: Mapping[str, Collection[Frame]]) -> dict[str, Excerpt]:
        """Takes the ``frames`` of each file, with what is around them where that is allowed."""
        # The spellings of one path are judged together, or each would be another guess at its text.
        spellings: dict[Path | None, list[str]] = defaultdict(list)
        for file in frames:
            spellings[self._find(file)].append(file)
        excerpts = {}
        for path, files in spellings.items():
            quoted, note = self._quote(path, [frame for file in files for frame in frames[file]])
            for file in files:
                ordered = sorted(frames[file], key=lambda frame: frame.text or "")
                lines = {frame.line: quoted.get(frame.line, frame.text) for frame in ordered}
                # One copy of the lines around them is enough.
                lines |= quoted if file == files[0] else {}
                excerpts[file] = Excerpt({x: _cut(lines[x]) for x in sorted(lines)}, note)
        return excerpts

    def _find(self, file: str) -> Path | None:
        """A relative path starts in a given folder, or else in the current one."""
        for path in (*(folder / file for folder in self.given), Path(file)):
            if os.path.isfile(path):
                return path.resolve()
        return None

    def _quote(self, path: Path | None, frames: list[Frame]) -> tuple[dict[int, str], str | None]:
        # Line 0 stands for a line that is not known.
        frames = [frame for frame in frames if frame.line]
        recorded = [frame for frame in frames if frame.text]
        if path is None or not frames:
            return {}, "file not read"
        is_mlir = path.suffix.lower() == ".mlir"
        is_code = is_mlir or path.suffix.lower() == ".py"
        is_given = is_code and any(map(path.is_relative_to, self.given))
        if not (is_given or recorded):
            return {}, "file not read; see --source" if is_code else "file not read"
        if not (is_code or self.is_captured) or (lines := _read(path)) is None:
            return {}, "file not read"
        if not all(_agrees(lines, frame) for frame in frames):
            return {}, "changed since capture"

        numbers = {frame.line for frame in (frames if is_given else recorded)}
        is_checked = numbers == {frame.line for frame in recorded}
        note = None if is_checked else "as it is today; the program recorded no text to compare"
        if is_mlir:
            ops = (x for x in numbers if is_given and _MLIR_OP.match(lines[x - 1]))
            return {x: _MLIR_DATA.sub("...", lines[x - 1]) for x in ops}, note
        outline = Outline(lines)
        if not (is_given or self.is_captured):
            numbers = {x.line for x in recorded if outline.computes(x.line, x.function)}
            # One line can be guessed. PyTorch's layers, which often have no more, are public.
            is_torch = _INSTALLED.sub("", str(path)).startswith("torch/")
            if len({lines[x - 1].strip() for x in numbers}) < (1 if is_torch else 2):
                return {}, "recorded lines only; see --source"
        shown = outline.widen(numbers) | {frame.line for frame in recorded}
        return {x: lines[x - 1] for x in shown if 0 < x <= len(lines)}, note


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
    try:
        if path.stat().st_size > _MOST_BYTES:
            return None
        with tokenize.open(path) as stream:
            return [line.rstrip("\n") for line in stream]
    except (LookupError, OSError, SyntaxError, ValueError):
        return None


def _agrees(lines: list[str], frame: Frame) -> bool:
    if frame.line > len(lines):
        return False
    return not frame.text or lines[frame.line - 1].strip() == frame.text.strip()


def _cut(text: str | None) -> str | None:
    if text is None or len(text) <= _MOST_COLUMNS:
        return text
    return text[:_MOST_COLUMNS] + "..."
