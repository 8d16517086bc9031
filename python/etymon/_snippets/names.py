"""Reads and assigns names, and hands code to CPython."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from etymon._core import quote
from etymon._snippets import pieces
from etymon._snippets.inputs import Inputs
from etymon._snippets.pieces import Piece
from etymon._snippets.scopes import Scope
from etymon._snippets.units import Unit
from etymon._snippets.writer import Writer


class Variable(NamedTuple):
    value: str
    type: str


class Helper(NamedTuple):
    """A function within a unit, which is still to be written."""

    symbol: str
    unit: Unit
    node: ast.FunctionDef | ast.Lambda
    # The types of the variables that it shares, by their names.
    shared: dict[str, str]
    code: str


@dataclass
class Walk:
    """What the functions of one module have in common."""

    inputs: Inputs
    # Whether locations are those of the user's files, and not of the units.
    is_shown: bool = False
    pieces: list[Piece] = field(default_factory=list)
    helpers: list[Helper] = field(default_factory=list)
    variables: int = 0


class Names(Writer):
    def __init__(self, walk: Walk, unit: Unit, name: str, scope: Scope) -> None:
        super().__init__(self._format_location)
        self.walk, self.unit, self.name, self.scope = walk, unit, name, scope
        self.variables: dict[str, Variable] = {}
        # The function's own variables that no code from here on assigns.
        self.settled: set[Variable] = set()

    def declare(self, name: str = "") -> Variable:
        self.walk.variables += 1
        type = f"!py.variable<{quote(f'{name}#{self.walk.variables}')}>"
        variable = Variable(self.fresh(), type)
        self.declarations.append(f"  {variable.value} = py.variable : {type}{self.location}")
        return variable

    def load(self, variable: Variable, attributes: str = "") -> str:
        return self.op(f"load {variable.value} {attributes}: {variable.type}")

    def store(self, variable: Variable, value: str = "", attributes: str = "") -> None:
        self.emit(f"py.store {variable.value}({value}) {attributes}: {variable.type}")

    def take(self, variable: Variable) -> str:
        """Reads a variable for the last time."""
        value = self.load(variable)
        self.store(variable)
        return value

    def find_input(self, path: str) -> int | None:
        """Code may assign a name that it declares, so such a name is read anew each time."""
        name = path.partition(".")[0]
        if name in self.variables or name in self.unit.scope.declared:
            return None
        return self.walk.inputs.indices.get((self.unit, path))

    def find_known(self, path: str) -> str:
        """The member of ``math``, NumPy or the builtins that a free name or its attribute is."""
        name, dot, rest = path.partition(".")
        known = self.find_input(name) is not None and self.walk.inputs.known.get((self.unit, name))
        return known + dot + rest if known else ""

    def read(self, node: ast.Name) -> str:
        if node.id in self.variables:
            return self.load(self.variables[node.id])
        if (index := self.find_input(node.id)) is not None:
            return self.op(f"input {index}")
        why = f"'{node.id}' is declared global or nonlocal"
        return self.interpret(node, [ast.Return(pieces.load(node.id))], why)

    def write(self, name: str, value: str, node: ast.AST) -> None:
        """Without a value, this unbinds the name."""
        if name in self.variables:
            self.store(self.variables[name], value)
            return
        (argument,) = pieces.name_arguments(1)
        statement: ast.stmt = ast.Delete([ast.Name(name, ast.Del())])
        if value:
            statement = ast.Assign([ast.Name(name, ast.Store())], pieces.load(argument))
        why = f"'{name}' is declared global or nonlocal"
        self.interpret(node, [statement], why, [value] if value else [])

    def list_variables(self, names: Iterable[str]) -> tuple[list[str], list[str]]:
        """Those of ``names`` that are variables, and their values, which may be unbound."""
        found = [name for name in names if name in self.variables]
        return found, [self.load(self.variables[name], "{optional} ") for name in found]

    def add_piece(
        self, node: ast.AST, body: list[ast.stmt], arguments: int, own: Iterable[str] = ()
    ) -> tuple[str, dict[str, Variable]]:
        """Returns the text that stands for the piece, and the variables that it shares.

        It assigns the names in ``own`` for itself alone, unless a function in it reads them.
        """
        for statement in body:
            if not hasattr(statement, "lineno"):
                ast.copy_location(statement, node)
        scope = Scope(body)
        hidden = set(own) - Scope(body[:-1]).used.keys()
        names = [name for name in {**scope.used, **scope.bound} if name not in hidden]
        shared = {name: self._lend(name) for name in names if name in self.variables}
        outer = [name for name in names if name not in shared]
        cells = [x for x in outer if self.unit.has_cell(x) and x not in self.scope.globals]
        assigned = [x for x in outer if x in scope.bound and x not in cells]
        parameters = pieces.name_arguments(arguments)
        self.walk.pieces.append(
            Piece(self.unit, self.name, body, parameters, list(shared), cells, assigned)
        )
        return f"code:{len(self.walk.pieces) - 1}", shared

    def share(
        self,
        kind: str,
        name: str,
        shared: dict[str, Variable],
        values: Sequence[str],
        attributes: str = "",
    ) -> str:
        """Writes an op that takes variables, and then values."""
        operands = [*(each.value for each in shared.values()), *values]
        types = [*(each.type for each in shared.values()), *["!py.any"] * len(values)]
        signature = f" : {', '.join(types)}" if shared else ""
        return self.op(f"{kind} {quote(name)}({', '.join(operands)}) {{{attributes}}}{signature}")

    def interpret(
        self,
        node: ast.AST,
        body: list[ast.stmt],
        why: str,
        arguments: Sequence[str] = (),
        own: Iterable[str] = (),
    ) -> str:
        code, shared = self.add_piece(node, body, len(arguments), own)
        self.at(node)
        return self.share("interpret", code, shared, arguments, f"why = {quote(why)}")

    def _lend(self, name: str) -> Variable:
        """A copy serves for a variable that stays as it is, so that it need not be a cell."""
        if (variable := self.variables[name]) not in self.settled:
            return variable
        copy = self.declare(name)
        self.store(copy, self.load(variable, "{optional} "))
        return copy

    def _format_location(self, node: ast.AST) -> str:
        line, column = self.unit.get_position(node)
        if not self.walk.is_shown:
            return f' loc("<{self.walk.inputs.units.index(self.unit)}>":{line}:{column + 1})'
        place = self.unit.locate(line, column)
        return f" loc({quote(place.file)}:{place.line}:{place.column})"
