"""Ops that build containers, and those that can be worked out on a pending list."""

import ast
from typing import Any

from etymon._decompiler import constants
from etymon._decompiler.limits import Unconfirmed
from etymon._decompiler.nodes import Literal, Step
from etymon._decompiler.ops import Op
from etymon._decompiler.read.path import Path, Pending, Value

ADDITIONS = {"LIST_APPEND", "SET_ADD", "MAP_ADD"}
GROWTH = ADDITIONS | {"LIST_EXTEND", "SET_UPDATE", "DICT_UPDATE", "DICT_MERGE"}
_LONG_DISPLAY = 30
"""The compiler builds a display with more operands by adding them one by one."""


def read_container(path: Path, op: Op) -> bool:
    """Whether the op is one of this file's."""
    match op.name:
        case "BUILD_LIST" | "BUILD_TUPLE" | "BUILD_SLICE":
            path.hold(op.name.removeprefix("BUILD_").lower(), path.drop(op.arg))
        case "BUILD_SET":
            _build_set(path, path.take(op.arg))
        case "BUILD_MAP":
            operands = path.take(2 * op.arg)
            _build_dict(path, operands[::2], operands[1::2])
        case "BUILD_CONST_KEY_MAP":
            keys = path.sequence(path.stack.pop())
            if keys is None:
                raise Unconfirmed("the keys of a dict are not constant")
            _build_dict(path, path.express(list(keys)), path.take(op.arg))
        case "LIST_TO_TUPLE" if (items := path.items(path.stack[-1], "list")) is not None:
            path.stack.pop()
            path.hold("tuple", list(items))
        case "BINARY_SUBSCR" | "STORE_SUBSCR" | "DELETE_SUBSCR":
            return _subscript(path, op.name)
        case name if name in GROWTH:
            _grow(path, op)
        case _:
            return False
    return True


def _are_plain(values: list[ast.expr]) -> bool:
    return all(isinstance(value, Literal) and constants.is_plain(value.value) for value in values)


def _build_set(path: Path, items: list[ast.expr]) -> None:
    if len(items) > 2 and all(isinstance(item, Literal) for item in items):
        # A plain display would go through a frozenset, and might get another order.
        path.push(ast.Set([ast.Starred(ast.Tuple(items))]))
    elif len(items) > _LONG_DISPLAY:
        path.push(ast.Set([]))
        for item in items:
            path.emit(Step("SET_ADD", [path.stack[-1], item], "apart"))
    else:
        path.push(ast.Set(items))


def _build_dict(path: Path, keys: list[ast.expr], values: list[ast.expr]) -> None:
    if 2 * len(keys) > _LONG_DISPLAY and not _are_plain(keys):
        path.push(ast.Dict([], []))
        for entry in zip(keys, values, strict=True):
            path.emit(Step("MAP_ADD", [path.stack[-1], *entry], "apart"))
    else:
        path.push(ast.Dict(list(keys), values))


def _grow(path: Path, op: Op) -> None:
    added = path.drop(2 if op.name == "MAP_ADD" else 1)
    into = path.stack[-op.arg]
    is_in_loop = op.name in ADDITIONS and op.arg > 1
    old = path.items(into, "list")
    new = path.sequence(added[0]) if op.name == "LIST_EXTEND" else tuple(added)
    if old is not None and new is not None and not is_in_loop:
        assert isinstance(into, Pending)
        path.heap[into] = old + new
        return
    operands = path.express(added)
    path.emit(Step(op.name, [path.settle(op.arg), *operands], "apart" if is_in_loop else None))


def _known_index(path: Path, value: Value) -> Any:
    if isinstance(value, Literal):
        return value.value if type(value.value) is int else None
    parts = path.items(value, "slice") or ()
    bounds = [part.value for part in parts if isinstance(part, Literal)]
    if len(parts) == len(bounds) == 2 and all(b is None or type(b) is int for b in bounds):
        return slice(*bounds)
    return None


def _subscript(path: Path, name: str) -> bool:
    owner, index = path.stack[-2], _known_index(path, path.stack[-1])
    is_slice = type(index) is slice
    kinds = ("list", "tuple") if name == "BINARY_SUBSCR" and not is_slice else ("list",)
    known = path.items(owner, *kinds)
    if known is None or index is None or not (is_slice or -len(known) <= index < len(known)):
        return False
    assert isinstance(owner, Pending)
    items = list(known)
    if name == "BINARY_SUBSCR":
        path.drop(2)
        if is_slice:
            path.hold("list", items[index])
        else:
            path.stack.append(items[index])
        return True
    if name == "DELETE_SUBSCR":
        del items[index]
    elif (stored := path.sequence(path.stack[-3]) if is_slice else path.stack[-3]) is not None:
        items[index] = stored
    else:
        return False
    path.drop(2 if name == "DELETE_SUBSCR" else 3)
    path.heap[owner] = tuple(items)
    return True
