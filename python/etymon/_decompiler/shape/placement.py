"""Decides where each block stands among nested statements.

A block stands at the one jump to it, or after the statement of a block that dominates it.
"""

from etymon._decompiler.blocks import Block, dominators, in_order, reverse_postorder
from etymon._decompiler.limits import Budget, Unconfirmed


class Placement:
    def __init__(self, entry: Block, budget: Budget) -> None:
        self._budget = budget
        self._widen_retries(entry)
        order = in_order(entry)
        self._number = {block: index for index, block in enumerate(order)}
        self._parents = dominators(order)
        self.loops = {block: self._loop(block) for block in order if self._latches(block)}
        """The blocks of each loop, by its header."""
        self._left: dict[Block, set[Block]] = {}
        """The headers of the loops that a block must stand after."""
        for header in self.loops:
            for block in self._leaving(header):
                self._left.setdefault(block, set()).add(header)
        self.inner: dict[Block, list[Block]] = {}
        """What follows a block's statement, inside the loop that the block may head."""
        self.outer: dict[Block, list[Block]] = {}
        self.followers: set[Block] = set()
        for block in order[1:]:
            self._place(block)

    def _widen_retries(self, entry: Block) -> None:
        """A loop whose whole body is a ``try`` gets one header, outside the ``try``."""
        order = in_order(entry)
        number = {block: index for index, block in enumerate(order)}
        for block in order:
            step = block.ending("TRY")
            is_header = any(number[other] >= number[block] for other in block.predecessors)
            if step and is_header and not step.arg.is_finally:
                first = block.successors[0]
                if step.arg in first.scope:
                    for latch in set(first.predecessors) - {block}:
                        if latch.scope == first.scope:
                            latch.redirect(first, block)

    def _latches(self, block: Block) -> list[Block]:
        return [p for p in block.predecessors if self._number[p] >= self._number[block]]

    def _loop(self, header: Block) -> set[Block]:
        members, work = {header}, self._latches(header)
        while work:
            self._budget.spend()
            if (block := work.pop()) not in members:
                if self._number[block] < self._number[header]:
                    raise Unconfirmed("a loop has two entries")
                members.add(block)
                work += block.predecessors
        return members

    def else_clause(self, header: Block) -> Block | None:
        """Where a loop goes when its own test or its iterator ends it."""
        if header.ending("NEXT"):
            return header.successors[1]
        if header in self.loops and header.ending("TEST") and len(header.statements) == 1:
            exits = [block for block in header.successors if block not in self.loops[header]]
            return exits[0] if exits else None
        return None

    def _leaving(self, header: Block) -> set[Block]:
        """The blocks that are reached by ``break``, and so stand after a ``while``."""
        if header.ending("NEXT"):
            return set()
        members = self.loops[header]
        targets = [to for block in members for to in block.successors if to not in members]
        seen: set[Block] = set()
        shared: set[Block] = set()

        def onward(block: Block) -> list[Block]:
            forward = [to for to in block.successors if self._number[to] > self._number[block]]
            return [] if block in shared else forward

        for target in targets:
            reached = reverse_postorder(target, onward)
            self._budget.spend(len(reached))
            shared |= seen.intersection(reached)
            seen.update(reached)
        outside = {block for block in shared if block.scope <= header.scope}
        found = {block for block in outside if self._parents[block] not in outside}
        candidates = [to for to in targets if to.scope <= header.scope and not to.only_returns]
        if candidates and not found and not self.else_clause(header):
            last = max(candidates, key=lambda block: (block.offset, self._number[block]))
            # An exit that lies among the loop's own blocks was written there.
            if last.offset >= max(b.offset for b in members if b.scope == header.scope):
                found.add(last)
        return found

    def _place(self, block: Block) -> None:
        parent = self._parents[block]
        entries = len(block.predecessors) - len(self._latches(block))
        owner, is_outer = None, False
        left = parent.scope - block.scope
        ancestor: Block | None = parent
        pending = self._left.get(block, set())
        while ancestor and (left or pending):
            self._budget.spend()
            if left.intersection(ancestor.opens):
                left = left.difference(ancestor.opens)
                owner, is_outer = ancestor, bool(ancestor.ending("NEXT"))
            if ancestor in pending:
                pending.remove(ancestor)
                owner, is_outer = ancestor, True
            ancestor = self._parents.get(ancestor)
        if owner is None and entries > 1:
            owner, is_outer = parent, bool(parent.ending("NEXT"))
        if owner is None and parent.opens and not parent.ending("NEXT"):
            # The body of the statement is empty, or this is where it goes on.
            owner = parent if block.scope.isdisjoint(parent.opens) else None
        if owner:
            self.followers.add(block)
            followers = (self.outer if is_outer else self.inner).setdefault(owner, [])
            # A `with` that suppresses an exception can only go on right after itself.
            is_next = not is_outer and owner.ending("WITH") and block.predecessors == [owner]
            followers.insert(0 if is_next else len(followers), block)
