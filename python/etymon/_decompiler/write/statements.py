"""Writes statements and definitions as Python's own nodes."""

import ast
from types import CodeType
from typing import Any

from etymon._decompiler.limits import Unconfirmed
from etymon._decompiler.nodes import (
    CellOf,
    Definition,
    Literal,
    Named,
    Operation,
    Step,
    Temporary,
    bodies,
    is_none,
)
from etymon._decompiler.signature import ASYNC_FLAGS, docstring, is_function
from etymon._decompiler.write.expressions import Expressions
from etymon._decompiler.write.headers import write_parameters
from etymon._decompiler.write.names import Names
from etymon._decompiler.write.scope import Scope

_METHODS = {"LIST_APPEND": "append", "LIST_EXTEND": "extend", "SET_ADD": "add"}
_METHODS |= {"SET_UPDATE": "update", "MAP_ADD": "__setitem__"}
_IMPLICIT = {"__module__", "__qualname__", "__firstlineno__", "__static_attributes__"}


def write_body(
    code: CodeType, statements: list[ast.stmt], enclosing: set[str], names: Names
) -> list[ast.stmt]:
    text = docstring(code)
    if not is_function(code):
        statements = _without_implicit(statements) if code.co_name != "<module>" else statements
        match statements:
            case [ast.Assign(targets=[Named(name="__doc__")], value=Literal(value=first)), *rest]:
                if type(first) is str:
                    text, statements = first, rest
    scope = Scope(code, statements, enclosing, names)
    written = Statements(scope, names).all(statements)
    described: list[ast.stmt] = [] if text is None else [ast.Expr(ast.Constant(text))]
    return described + scope.declarations() + written or [ast.Pass()]


def _without_implicit(statements: list[ast.stmt]) -> list[ast.stmt]:
    """Drops what the compiler adds to the body of a class."""
    kept, implicit = [], set(_IMPLICIT)
    for statement in statements:
        match statement:
            case ast.Assign(targets=[Named(name=name)]) if name in implicit:
                implicit.remove(name)
            case ast.Assign(value=CellOf()) | ast.Return():
                pass
            case _:
                for body in bodies(statement):
                    body[:] = _without_implicit(body)
                kept.append(statement)
    return kept


class Statements(Expressions):
    def all(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        return [written for statement in statements for written in self._statement(statement)]

    def _block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        return self.all(statements) or [ast.Pass()]

    def _statement(self, node: ast.stmt) -> list[Any]:
        write, target = self.write, self.target
        match node:
            case ast.Assign(targets=[name], value=Definition(is_lambda=False) as definition):
                return [self.definition(self._name_of(name, definition.code), definition)]
            case ast.Assign(targets=[name], value=Operation(name="IN_PLACE") as operation):
                left, right = write(operation.operands)
                return [
                    ast.Assign([write(name)], left),
                    ast.AugAssign(write(name), operation.arg, right),
                ]
            case ast.Assign(
                targets=[
                    ast.Subscript(
                        value=Named(name="__annotations__", kind="NAME"), slice=Literal() as key
                    )
                ]
            ) if type(key.value) is str:
                annotation = self.names.annotation(write(node.value))
                return [ast.AnnAssign(target(Named(key.value, "NAME")), annotation, None, 1)]
            case ast.AnnAssign():
                parts = target(node.target), write(node.annotation), write(node.value)
                return [ast.AnnAssign(*parts, 1)]
            case ast.Assign():
                value = write(node.value)
                return [ast.Assign(list(map(target, node.targets)), value)]
            case ast.AugAssign():
                return [ast.AugAssign(target(node.target), node.op, write(node.value))]
            case ast.Delete():
                return [ast.Delete(list(map(target, node.targets)))]
            case ast.Return() if is_none(node.value):
                return [ast.Return(None)]
            case ast.If() | ast.While():
                return [type(node)(write(node.test), self._block(node.body), self.all(node.orelse))]
            case ast.For() | ast.AsyncFor():
                header = target(node.target), self.iterable(node.iter)
                return [type(node)(*header, self._block(node.body), self.all(node.orelse))]
            case ast.With() | ast.AsyncWith():
                items = [
                    ast.withitem(write(i.context_expr), target(i.optional_vars)) for i in node.items
                ]
                return [type(node)(items, self._block(node.body))]
            case ast.Try():
                body, handlers = self._block(node.body), list(map(self._handler, node.handlers))
                last = self.all(node.orelse), self.all(node.finalbody)
                return [ast.Try(body, handlers, *last)]
            case Step(name="IMPORT"):
                return [self._import(node.operands, *node.arg)]
            case Step(name=name, operands=[into, *added]) if name in _METHODS:
                return [
                    ast.Expr(ast.Call(ast.Attribute(write(into), _METHODS[name]), write(added), []))
                ]
            case Step():
                raise Unconfirmed(f"{node.name} has no statement here")
        return [write(node)]

    def _handler(self, node: ast.ExceptHandler) -> ast.ExceptHandler:
        kind, name = self.write(node.type), self.target(node.name)
        return ast.ExceptHandler(kind, name and name.id, self._block(node.body))

    def _import(
        self, targets: list[Named], module: str, level: int, wanted: list[str] | None
    ) -> ast.stmt:
        stored = [self.target(name).id for name in targets]
        if wanted is None:
            is_renamed = level or stored[0] != module.partition(".")[0]
            return ast.Import([ast.alias(module, stored[0] if is_renamed else None)])
        pairs = zip(wanted, stored or wanted, strict=True)
        aliases = [ast.alias(name, None if name == to else to) for name, to in pairs]
        return ast.ImportFrom(module or None, aliases, level)

    def _name_of(self, target: ast.expr, code: CodeType) -> str:
        name: str = self.target(target).id
        if isinstance(target, Temporary):
            self.names.functions[name] = code.co_name
        # In a class, the compiler mangles the name again.
        is_in_class = isinstance(target, Named) and target.kind == "NAME"
        return code.co_name if is_in_class and name.endswith(code.co_name) else name

    def definition(self, name: str, node: Definition) -> ast.stmt:
        code = node.code
        self.scope.captured.update(code.co_freevars)
        decorators, operands = self.write(node.decorators), self.write(node.operands)
        if not is_function(code):
            self.names.class_lines.append(code.co_firstlineno)
        body = write_body(code, node.body, self.scope.visible, self.names)
        if is_function(code):
            return write_function(name, node, operands, body, decorators, self.names)
        given = [(keyword, value) for (_, keyword), value in zip(node.roles, operands, strict=True)]
        bases = [value for keyword, value in given if keyword is None]
        keywords = [ast.keyword(keyword, value) for keyword, value in given if keyword]
        made: Any = ast.ClassDef
        statement: ast.stmt = made(name, bases, keywords, body, decorators)
        return statement


def write_function(
    name: str,
    node: Definition,
    operands: list[ast.expr],
    body: list[ast.stmt],
    decorators: list[ast.expr],
    names: Names,
) -> ast.stmt:
    header, result = write_parameters(node, operands, names)
    kind: Any = ast.AsyncFunctionDef if node.code.co_flags & ASYNC_FLAGS else ast.FunctionDef
    statement: ast.stmt = kind(name, header, body, decorators, result)
    return statement
