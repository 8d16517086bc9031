"""The order in which Python evaluates the parts of a statement."""

import ast
from collections.abc import Iterator
from typing import Any, NamedTuple

from etymon._decompiler.nodes import CellOf, Definition, Step, Temporary, is_a, is_atom


class Slot(NamedTuple):
    """Where a node stands: under an attribute of its parent, or at an index of a list there."""

    parent: ast.AST
    holder: Any
    key: Any

    def get(self) -> Any:
        return self.holder[self.key] if type(self.key) is int else getattr(self.holder, self.key)

    def put(self, node: ast.AST) -> None:
        if type(self.key) is int:
            self.holder[self.key] = node
        else:
            setattr(self.holder, self.key, node)


def slots(node: ast.AST, *fields: str) -> Iterator[Slot]:
    for field in fields or node._fields:
        value = getattr(node, field, None)
        if isinstance(value, list):
            yield from (Slot(node, value, index) for index in range(len(value)))
        elif isinstance(value, ast.AST):
            yield Slot(node, node, field)


def _certain(node: ast.AST) -> Iterator[Slot]:
    """The parts that are evaluated once, before the node does anything itself."""
    match node:
        case ast.Assign(targets=[target, *_]):
            yield from slots(node, "value")
            if isinstance(target, ast.Attribute | ast.Subscript):
                yield from slots(target, "value", "slice")
        case ast.AugAssign(target=target) | ast.Delete(targets=[target]):
            if isinstance(target, ast.Attribute | ast.Subscript):
                yield from slots(target, "value", "slice")
        case ast.Dict():
            for index, key in enumerate(node.keys):
                if key is not None:
                    yield Slot(node, node.keys, index)
                yield Slot(node, node.values, index)
                if key is None:
                    return
        case ast.BoolOp():
            yield Slot(node, node.values, 0)
        case ast.Compare():
            yield from (Slot(node, node, "left"), Slot(node, node.comparators, 0))
        case ast.IfExp():
            yield from slots(node, "test")
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            yield from slots(node.generators[0], "iter")
        case ast.NamedExpr() | ast.Return() | ast.Expr():
            yield from slots(node, "value")
        case ast.expr() | ast.keyword() | ast.Raise() | Step() if not is_a(node, "IMPORT"):
            yield from (
                slot for slot in slots(node) if isinstance(slot.get(), ast.expr | ast.keyword)
            )


def _is_quiet(node: ast.AST) -> bool:
    """Whether the node does nothing but evaluate its parts."""
    if isinstance(node, Definition):
        return node.is_lambda
    return isinstance(node, CellOf | ast.Tuple | ast.List | ast.Slice | ast.keyword)


def find_first(statement: ast.stmt, temporary: Temporary) -> tuple[Slot, int] | None:
    """Where and how deep the temporary is read, if nothing has an effect before that."""
    nodes: list[tuple[ast.AST, Iterator[Slot]]] = [(statement, _certain(statement))]
    while nodes:
        node, rest = nodes[-1]
        for slot in rest:
            child = slot.get()
            if child is temporary:
                return slot, len(nodes)
            if not is_atom(child):
                nodes.append((child, _certain(child)))
                break
        else:
            if not _is_quiet(node):
                return None
            nodes.pop()
    return None
