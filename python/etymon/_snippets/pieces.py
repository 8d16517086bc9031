"""The pieces of a snippet that CPython runs: its classes, generators and escaping functions."""

from __future__ import annotations

import ast
import copy
import warnings
from collections.abc import Iterable
from types import CellType, CodeType
from typing import Any, NamedTuple

from etymon._snippets.units import Unit, define


class Piece(NamedTuple):
    """The body of a function, which shares variables with the compiled code through cells."""

    unit: Unit
    # The function that it is part of.
    owner: str
    body: list[ast.stmt]
    parameters: list[str]
    # The names that it shares: variables of the compiled code, cells of the unit's function, and
    # globals that it assigns.
    variables: list[str]
    cells: list[str]
    globals: list[str]

    def compile(self) -> tuple[CodeType, dict[str, Any] | None, int, tuple[int | CellType, ...]]:
        """Returns what the extension's ``interpret`` takes."""
        shared = [*self.variables, *self.cells]
        body: list[ast.stmt] = [ast.Nonlocal(shared)] if shared else []
        body += [ast.Global(self.globals)] if self.globals else []
        body += copy.deepcopy(self.body)
        # A global function has no outer one in its qualified name, nor so have those in it.
        name = f"<{self.owner}>" if self.owner in shared else self.owner
        inner = define(name, self.parameters, body, self.body[0])
        tree = ast.Module([define("<outer>", shared, [ast.Global([name]), inner], inner)], [])
        file, shift = self.unit.place_lines(inner.lineno)
        for node in ast.walk(ast.fix_missing_locations(tree)):
            if isinstance(node, ast.stmt | ast.expr | ast.excepthandler | ast.pattern):
                node.lineno, node.end_lineno = node.lineno + shift, (node.end_lineno or 0) + shift
                # The columns are not those of the file.
                node.col_offset = node.end_col_offset = -1
        with warnings.catch_warnings(action="ignore"):
            outer = compile(tree, file, "exec", self.unit.flags, dont_inherit=True)
        (code,) = list_codes(*list_codes(outer))
        plan = tuple(
            self.variables.index(x) if x in self.variables else self.unit.get_holder(x)
            for x in code.co_freevars
        )
        return code, self.unit.get_globals(), len(self.variables), plan


def list_codes(code: CodeType) -> Iterable[CodeType]:
    constants = (each for each in code.co_consts if isinstance(each, CodeType))
    return [each for each in constants if each.co_name != "__annotate__"]


def load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def name_arguments(count: int) -> list[str]:
    """No name of the user's has a dot."""
    return [f".a{number}" for number in range(count)]
