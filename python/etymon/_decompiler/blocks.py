"""The control-flow graph, of blocks of statements."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from etymon._decompiler.nodes import Step, is_atom, walk
from etymon._decompiler.regions import Region, Scope

Node = TypeVar("Node", bound=Hashable)


@dataclass(eq=False, repr=False)
class Block:
    """A block whose last statement is one of these steps has these successors:

    TEST   if true, if false
    FOR    the block with the step NEXT
    NEXT   the body, if exhausted
    TRY    the body, the handler
    WITH   the body, if an exception is suppressed
    """

    scope: Scope
    offset: int
    statements: list[ast.stmt] = field(default_factory=list)
    successors: list[Block] = field(default_factory=list)
    predecessors: list[Block] = field(default_factory=list)
    opens: tuple[Region, ...] = ()
    """The regions of the statement that this block begins."""

    def ending(self, name: str) -> Step | None:
        last = self.statements[-1] if self.statements else None
        return last if isinstance(last, Step) and last.name == name else None

    def lead_to(self, *successors: Block) -> None:
        for old in self.successors:
            old.predecessors.remove(self)
        self.successors = list(successors)
        for new in successors:
            new.predecessors.append(self)

    def redirect(self, old: Block, new: Block) -> None:
        self.lead_to(*(new if successor is old else successor for successor in self.successors))

    @property
    def only_returns(self) -> bool:
        """Whether it has no effect but to return, and so may stand in any region."""
        match self.statements:
            case [ast.Return(value=ast.expr() as value)]:
                return all(is_atom(n) or isinstance(n, ast.Tuple | ast.List) for n in walk([value]))
        return False


def reverse_postorder(entry: Node, successors: Callable[[Node], Iterable[Node]]) -> list[Node]:
    """Of two successors that do not reach each other, the one given last comes first."""
    order, seen = [], {entry}
    work = [(entry, iter(successors(entry)))]
    while work:
        node, rest = work[-1]
        for successor in rest:
            if successor not in seen:
                seen.add(successor)
                work.append((successor, iter(successors(successor))))
                break
        else:
            order.append(node)
            work.pop()
    return order[::-1]


def in_order(entry: Block) -> list[Block]:
    return reverse_postorder(entry, lambda block: sorted(block.successors, key=lambda b: -b.offset))


def dominators(order: list[Block]) -> dict[Block, Block]:
    """The immediate dominator of each block but the first, in a graph without crossed loops."""
    number = {block: index for index, block in enumerate(order)}
    parents: dict[Block, Block] = {}
    for block in order[1:]:
        found, *others = (p for p in block.predecessors if number[p] < number[block])
        for other in others:
            while other is not found:
                if number[other] > number[found]:
                    other = parents[other]
                else:
                    found = parents[found]
        parents[block] = found
    return parents
