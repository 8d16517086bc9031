"""Ops that compute a value or store one. Each becomes a statement on temporaries."""

import ast
from collections.abc import Callable
from typing import Any

from etymon._decompiler.nodes import Literal, Named, Operation, Temporary, assign
from etymon._decompiler.ops import Op
from etymon._decompiler.read.path import Path

_BINARY: tuple[type[ast.operator], ...] = (
    ast.Add,
    ast.BitAnd,
    ast.FloorDiv,
    ast.LShift,
    ast.MatMult,
    ast.Mult,
    ast.Mod,
)
_BINARY += (ast.BitOr, ast.Pow, ast.RShift, ast.Sub, ast.Div, ast.BitXor)
_COMPARISONS = {"<": ast.Lt, "<=": ast.LtE, "==": ast.Eq, "!=": ast.NotEq, ">": ast.Gt}
_COMPARISONS |= {">=": ast.GtE}
_CONVERSIONS = (-1, ord("s"), ord("r"), ord("a"))


def _binary(arg: int, left: ast.expr, right: ast.expr) -> ast.expr:
    if arg < len(_BINARY):
        return ast.BinOp(left, _BINARY[arg](), right)
    return Operation("IN_PLACE", [left, right], _BINARY[arg - len(_BINARY)]())


# How many operands each takes, and what it makes of its argument and them.
_VALUES: dict[str, tuple[int, Callable[..., ast.expr]]] = {
    "BINARY_OP": (2, _binary),
    "COMPARE_OP": (2, lambda arg, a, b: ast.Compare(a, [_COMPARISONS[arg]()], [b])),
    "IS_OP": (2, lambda arg, a, b: ast.Compare(a, [ast.IsNot() if arg else ast.Is()], [b])),
    "CONTAINS_OP": (2, lambda arg, a, b: ast.Compare(a, [ast.NotIn() if arg else ast.In()], [b])),
    "UNARY_POSITIVE": (1, lambda _, a: ast.UnaryOp(ast.UAdd(), a)),
    "UNARY_NEGATIVE": (1, lambda _, a: ast.UnaryOp(ast.USub(), a)),
    "UNARY_INVERT": (1, lambda _, a: ast.UnaryOp(ast.Invert(), a)),
    "UNARY_NOT": (1, lambda _, a: ast.UnaryOp(ast.Not(), a)),
    "TO_BOOL": (1, lambda _, a: ast.UnaryOp(ast.Not(), ast.UnaryOp(ast.Not(), a))),
    "BINARY_SUBSCR": (2, lambda _, a, b: ast.Subscript(a, b)),
    "LOAD_ATTR": (1, lambda arg, a: ast.Attribute(a, arg)),
    "LOAD_SUPER_ATTR": (3, lambda arg, *operands: Operation("SUPER", list(operands), arg)),
    "CALL_SUPER": (3, lambda _, callee, *arguments: ast.Call(callee, list(arguments), [])),
    "LOAD_GLOBAL": (0, lambda arg: Named(arg, "GLOBAL")),
    "LOAD_NAME": (0, lambda arg: Named(arg, "NAME")),
    "LOAD_DEREF": (0, lambda arg: Named(arg.name, "DEREF")),
    "LOAD_CLASSDEREF": (0, lambda arg: Named(arg.name, "DEREF")),
    "LIST_TO_TUPLE": (1, lambda _, a: Operation("TO_TUPLE", [a])),
    "CONVERT_VALUE": (1, lambda arg, a: Operation("CONVERT", [a], _CONVERSIONS[arg])),
    "BUILD_TEMPLATE": (2, lambda _, *operands: Operation("TEMPLATE", list(operands))),
    "YIELD_VALUE": (1, lambda _, a: ast.Yield(a)),
    "GET_ITER": (1, lambda _, a: ast.Call(Literal(iter), [a], [])),
    "GET_AWAITABLE": (1, lambda _, a: ast.Await(a)),
    "GET_YIELD_FROM_ITER": (1, lambda _, a: ast.YieldFrom(a)),
}
_PLACES: dict[str, tuple[int, Callable[..., ast.expr]]] = {
    "FAST": (0, lambda arg: Named(arg.name, "FAST")),
    "DEREF": _VALUES["LOAD_DEREF"],
    "GLOBAL": _VALUES["LOAD_GLOBAL"],
    "NAME": _VALUES["LOAD_NAME"],
    "ATTR": _VALUES["LOAD_ATTR"],
    "SUBSCR": _VALUES["BINARY_SUBSCR"],
}


def place(op: Op, *operands: ast.expr) -> ast.expr:
    """The target of a store or a deletion."""
    return _PLACES[op.name.split("_")[1]][1](op.arg, *operands)


def read_expression(path: Path, op: Op) -> bool:
    """Whether the op is one of this file's."""
    verb, _, noun = op.name.partition("_")
    if op.name in _VALUES:
        count, make = _VALUES[op.name]
        path.push(make(op.arg, *path.take(count)))
    elif verb == "STORE" and noun in _PLACES:
        value, *operands = path.take(_PLACES[noun][0] + 1)
        path.emit(assign(place(op, *operands), value))
    elif verb == "DELETE" and noun in _PLACES:
        path.emit(ast.Delete([place(op, *path.take(_PLACES[noun][0]))]))
    elif verb == "UNPACK":
        _unpack(path, op)
    elif op.name == "FORMAT_VALUE":
        value, *specification = path.take(2 if op.arg & 4 else 1)
        form = specification[0] if specification else None
        path.push(ast.FormattedValue(value, _CONVERSIONS[op.arg & 3], form))
    elif op.name == "BUILD_INTERPOLATION":
        operands = path.take(2 + (op.arg & 1))
        path.push(Operation("INTERPOLATION", operands, _CONVERSIONS[op.arg >> 2]))
    elif op.name == "BUILD_STRING":
        path.push(ast.JoinedStr(path.take(op.arg)))
    else:
        return False
    return True


def _unpack(path: Path, op: Op) -> None:
    is_starred = op.name == "UNPACK_EX"
    parts = [
        Temporary() for _ in range((op.arg & 255) + 1 + (op.arg >> 8) if is_starred else op.arg)
    ]
    targets: list[Any] = list(parts)
    if is_starred:
        targets[op.arg & 255] = ast.Starred(targets[op.arg & 255])
    path.emit(assign(ast.Tuple(targets), path.take(1)[0]))
    path.stack += reversed(parts)
