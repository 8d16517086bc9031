"""The stack on one way through the bytecode, and the block that receives its statements."""

from __future__ import annotations

import ast
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from etymon._decompiler.blocks import Block
from etymon._decompiler.limits import Unconfirmed
from etymon._decompiler.nodes import Literal, Temporary, assign, identity, is_none
from etymon._decompiler.regions import Scope


@dataclass(eq=False)
class Marker:
    """A value that source cannot name, such as the iterator of a loop."""

    kind: str
    payload: Any = None


@dataclass(eq=False)
class Pending:
    """A list, tuple or slice that is not written out until something needs it.

    Dynamo packs values into lists and takes them out again. None of that need be shown.
    """

    kind: str


Value = ast.expr | Marker | Pending
NULL = Marker("NULL")


def is_marker(value: Value, kind: str) -> bool:
    return isinstance(value, Marker) and value.kind == kind


@dataclass
class Path:
    block: Block
    stack: list[Value] = field(default_factory=list)
    heap: dict[Pending, tuple[Value, ...] | Temporary] = field(default_factory=dict)

    def fork(self, offset: int, scope: Scope | None = None) -> Path:
        block = Block(self.block.scope if scope is None else scope, offset)
        return Path(block, list(self.stack), {key: self.heap[key] for key in self._references()})

    def emit(self, statement: ast.stmt) -> None:
        self.block.statements.append(statement)

    def compute(self, value: ast.expr) -> Temporary:
        result = Temporary()
        self.emit(assign(result, value))
        return result

    def push(self, value: ast.expr) -> None:
        self.stack.append(self.compute(value))

    def drop(self, count: int) -> list[Value]:
        if count > len(self.stack):
            raise Unconfirmed("the stack is too short")
        values = self.stack[len(self.stack) - count :]
        del self.stack[len(self.stack) - count :]
        return values

    def hold(self, kind: str, items: list[Value]) -> None:
        pending = Pending(kind)
        self.heap[pending] = tuple(items)
        self.stack.append(pending)

    def items(self, value: Value, *kinds: str) -> tuple[Value, ...] | None:
        if isinstance(value, Pending) and value.kind in kinds:
            items = self.heap[value]
            return items if isinstance(items, tuple) else None
        return None

    def sequence(self, value: Value) -> tuple[Value, ...] | None:
        if isinstance(value, Literal) and type(value.value) is tuple:
            return tuple(map(Literal, value.value))
        return self.items(value, "list", "tuple")

    def _references(self, *others: Value) -> Counter[Pending]:
        counts: Counter[Pending] = Counter()
        work = [*self.stack, *others]
        while work:
            if isinstance(value := work.pop(), Pending):
                counts[value] += 1
                if counts[value] == 1:
                    work += self.items(value, value.kind) or ()
        return counts

    def take(self, count: int) -> list[ast.expr]:
        """Pops values as expressions."""
        return self.express(self.drop(count))

    def express(self, values: list[Value]) -> list[ast.expr]:
        """Expressions for values that are off the stack. What is still shared gets a name."""
        is_any_pending = any(isinstance(value, Pending) for value in values)
        counts = self._references(*values) if is_any_pending else Counter()

        def one(value: Value) -> ast.expr:
            if isinstance(value, Marker):
                raise Unconfirmed(f"the interpreter's own {value.kind} is used as a value")
            if not isinstance(value, Pending):
                return value
            if isinstance(items := self.heap[value], Temporary):
                return items
            parts = [one(item) for item in items]
            display: ast.expr
            if value.kind == "slice":
                display = ast.Slice(
                    *(None if is_none(p) else p for p in (*parts, Literal(None))[:3])
                )
            else:
                display = ast.List(parts) if value.kind == "list" else ast.Tuple(parts)
            if counts[value] > 1:
                display = self.heap[value] = self.compute(display)
            return display

        return [one(value) for value in values]

    def settle(self, depth: int) -> ast.expr:
        """Gives a name to the value at this depth, if it is pending. It stays on the stack."""
        (self.stack[-depth],) = (named,) = self.express([self.stack[-depth]])
        return named

    def signature(self, value: Value) -> object:
        """Equal on two paths only if the value is."""
        if not isinstance(value, Pending):
            return identity(value)
        items = self.heap[value]
        return id(items) if isinstance(items, Temporary) else (value, *map(self.signature, items))


def join(paths: list[Path], offset: int) -> Path:
    """Where the stacks differ, each path sets one new temporary."""
    first = paths[0]
    if any(len(path.stack) != len(first.stack) for path in paths):
        raise Unconfirmed("paths meet with stacks of different depths")
    slot = 0
    while slot < len(first.stack):
        if len({path.signature(path.stack[slot]) for path in paths}) == 1:
            slot += 1
            continue
        merged = Temporary()
        for path in paths:
            value, path.stack[slot] = path.stack[slot], merged
            path.emit(assign(merged, path.express([value])[0]))
        # That may have named a value that lies lower down.
        slot = 0
    joined = first.fork(offset, first.block.scope.intersection(*(p.block.scope for p in paths)))
    for path in paths:
        path.block.lead_to(joined.block)
    return joined
