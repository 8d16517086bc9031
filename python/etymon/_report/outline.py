"""The functions of a Python file, by their lines."""

from __future__ import annotations

import ast
import warnings
from functools import cached_property

_CONTEXT = 2
_COMPUTATIONS = (ast.Call, ast.BinOp, ast.UnaryOp, ast.Compare, ast.Subscript, ast.AugAssign)


class Outline:
    def __init__(self, lines: list[str]) -> None:
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse("\n".join(lines))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            tree = ast.parse("")
        # Outer definitions come first.
        self._definitions = [
            node for node in ast.walk(tree) if isinstance(node, ast.ClassDef | ast.FunctionDef)
        ]

    def computes(self, number: int, function: str | None) -> bool:
        """Whether the line may make an op, in the body of a function of that name."""
        return function is not None and self._computing.get(number) == function

    def widen(self, numbers: set[int]) -> set[int]:
        """Adds the function around each line, less its docstring, and the heads around that."""
        shown, left = set(numbers), set(numbers)
        # The function around a closure shows only its head.
        for definition in reversed(self._definitions):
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

    @cached_property
    def _computing(self) -> dict[int, str]:
        """The innermost function of each line on which a call or an operator begins."""
        return {
            node.lineno: function.name
            for function in self._definitions
            if isinstance(function, ast.FunctionDef)
            for statement in function.body
            for node in ast.walk(statement)
            if isinstance(node, _COMPUTATIONS)
        }


def _get_span(node: ast.stmt) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)
