"""Writes expressions as Python's own nodes."""

import ast
import sys
from typing import Any

from etymon._decompiler import constants
from etymon._decompiler.limits import Unconfirmed
from etymon._decompiler.nodes import (
    CellOf,
    Definition,
    Literal,
    Named,
    Operation,
    Temporary,
    is_none,
    text_of,
)
from etymon._decompiler.write.arguments import keywords, positional
from etymon._decompiler.write.headers import write_parameters
from etymon._decompiler.write.names import Names
from etymon._decompiler.write.scope import COMPREHENSIONS, Scope, no_parameters


class _Written(ast.expr):
    def __init__(self, value: ast.expr) -> None:
        self.value = value


def _is_piece(node: ast.expr) -> bool:
    return isinstance(node, ast.FormattedValue) or text_of(node) is not None


class Expressions:
    def __init__(self, scope: Scope, names: Names) -> None:
        self.scope, self.names = scope, names
        self._is_nested = False

    def _name(self, node: Named, is_written: bool) -> ast.Name:
        if node.kind == "DEREF" and self._is_nested:
            self.scope.captured.add(node.name)
        return ast.Name(self.scope.use(node, is_written))

    def target(self, node: Any) -> Any:
        match node:
            case Named():
                return self._name(node, is_written=True)
            case ast.Tuple():
                return ast.Tuple([self.target(item) for item in node.elts])
            case ast.Starred():
                return ast.Starred(self.target(node.value))
        return self.write(node)

    def write(self, node: Any) -> Any:
        """Takes a node, a list of nodes or a plain field."""
        match node:
            case list():
                return [self.write(item) for item in node]
            case _Written():
                return node.value
            case Temporary():
                return ast.Name(self.names.temporary(node))
            case Named():
                return self._name(node, is_written=False)
            case Literal():
                return self.names.constant(node.value)
            case CellOf():
                self.scope.captured.add(node.variable.name)
                holder = ast.Lambda(no_parameters(), self.write(node.variable))
                return ast.Subscript(ast.Attribute(holder, "__closure__"), ast.Constant(0))
            case Definition(is_lambda=True, body=[ast.Return(value=value)]):
                self.scope.captured.update(node.code.co_freevars)
                header, _ = write_parameters(node, self.write(node.operands), self.names)
                return ast.Lambda(header, self.write(value))
            case Operation():
                return self._operation(node)
            case ast.Attribute():
                return ast.Attribute(self.write(node.value), self.names.identifier(node.attr))
            case ast.keyword(arg=str(name)):
                return ast.keyword(self.names.identifier(name), self.write(node.value))
            case ast.Subscript():
                return ast.Subscript(self.write(node.value), self._index(node.slice))
            case ast.Slice():
                bounds = [node.lower, node.upper, *([node.step] if node.step else [])]
                return self._builtin(slice, *(bound or Literal(None) for bound in bounds))
            case ast.Compare(ops=[*_, ast.In() | ast.NotIn()], comparators=[*middle, last]):
                operands = [*self.write(middle), self.iterable(last)]
                return ast.Compare(self.write(node.left), node.ops, operands)
            case ast.comprehension():
                target, iterable = self.target(node.target), self.iterable(node.iter)
                return ast.comprehension(target, iterable, self.write(node.ifs), node.is_async)
            case ast.NamedExpr():
                return ast.NamedExpr(self.target(node.target), self.write(node.value))
            case ast.JoinedStr() if not all(map(_is_piece, node.values)):
                join = ast.Attribute(ast.Constant(""), "join")
                return ast.Call(join, [ast.Tuple(self.write(node.values))], [])
            case ast.JoinedStr() | ast.FormattedValue():
                return ast.JoinedStr(self._pieces(node))
            case ast.Dict():
                return self._dict(node)
            case ast.Yield() | ast.YieldFrom():
                self.scope.yields = True
                return (
                    ast.Yield(None)
                    if type(node) is ast.Yield and is_none(node.value)
                    else self._copy(node)
                )
            case ast.AST():
                return self._copy(node)
        return node

    def _copy(self, node: ast.AST) -> ast.AST:
        if type(node).__module__ == Named.__module__:
            raise Unconfirmed("a value has no place in a statement")
        was_nested = self._is_nested
        has_frame = COMPREHENSIONS if sys.version_info < (3, 12) else ast.GeneratorExp
        if isinstance(node, has_frame):
            # The first iterable belongs to the frame outside.
            first = node.generators[0]
            first.iter = _Written(self.iterable(first.iter))
            self._is_nested = True
        copy = type(node)(**{name: self.write(field) for name, field in ast.iter_fields(node)})
        self._is_nested = was_nested
        return copy

    def _builtin(self, function: object, *arguments: ast.expr) -> ast.expr:
        return ast.Call(self.names.constant(function), self.write(list(arguments)), [])

    def iterable(self, node: ast.expr) -> Any:
        """After ``in``, the compiler makes a frozenset of a set display."""
        items = node.value if isinstance(node, Literal) else None
        if type(items) is frozenset and items and constants.is_plain(items):
            return ast.Set(sorted(map(self.names.constant, items), key=ast.unparse))
        return self.write(node)

    def _index(self, node: ast.expr, may_be_tuple: bool = True) -> Any:
        if isinstance(node, ast.Tuple) and may_be_tuple:
            return ast.Tuple([self._index(item, False) for item in node.elts])
        return self._copy(node) if isinstance(node, ast.Slice) else self.write(node)

    def _dict(self, node: ast.Dict) -> ast.Dict:
        """The compiler builds the entries after a ``**`` as a dict of their own."""
        entries: list[tuple[Any, Any]] = []
        for key, value in zip(node.keys, node.values, strict=True):
            is_run = key is None and isinstance(value, ast.Dict) and all(value.keys) and entries
            if (
                is_run
                and isinstance(value, ast.Dict)
                and (entries[-1][0] is None or len(entries) > 16)
            ):
                entries += zip(value.keys, value.values, strict=True)
            else:
                entries.append((key, value))
        written = [self.write(list(entry)) for entry in entries]
        return ast.Dict([key for key, _ in written], [value for _, value in written])

    def _pieces(self, node: ast.expr) -> list[ast.expr]:
        match node:
            case ast.JoinedStr():
                return [piece for value in node.values for piece in self._pieces(value)]
            case ast.FormattedValue(value=value, conversion=conversion, format_spec=form):
                if isinstance(value, Operation) and value.name == "CONVERT":
                    value, conversion = value.operands[0], value.arg
                written = self.write(value)
                return [
                    ast.FormattedValue(
                        written, conversion, form and ast.JoinedStr(self._pieces(form))
                    )
                ]
        if (text := text_of(node)) is None:
            raise Unconfirmed("the parts of an f-string are not made in place")
        return [ast.Constant(text)]

    def _template(self, texts: tuple[object, ...], fields: list[ast.expr]) -> ast.expr:
        """A field keeps the text of its expression, so that text is what is written."""
        pieces = self._pieces(Literal(texts[0]))
        for field, text in zip(fields, texts[1:], strict=True):
            if not isinstance(field, Operation) or field.name != "INTERPOLATION":
                raise Unconfirmed("the parts of a template string are not made in place")
            value, spelling, *form = field.operands
            specification = ast.JoinedStr(self._pieces(form[0])) if form else None
            parts = self.write(value), text_of(spelling), field.arg, specification
            pieces += [vars(ast)["Interpolation"](*parts), *self._pieces(Literal(text))]
        template: ast.expr = vars(ast)["TemplateStr"](pieces)
        return template

    def _operation(self, node: Operation) -> ast.expr:
        match node.name, node.operands:
            case "TO_TUPLE", [ast.List(elts=items)]:
                return ast.Tuple(self.write(items))
            case "TO_TUPLE", [value]:
                return self._builtin(tuple, value)
            case "SUPER", [callee, *_]:
                self.scope.captured.add("__class__")
                return ast.Attribute(
                    ast.Call(self.write(callee), [], []), self.names.identifier(node.arg)
                )
            case "DEFERRED", [value]:
                self.scope.captured.update(node.arg)
                return self.names.annotation(self.write(value))
            case "TEMPLATE", [Literal(value=texts), fields] if type(texts) is tuple:
                return self._template(texts, fields.elts if isinstance(fields, ast.Tuple) else [])
            case "CALL_UNPACKED", [callee, packed, *mapping]:
                return ast.Call(
                    self.write(callee),
                    self.write(positional(packed)),
                    self.write(keywords(mapping)),
                )
        raise Unconfirmed("a value has no place in a statement")
