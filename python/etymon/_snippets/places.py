"""Finds a snippet's lines in the user's file. No cached code knows them."""

from __future__ import annotations

import ast
import contextlib
import io
import itertools
import linecache
import re
import sys
import tokenize
import zlib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from types import FrameType

from etymon._snippets.errors import Place

_OWN_FILES = str(Path(__file__).parent.parent) + "/", contextlib.__file__
# How far up the stack a wrapper of `inline` may have been given the text.
_MAX_FRAMES = 8
_MAX_PUBLISHED = 1024
_published: dict[str, None] = {}
_CHARACTER = re.compile(
    r"\\(?:\n|[\\'\"abfnrtv]|[0-7]{1,3}|x..|u....|U........|N\{[^}]*\})|.", re.DOTALL
)


def get_caller() -> FrameType | None:
    """The innermost frame outside Etymon and its context managers."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_filename.startswith(_OWN_FILES):
        frame = frame.f_back
    return frame


def locate(code: str, line: int, column: int) -> Place:
    """Where the character of ``code`` at a line from 1 and a column from 0 was written."""
    caller = frame = get_caller()
    if caller is None:
        return Place("<snippet>", line, column + 1)
    for _ in range(_MAX_FRAMES):
        if frame is None:
            break
        if place := _find_in_file(frame, code, line, column):
            return place
        frame = frame.f_back
    remark = f" (line {line}, column {column + 1} of the snippet)"
    return Place(caller.f_code.co_filename, caller.f_lineno, 0, remark)


def publish(code: str) -> str:
    """Returns a file name under which tracebacks find ``code``."""
    file = f"<snippet {zlib.crc32(code.encode(errors='replace')):08x}>"
    linecache.cache[file] = len(code), None, code.splitlines(keepends=True), file
    _published[file] = None
    if len(_published) > _MAX_PUBLISHED:
        linecache.cache.pop(oldest := next(iter(_published)), None)
        _published.pop(oldest, None)
    return file


def _find_in_file(frame: FrameType, code: str, line: int, column: int) -> Place | None:
    file = frame.f_code.co_filename
    source = "".join(linecache.getlines(file, frame.f_globals))
    wanted = _strip(code)
    # A literal inside the call wins, then the last one before it.
    spans = itertools.islice(frame.f_code.co_positions(), frame.f_lasti // 2, None)
    end = next(spans)[1] or frame.f_lineno
    candidates = [node for node, text in _find_literals(source) if text == wanted]
    if not candidates:
        return _find_in_format(source, frame, code, line)
    node = min(candidates, key=lambda node: (node.lineno > end, abs(end - node.lineno)))
    assert isinstance(node.value, str)

    # The code may have been dedented or stripped since.
    ours, theirs = code.split("\n"), node.value.split("\n")
    row = line - 1 - _count_blank(ours) + _count_blank(theirs)
    if not (0 <= row < len(theirs) and line <= len(ours)):
        return None
    column += _get_indent(theirs[row]) - _get_indent(ours[line - 1])
    offset = sum(len(text) + 1 for text in theirs[:row]) + max(column, 0)
    positions = _map_characters(source, node)
    return Place(file, *positions[min(offset, len(positions) - 1)]) if positions else None


def _find_in_format(source: str, frame: FrameType, code: str, line: int) -> Place | None:
    """An f-string in the call keeps the lines of the snippet, but not its columns."""
    for node in _walk(source):
        if isinstance(node, ast.Call) and node.args and node.lineno == frame.f_lineno:
            text = node.args[0]
            height = (text.end_lineno or 0) - text.lineno
            if isinstance(text, ast.JoinedStr) and 0 < height == code.count("\n"):
                return Place(frame.f_code.co_filename, text.lineno + line - 1)
    return None


@lru_cache(maxsize=8)
def _walk(source: str) -> list[ast.AST]:
    try:
        return list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError, RecursionError):
        return []


@lru_cache(maxsize=8)
def _find_literals(source: str) -> list[tuple[ast.Constant, str]]:
    constants = (node for node in _walk(source) if isinstance(node, ast.Constant))
    return [(node, _strip(node.value)) for node in constants if isinstance(node.value, str)]


@lru_cache(maxsize=8)
def _map_characters(source: str, node: ast.Constant) -> list[tuple[int, int]]:
    """The line and the column of each character of a literal, whatever its escapes."""
    first = source.split("\n")[node.lineno - 1]
    start = len(first.encode()[: node.col_offset].decode(errors="ignore"))
    text = f"({ast.get_source_segment(source, node)})"
    try:
        tokens = list(tokenize.generate_tokens(io.StringIO(text).readline))
    except (tokenize.TokenError, SyntaxError):
        return []
    return [
        (node.lineno + row - 1, column + (start if row == 1 else 1))
        for token in tokens
        if token.type == tokenize.STRING
        for row, column in _scan(token)
    ]


def _scan(token: tokenize.TokenInfo) -> Iterator[tuple[int, int]]:
    literal = token.string.lstrip("rRuUfF")
    prefix = token.string[: -len(literal)]
    quotes = 3 if literal[:3] in ('"""', "'''") else 1
    body = literal[quotes:-quotes]
    row, column = token.start[0], token.start[1] + len(prefix) + quotes
    for piece in body if "r" in prefix.lower() else _CHARACTER.findall(body):
        if piece != "\\\n":
            yield row, column
        row, column = (row + 1, 0) if piece.endswith("\n") else (row, column + len(piece))


def _strip(text: str) -> str:
    return "\n".join(line.strip() for line in text.strip().split("\n"))


def _count_blank(lines: list[str]) -> int:
    return next((index for index, line in enumerate(lines) if line.strip()), 0)


def _get_indent(line: str) -> int:
    return len(line) - len(line.lstrip())
