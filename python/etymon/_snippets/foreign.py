"""``language="mlir"``: a module of the user's, and the signature of its entry."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection
from typing import NamedTuple

from etymon import _core
from etymon._errors import EtymonError
from etymon._snippets.units import Options, Unit, define

_POSITION = re.compile(r"<mlir>:(\d+)(?::(\d+))?")


class _Port(NamedTuple):
    """An argument or a result."""

    name: str
    type: str
    line: int
    column: int
    is_written: bool

    @property
    def node(self) -> ast.AST:
        return ast.Pass(lineno=max(self.line, 1), col_offset=max(self.column - 1, 0))


class ForeignUnit(Unit):
    def __init__(self, text: str, options: Options) -> None:
        super().__init__(text, options)
        self._analyse(define(self.name, [], [], ast.Pass()))
        try:
            arguments, results, self.is_kernel = _core.read_foreign(text)
        except EtymonError as error:
            raise type(error)(self.place_message(str(error))) from None
        self.arguments = [_Port(*port) for port in arguments]
        self.results = [_Port(*port) for port in results]

    def get_position(self, node: ast.AST) -> tuple[int, int]:
        return getattr(node, "lineno", 1), getattr(node, "col_offset", 0)

    def place_message(self, message: str) -> str:
        def place(match: re.Match[str]) -> str:
            found = self.locate(int(match[1]), max(int(match[2] or 1) - 1, 0))
            return f"{found}{found.remark}"

        return _POSITION.sub(place, message)

    def get_names(self, keywords: Collection[str]) -> list[str]:
        """Values go by name, or in the order given if their names are not the arguments'."""
        names = [port.name for port in self.arguments]
        by_order = len(keywords) == len(names) and not set(keywords) & set(names)
        return list(keywords if by_order else names)
