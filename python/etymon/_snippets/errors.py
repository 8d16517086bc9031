"""The errors of snippets, which name a line of the user's file."""

from __future__ import annotations

import ast
import builtins
from functools import cache
from typing import Any, NamedTuple

from etymon._errors import EtymonError


class Place(NamedTuple):
    file: str
    line: int
    # From 1, or 0 if it is not known.
    column: int = 0
    # Says where in the snippet, if the snippet's text is not in the file.
    remark: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" + (f":{self.column}" if self.column else "")

    def add_to(self, message: str) -> str:
        return f"{self}: {message}{self.remark}"


class Refusal(Exception):
    """Code that cannot be compiled. ``kind`` is the exception that Python would raise, if any."""

    def __init__(self, message: str, kind: str = "", node: Any = None, unit: Any = None) -> None:
        super().__init__(message)
        self.message, self.kind, self.node, self.unit = message, kind, node, unit


def get_position(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "lineno", 1), getattr(node, "col_offset", 0)


@cache
def get_refusal_class(kind: str) -> type[Exception]:
    """An ``EtymonError`` that is also the exception that Python has for such a mistake."""
    if not kind:
        return EtymonError
    members = {"__module__": "etymon", "__reduce__": lambda self: (_rebuild, (kind, self.args))}
    return type(kind, (EtymonError, getattr(builtins, kind)), members)


def _rebuild(kind: str, args: tuple[Any, ...]) -> Exception:
    return get_refusal_class(kind)(*args)
