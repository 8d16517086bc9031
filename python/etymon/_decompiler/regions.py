"""Finds the ``try`` and ``with`` statements behind an exception table."""

from __future__ import annotations

from dataclasses import dataclass

from etymon._decompiler import constants
from etymon._decompiler.limits import Budget, Unconfirmed
from etymon._decompiler.ops import NOWHERE, Handler, Op, reachable

SHUFFLES = {"START", "NOP", "SWAP", "COPY", "POP_TOP", "PUSH_NULL", "LOAD_CONST", "RETURN_VALUE"}
"""Ops for which it does not matter, and is not reliably recorded, which handler covers them."""


@dataclass(eq=False)
class Region:
    """The body of a "try", "with" or "loop", or the "handler" of an exception."""

    kind: str
    handler: Handler | None = None
    inside: Region | None = None
    """The region of the handler's own code."""
    is_finally: bool = False


Scope = frozenset[Region]


def run_of(ops: list[Op], index: int, names: str) -> list[Op]:
    """The ops that follow each other from an index, if they have these names."""
    found = []
    for name in names.split():
        if index == NOWHERE or ops[index].name != name:
            return []
        found.append(ops[index])
        index = ops[index].next
    return found


class Regions:
    def __init__(self, ops: list[Op], budget: Budget) -> None:
        self._ops, self._budget = ops, budget
        self._chains: dict[int, tuple[Region, ...]] = {}
        self._cleanups: set[Op] = set()

    def around(self, op: Op) -> tuple[Region, ...]:
        """The regions that hold an op, outermost first."""
        if op.handler is None:
            return ()
        if op.handler.target not in self._chains:
            self._chains[op.handler.target] = self._find(op.handler)
        return self._chains[op.handler.target]

    def _find(self, handler: Handler) -> tuple[Region, ...]:
        ops = self._ops
        first = ops[handler.target]
        if first.name == "PUSH_EXC_INFO" and (chain := self.around(first)):
            kind = "with" if ops[first.next].name == "WITH_EXCEPT_START" else "try"
            return (*chain[:-1], Region(kind, handler, chain[-1]))
        if cleanup := run_of(ops, handler.target, "COPY POP_EXCEPT RERAISE"):
            return (*self.around(cleanup[-1]), Region("handler"))
        # The compiler adds the others again by itself: they end a comprehension, a generator or
        # the name of an exception.
        while first.name != "RERAISE":
            self._budget.spend()
            if len(first.successors) != 1:
                raise Unconfirmed("an exception handler is of an unknown form")
            first = ops[first.next]
        self._cleanups.add(first)
        return self.around(first)

    def find_finally_clauses(self) -> None:
        """Puts the op LEAVE in place of the copy of a ``finally`` clause at each exit."""
        members: dict[Region, list[Op]] = {}
        catching = set()
        for index in reachable(self._ops):
            op = self._ops[index]
            chain = self.around(op)
            if op.name == "CHECK_EXC_MATCH" and chain:
                catching.add(chain[-1])
            for region in chain:
                if region.kind == "try" and op.name not in SHUFFLES:
                    members.setdefault(region, []).append(op)
        changes = []
        for region, inside in members.items():
            assert region.handler
            start = self._ops[region.handler.target]
            if region.inside not in catching and self._ops[start.next].name != "POP_TOP":
                copies = self._find_copies(region, start, inside)
                region.is_finally = copies is not None
                changes += [(start, *copy) for copy in (copies or {}).items()]
        indices = {op: index for index, op in enumerate(self._ops)}
        # All at once, so that a clause with a try in it still looked like its copies above.
        for start, op, after in changes:
            assert start.handler
            outer = run_of(self._ops, start.handler.target, "COPY POP_EXCEPT RERAISE")[-1].handler
            if after is not op:
                op.name, op.arg, op.handler = "LEAVE", None, outer
                op.next, op.target = indices[after] if after else NOWHERE, NOWHERE

    def _find_copies(
        self, region: Region, start: Op, inside: list[Op]
    ) -> dict[Op, Op | None] | None:
        """The first op of each copy and the op after it, or None if an exit has no copy."""
        copies = {}
        for index in {index for op in inside for index in op.successors}:
            way = [self._ops[index]]
            while way[-1].name in SHUFFLES and way[-1].next != NOWHERE:
                self._budget.spend()
                way.append(self._ops[way[-1].next])
            if way[-1].name not in SHUFFLES and region in self.around(way[-1]):
                continue
            for op in reversed(way):
                if (ends := self._match(start, op)) is not None:
                    copies[op] = ends[0] if ends else None
                    break
            else:
                return None
        return copies

    def _match(self, start: Op, copy: Op) -> list[Op] | None:
        """Where the copy ends, if it is one."""
        ops, ends, seen = self._ops, [], set()
        work = [(ops[start.next], copy)]
        while work:
            self._budget.spend()
            mine, theirs = pair = work.pop()
            if pair in seen:
                continue
            seen.add(pair)
            is_last = (mine.name, mine.arg, mine.handler) == ("RERAISE", 0, start.handler)
            if is_last and mine not in self._cleanups:
                ends.append(theirs)
                continue
            if mine.name != theirs.name or argument_key(mine) != argument_key(theirs):
                return None
            work += [
                (ops[a], ops[b]) for a, b in zip(mine.successors, theirs.successors, strict=True)
            ]
            if mine.handler and mine.handler != start.handler and mine.name not in SHUFFLES:
                if theirs.handler is None:
                    return None
                work.append((ops[mine.handler.target], ops[theirs.handler.target]))
        return ends


def argument_key(op: Op) -> object:
    return constants.key(op.arg) if op.name == "LOAD_CONST" else op.arg
