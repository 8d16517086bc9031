"""Declarations that give each name the scope that it has in the bytecode."""

import ast
from types import CodeType

from etymon._decompiler.nodes import CellOf, Named
from etymon._decompiler.signature import YIELDING_FLAGS, is_function, parameters
from etymon._decompiler.write.names import Names

COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def no_parameters() -> ast.arguments:
    return ast.arguments([], [], None, [], [], None, [])


def _own_variables(statements: list[ast.stmt]) -> set[str]:
    found, work = set(), list[ast.AST](statements)
    while work:
        node = work.pop()
        if isinstance(node, Named) and node.kind == "FAST":
            found.add(node.name)
        elif isinstance(node, CellOf):
            found.add(node.variable.name)
        elif not isinstance(node, COMPREHENSIONS):
            work += ast.iter_child_nodes(node)
    return found


class Scope:
    """Collects how a body uses names while it is written, with its lambdas and comprehensions."""

    def __init__(
        self, code: CodeType, statements: list[ast.stmt], enclosing: set[str], names: Names
    ) -> None:
        self.code, self._names, self._enclosing = code, names, enclosing
        self._variables = _own_variables(statements)
        self._variables.update(parameters(code), code.co_cellvars, code.co_freevars)
        self._read: set[tuple[str, str]] = set()
        self._written: set[tuple[str, str]] = set()
        self.captured: set[str] = set()
        self.yields = False

    @property
    def visible(self) -> set[str]:
        """The names that would hide a global from a function in this body."""
        return self._enclosing | self._variables

    def use(self, variable: Named, is_written: bool) -> str:
        name = variable.name
        if variable.kind == "GLOBAL" and name in self._variables and is_function(self.code):
            name = self._names.hidden_global(name)
        (self._written if is_written else self._read).add((variable.kind, name))
        return self._names.identifier(name)

    def declarations(self) -> list[ast.stmt]:
        code, identifier = self.code, self._names.identifier
        used = self._read | self._written
        shared = {name for kind, name in self._written if kind == "GLOBAL"}
        shared |= {
            name
            for kind, name in used
            if kind == "GLOBAL" and (name in self._enclosing or not is_function(code))
        }
        implied = self.captured | ({"__class__"} if ("GLOBAL", "super") in used else set())
        outer = [
            name
            for name in code.co_freevars
            if ("DEREF", name) in self._written or not (("DEREF", name) in used or name in implied)
        ]
        found: list[ast.stmt] = [ast.Global(sorted(map(identifier, shared)))] if shared else []
        found += [ast.Nonlocal(list(map(identifier, outer)))] if outer else []
        if not is_function(code):
            return found

        bound = {name for kind, name in self._written if kind != "GLOBAL"} | set(parameters(code))
        own = {name for name in code.co_varnames if ("FAST", name) in used} | set(code.co_cellvars)
        for name in sorted(own - bound - set(code.co_freevars)):
            found.append(ast.AnnAssign(ast.Name(identifier(name)), ast.Constant(...), None, 1))
        # Code that never runs still makes a variable a cell, and a function a generator.
        unreached: list[ast.expr] = [
            ast.Lambda(no_parameters(), ast.Name(identifier(name)))
            for name in code.co_cellvars
            if name not in self.captured
        ]
        unreached += [ast.Yield(None)] if code.co_flags & YIELDING_FLAGS and not self.yields else []
        if unreached:
            found.append(ast.If(ast.Constant(False), [ast.Expr(value) for value in unreached], []))
        return found
