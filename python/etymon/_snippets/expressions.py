"""Expressions."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import partial
from types import EllipsisType

from etymon._snippets import elementwise, intrinsics, numbers, operators, types
from etymon._snippets.builder import NOTHING, Builder
from etymon._snippets.errors import Refusal
from etymon._snippets.scopes import Scope, is_string
from etymon._snippets.types import Record, Static, Value
from etymon._snippets.units import FunctionUnit, Unit
from etymon._snippets.variables import Variables, require_usable

SYMBOLS: dict[type[ast.AST], str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//"},
    **{ast.Mod: "%", ast.Pow: "**", ast.MatMult: "@", ast.LShift: "<<", ast.RShift: ">>"},
    **{ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^"},
    **{ast.UAdd: "+", ast.USub: "-", ast.Invert: "~"},
    **{ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="},
    **{ast.Is: "is", ast.IsNot: "is not", ast.In: "in", ast.NotIn: "not in"},
}


class Expressions:
    def __init__(self, b: Builder, unit: Unit, scope: Scope) -> None:
        self.b, self.unit, self.scope = b, unit, scope
        self.variables = Variables(b)

    def at(self, node: ast.AST) -> Builder:
        """Makes ``node`` the place of what is emitted or refused next."""
        if not self.b.in_library:
            self.b.node = node
        return self.b

    def evaluate(self, node: ast.expr) -> Value:
        return elementwise.force(self.b, self.start(node))

    def start_all(self, nodes: Sequence[ast.expr]) -> list[Value]:
        """Leaves arrays to be computed later, unless a call could change them first."""
        last = max((index for index, node in enumerate(nodes) if self._may_write(node)), default=0)
        return [(self.start if i >= last else self.evaluate)(node) for i, node in enumerate(nodes)]

    def start(self, node: ast.expr) -> Value:
        b = self.at(node)
        match node:
            case ast.Constant(value=str(text)):
                return Value(Static("string", text))
            case ast.Constant(value=EllipsisType()):
                return Value(types.ELLIPSIS)
            case ast.Constant(value=value):
                return b.constant(value)
            case ast.Name(id=name):
                return self.read(name)
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(x) | float(x))):
                return b.constant(-x)
            case ast.UnaryOp(op=ast.Not()):
                return self.test(node)
            case ast.UnaryOp(op=op, operand=operand):
                return self._apply(node, partial(operators.unary, b, SYMBOLS[type(op)]), operand)
            case ast.BinOp(left=left, op=op, right=right):
                action = partial(operators.binary, b, SYMBOLS[type(op)])
                return self._apply(node, action, left, right)
            case ast.BoolOp():
                return self._short_circuit(node, node.values, self.evaluate)
            case ast.Compare():
                first, second = self.start_all([node.left, node.comparators[0]])
                return self._compare(node, 0, first, second)
            case ast.IfExp(test=test, body=yes, orelse=no):
                return b.either(self.test(test), partial(self.start, yes), partial(self.start, no))
            case ast.Tuple(elts=items):
                return types.pack(map(self.evaluate, items))
            case ast.Slice(lower=lower, upper=upper, step=step):
                bounds = (self.evaluate(x) if x else NOTHING for x in (lower, upper, step))
                return types.pack(bounds, "slice")
            case ast.Subscript(value=whole, slice=index):
                operands = self.evaluate(whole), self.evaluate(index)
                return self.at(node).dispatch(partial(operators.get_item, b), *operands)
            case ast.Attribute(value=whole, attr=name):
                owner = self.evaluate(whole)
                return self.at(node).dispatch(lambda x: operators.get_attribute(b, x, name), owner)
        assert isinstance(node, ast.Call)
        return self._call(node)

    def test(self, node: ast.expr) -> Value:
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            return numbers.invert(self.b, self.test(node.operand))
        if isinstance(node, ast.BoolOp):
            return self._short_circuit(node, node.values, self.test)
        value = self.evaluate(node)
        return operators.is_true(self.at(node), value)

    def read(self, name: str) -> Value:
        b, owner = self.b, self.scope.find(name)
        if owner is None:
            return b.module.read_input(b, self.unit, name)
        static = owner.statics.get(name)
        if isinstance(static, str):
            return operators.get_known(b, static)
        if static:
            captures = map(self.variables.load, static.captures)
            return types.pack(captures, "function", (self.unit, static))
        return require_usable(b, self.variables.load(owner.get_variable(name)), name)

    def _may_write(self, node: ast.expr) -> bool:
        calls = (child.func for child in ast.walk(node) if isinstance(child, ast.Call))
        # A module of the user's may have a function of any name.
        pure = () if self.b.module.inputs.has_namespaces else intrinsics.PURE_ATTRIBUTES
        return any(getattr(call, "attr", None) not in pure for call in calls)

    def _apply(self, node: ast.expr, action: Callable[..., Value], *operands: ast.expr) -> Value:
        first, *rest = operands
        start = self.evaluate if any(map(self._may_write, rest)) else self.start
        values = [start(first), *map(self.start, rest)]
        return self.at(node).dispatch(action, *values)

    def _short_circuit(
        self, node: ast.BoolOp, operands: list[ast.expr], get: Callable[[ast.expr], Value]
    ) -> Value:
        first = get(operands[0])
        if len(operands) == 1:
            return first
        rest = partial(self._short_circuit, node, operands[1:], get)
        truth = operators.is_true(self.at(operands[0]), first)
        if isinstance(node.op, ast.And):
            return self.b.either(truth, rest, lambda: first)
        return self.b.either(truth, lambda: first, rest)

    def _compare(self, node: ast.Compare, index: int, left: Value, right: Value) -> Value:
        b, op = self.at(node), SYMBOLS[type(node.ops[index])]
        result = b.dispatch(partial(operators.compare, b, op), left, right)
        if index + 1 == len(node.ops):
            return result
        following = node.comparators[index + 1]
        return b.either(
            operators.is_true(b, result),
            lambda: self._compare(node, index + 1, right, self.evaluate(following)),
            lambda: result,
        )

    def _call(self, node: ast.Call) -> Value:
        b = self.b
        method = node.func.attr if isinstance(node.func, ast.Attribute) else None
        callee = node.func.value if isinstance(node.func, ast.Attribute) else node.func
        target, *values = self.start_all([callee, *node.args, *(k.value for k in node.keywords)])
        arguments = values[: len(node.args)]
        keywords = {
            str(k.arg): v for k, v in zip(node.keywords, values[len(arguments) :], strict=True)
        }
        if len(keywords) < len(node.keywords):
            raise Refusal("a keyword is repeated", "SyntaxError", node)

        def call(target: Value) -> Value:
            if method and not isinstance(target.type, Static):
                return intrinsics.call_method(b, target, method, arguments, keywords)
            if method:
                target = operators.get_attribute(b, target, method)
            type = target.type
            if isinstance(type, Static) and type.kind == "known":
                return intrinsics.call(b, str(type.what), arguments, keywords)
            if isinstance(type, Static) and isinstance(type.what, FunctionUnit):
                return self._call_function(type.what, type.what.scope, [], arguments, keywords)
            if isinstance(type, Record) and type.kind == "function":
                unit, scope = type.helper
                return self._call_function(unit, scope, types.unpack(target), arguments, keywords)
            raise Refusal(f"{type} is not callable", "TypeError")

        return self.at(node).dispatch(call, target)

    def _call_function(
        self,
        unit: Unit,
        scope: Scope,
        captures: list[Value],
        arguments: list[Value],
        keywords: dict[str, Value],
    ) -> Value:
        b = self.b
        assert isinstance(scope.node, ast.FunctionDef)
        only = len(scope.node.args.posonlyargs)
        positions = only + len(scope.node.args.args)
        if len(arguments) > positions:
            message = f"{scope.name}() takes {positions} positional arguments, not {len(arguments)}"
            raise Refusal(message, "TypeError")
        for name in keywords.keys() - scope.parameters[max(only, len(arguments)) :]:
            raise Refusal(f"{scope.name}() cannot take the keyword '{name}' here", "TypeError")

        given = dict(zip(scope.parameters, arguments, strict=False)) | keywords
        captured = dict(zip(scope.captures, captures, strict=True))
        for name in (name for name in scope.parameters if name not in given):
            if name not in scope.defaults:
                raise Refusal(f"{scope.name}() needs the argument '{name}'", "TypeError")
            if scope.parent:
                default = captured[scope.parent.get_variable(f"{scope.name}.{name}")]
                given[name] = require_usable(b, default, scope.name)
            else:
                given[name] = b.module.read_input(b, unit, f"={name}")
        operands = [elementwise.force(b, given[name]) for name in scope.parameters]
        for operand in operands:
            intrinsics.require_lasting(operand.type, may_capture=True)
        return b.module.call(b, unit, scope, [*operands, *captures])


def get_message(node: ast.expr | None) -> str:
    if node and not is_string(node):
        raise Refusal("a message must be a string literal in compiled code", node=node)
    return str(node.value) if isinstance(node, ast.Constant) else ""
