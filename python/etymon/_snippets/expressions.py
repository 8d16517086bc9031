"""Expressions, and the targets that are assigned to."""

from __future__ import annotations

import ast
import copy
from collections.abc import Callable, Sequence

from etymon._core import quote
from etymon._snippets import pieces
from etymon._snippets.inputs import get_path
from etymon._snippets.names import Helper, Names
from etymon._snippets.scopes import Scope, get_defaults

SYMBOLS: dict[type[ast.AST], str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//"},
    **{ast.Mod: "%", ast.Pow: "**", ast.MatMult: "@", ast.LShift: "<<", ast.RShift: ">>"},
    **{ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^"},
    **{ast.UAdd: "+", ast.USub: "-", ast.Invert: "~", ast.Not: "not"},
    **{ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="},
    **{ast.Is: "is", ast.IsNot: "is not", ast.In: "in", ast.NotIn: "not in"},
}
# A longer display of literals is made once, and then copied.
_MOST_LITERALS = 64
_STARS = "CPython unpacks with '*' and '**'"


class Expressions(Names):
    def evaluate(self, node: ast.expr) -> str:
        self.at(node)
        match node:
            case ast.Constant(value=value):
                return self.constant(value)
            case ast.Name():
                return self.read(node)
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(x) | float(x))):
                return self.constant(-x)
            case ast.UnaryOp(op=op, operand=operand):
                return self.operate(SYMBOLS[type(op)], *self.evaluate_all(node, [operand]))
            case ast.BinOp(left=left, op=op, right=right):
                return self.operate(SYMBOLS[type(op)], *self.evaluate_all(node, [left, right]))
            case ast.Compare(ops=[op], comparators=[right]):
                return self.operate(SYMBOLS[type(op)], *self.evaluate_all(node, [node.left, right]))
            case ast.BoolOp() | ast.Compare() | ast.IfExp():
                return self._merge(node)
            case ast.NamedExpr():
                result = self.evaluate(node.value)
                self.assign(node.target, result)
                return result
            case ast.Subscript(value=whole, slice=index):
                return self.operate("[]", *self.evaluate_all(node, [whole, index]))
            case ast.Slice(lower=lower, upper=upper, step=step):
                return self.apply("build", "slice", *self.evaluate_all(node, [lower, upper, step]))
            case ast.Attribute(value=owner, attr=name):
                if (number := self.find_input(get_path(node))) is not None:
                    return self.op(f"input {number}")
                return self.apply("attribute", name, *self.evaluate_all(node, [owner]))
            case ast.Tuple() | ast.List() | ast.Set() | ast.Dict():
                return self._build(node)
            case ast.JoinedStr(values=values):
                return self.apply("build", "string", *self.evaluate_all(node, values))
            case ast.FormattedValue(value=shown, format_spec=spec):
                first, *rest = self.evaluate_all(node, [shown, spec] if spec else [shown])
                return self.intrinsic("format", first, self.constant(node.conversion), *rest)
            case ast.Call():
                return self.evaluate_call(node)
            case ast.Lambda():
                return self.define(node)
        what = "a generator" if isinstance(node, ast.GeneratorExp) else "this expression"
        return self.interpret(node, [ast.Return(node)], f"CPython runs {what}")

    def evaluate_all(self, parent: ast.AST, nodes: Sequence[ast.expr | None]) -> list[str]:
        values = [self.evaluate(node) if node else self.constant(None) for node in nodes]
        self.at(parent)
        return values

    def test(self, node: ast.expr, yes: str, no: str, following: str = "") -> None:
        """Goes to one of two labels, by the truth of ``node``."""
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            self.test(node.operand, no, yes, following)
        elif isinstance(node, ast.BoolOp):
            for operand in node.values[:-1]:
                rest = self.label()
                self.test(
                    operand, *((rest, no) if isinstance(node.op, ast.And) else (yes, rest)), rest
                )
            self.test(node.values[-1], yes, no, following)
        elif isinstance(node, ast.Compare):
            self._compare(
                node,
                lambda value, rest: self.branch(value, rest or yes, no, rest or following),
                "tested",
            )
        else:
            self.branch(self.evaluate(node), yes, no, following)

    def branch(self, value: str, yes: str, no: str, following: str = "") -> None:
        self.terminate(f"branch {self.operate('bool', value)}, {yes}, {no}", following)

    def assign(self, target: ast.expr, value: str) -> None:
        self.at(target)
        match target:
            case ast.Name(id=name):
                if self.unit.is_timed and name not in self.scope.used:
                    self.intrinsic("keep", value)
                self.write(name, value, target)
            case ast.Subscript(value=whole, slice=index):
                self.operate("[]=", *self.evaluate_all(target, [whole, index]), value)
            case ast.Attribute(value=owner, attr=name):
                self.apply("attribute", name, *self.evaluate_all(target, [owner]), value)
            case ast.Tuple(elts=items) | ast.List(elts=items):
                self._unpack(target, items, value)

    def define(self, node: ast.FunctionDef | ast.Lambda) -> str:
        """Makes a function, which is compiled unless it turns out to be needed as an object."""
        is_lambda, arguments = isinstance(node, ast.Lambda), node.args
        own = [node.name] if isinstance(node, ast.FunctionDef) else []

        def get_body(made: ast.FunctionDef | ast.Lambda) -> list[ast.stmt]:
            if isinstance(made, ast.Lambda):
                return [ast.Return(made)]
            return [made, ast.Return(pieces.load(made.name))]

        obstacles = {
            "has a decorator": not is_lambda and getattr(node, "decorator_list", None),
            "has '*' or '**' parameters": arguments.vararg or arguments.kwarg,
            "is a generator": Scope.of(node).is_generator,
        }
        if why := next((why for why, holds in obstacles.items() if holds), None):
            why = f"CPython runs the function, which {why}"
            return self.interpret(node, get_body(node), why, own=own)
        values = self.evaluate_all(node, list(get_defaults(arguments).values()))
        # CPython must not evaluate the defaults again.
        plain, given = copy.copy(node), map(pieces.load, pieces.name_arguments(len(values)))
        plain.args = copy.copy(arguments)
        plain.args.defaults = [next(given) for _ in arguments.defaults]
        plain.args.kw_defaults = [default and next(given) for default in arguments.kw_defaults]
        code, shared = self.add_piece(node, get_body(plain), len(values), own)
        symbol = f"{getattr(node, 'name', 'lambda')}.{len(self.walk.helpers)}"
        types = {name: variable.type for name, variable in shared.items()}
        self.walk.helpers.append(Helper(symbol, self.unit, node, types, code))
        return self.share("closure", symbol, shared, values)

    def evaluate_call(self, node: ast.Call) -> str:
        values = [*node.args, *(keyword.value for keyword in node.keywords)]
        keywords = [keyword.arg for keyword in node.keywords if keyword.arg]
        if len(keywords) < len(node.keywords) or _has_star(node.args):
            function, *given = self._replace([node.func, *values])
            named = zip(node.keywords, given[len(node.args) :], strict=True)
            call = ast.Call(
                function, given[: len(node.args)], [ast.keyword(k.arg, x) for k, x in named]
            )
            return self._spread(node, call, [node.func, *values])
        callee, method = node.func, ""
        if isinstance(callee, ast.Attribute) and self.find_input(get_path(callee)) is None:
            method, callee = callee.attr, callee.value
        operands = self.evaluate_all(node, [callee, *values])
        return self.call(*operands, method=method, keywords=keywords)

    def _build(self, node: ast.Tuple | ast.List | ast.Set | ast.Dict) -> str:
        kind = type(node).__name__.lower()
        if isinstance(node, ast.Dict):
            items = [x for pair in zip(node.keys, node.values, strict=True) for x in pair if x]
            if None in node.keys:
                given = iter(self._replace(items))
                pairs = [(key and next(given), next(given)) for key in node.keys]
                merged = ast.Dict([key for key, _ in pairs], [value for _, value in pairs])
                return self._spread(node, merged, items)
        else:
            items = node.elts
            if _has_star(items):
                spread = copy.copy(node)
                spread.elts = self._replace(items)
                return self._spread(node, spread, items)
            literals = [item.value for item in items if isinstance(item, ast.Constant)]
            if kind == "tuple" and len(literals) == len(items) and {*map(type, literals)} == {str}:
                return self.constant(tuple(literals))
        values = [item.value for item in items if isinstance(item, ast.Constant)]
        is_table = len(values) == len(items) > _MOST_LITERALS and ... not in values
        if is_table and (kind != "list" or any(isinstance(x, str | bytes) for x in values)):
            table = self.op(f"extern {quote('literal:' + ast.unparse(node))}")
            return table if kind == "tuple" else self.call(table, method="copy")
        return self.apply("build", kind, *self.evaluate_all(node, items))

    def _replace(self, items: Sequence[ast.expr]) -> list[ast.expr]:
        """Puts the arguments of a piece in the place of ``items``, but keeps their stars."""
        names = map(pieces.load, pieces.name_arguments(len(items)))
        return [
            ast.Starred(name, ast.Load()) if isinstance(item, ast.Starred) else name
            for item, name in zip(items, names, strict=True)
        ]

    def _spread(self, node: ast.expr, replaced: ast.expr, items: Sequence[ast.expr]) -> str:
        values = [item.value if isinstance(item, ast.Starred) else item for item in items]
        return self.interpret(node, [ast.Return(replaced)], _STARS, self.evaluate_all(node, values))

    def _unpack(self, target: ast.expr, items: list[ast.expr], value: str) -> None:
        if _has_star(items):
            names = [f".t{number}" for number in range(len(items))]
            stores: list[ast.expr] = [ast.Name(name, ast.Store()) for name in names]
            star = next(i for i, item in enumerate(items) if isinstance(item, ast.Starred))
            stores[star] = ast.Starred(stores[star], ast.Store())
            body = [
                ast.Assign([ast.Tuple(stores, ast.Store())], self._replace([target])[0]),
                ast.Return(ast.Tuple(list(map(pieces.load, names)), ast.Load())),
            ]
            value = self.interpret(target, list(body), _STARS, [value], own=names)
        whole = self.intrinsic("unpack", value, self.constant(len(items)))
        parts = [self.operate("[]", whole, self.constant(index)) for index in range(len(items))]
        for item, part in zip(items, parts, strict=True):
            self.assign(item.value if isinstance(item, ast.Starred) else item, part)

    def _compare(
        self, node: ast.Compare, go_on: Callable[[str, str], None], attributes: str = ""
    ) -> None:
        """Gives ``go_on`` each outcome, with the label of the next comparison if there is one."""
        left = self.evaluate(node.left)
        for op, operand in zip(node.ops, node.comparators, strict=True):
            (right,) = self.evaluate_all(node, [operand])
            outcome = self.apply("operator", SYMBOLS[type(op)], left, right, attributes=attributes)
            go_on(outcome, "" if operand is node.comparators[-1] else self.label())
            left = right

    def _merge(self, node: ast.BoolOp | ast.Compare | ast.IfExp) -> str:
        """The value of an expression that has branches."""
        result, end = self.declare(), self.label()

        def go_on(value: str, rest: str, stops_if: bool = False) -> None:
            self.store(result, value)
            if rest:
                self.branch(value, *((end, rest) if stops_if else (rest, end)), rest)

        if isinstance(node, ast.Compare):
            self._compare(node, go_on)
        elif isinstance(node, ast.BoolOp):
            for operand in node.values:
                rest = "" if operand is node.values[-1] else self.label()
                go_on(self.evaluate(operand), rest, isinstance(node.op, ast.Or))
        else:
            yes, no = self.label(), self.label()
            self.test(node.test, yes, no, yes)
            go_on(self.evaluate(node.body), "")
            self.jump(end, no)
            go_on(self.evaluate(node.orelse), "")
        self.jump(end, end)
        self.at(node)
        return self.take(result)


def _has_star(items: Sequence[ast.expr]) -> bool:
    return any(isinstance(item, ast.Starred) for item in items)
