"""The ops of one code object, with what the checker needs to know of their graph."""

from collections import Counter
from dataclasses import replace
from types import CodeType

from etymon._decompiler.decode import decode
from etymon._decompiler.limits import Budget
from etymon._decompiler.ops import Op, Variable, reachable


class Program:
    def __init__(self, code: CodeType, budget: Budget) -> None:
        self.ops = decode(code, budget)
        for op in list(self.ops):
            if op.name in ("BUILD_MAP", "BUILD_SET") and op.arg:
                budget.spend(op.arg)
                self._insert_singly(op)
        self.indices = reachable(self.ops)
        entries = Counter(to for index in self.indices for to in self.ops[index].successors)
        self.joins = {index for index, count in entries.items() if count > 1}
        self.variables = {op.arg for op in self.ops if type(op.arg) is Variable}
        self.flags: set[Variable] = set()
        """The temporaries whose truth is tested directly."""
        self._bits: dict[Variable, int] = {}
        self._live: dict[int, int] = {}

    def _insert_singly(self, op: Op) -> None:
        """Hashing a key is an effect, and the compiler builds a long display key by key."""
        width = 2 if op.name == "BUILD_MAP" else 1
        count, steps = width * op.arg, []
        for done in range(0, count, width):
            steps += [("COPY", count - done + 1)] * width
            steps.append(("MAP_ADD" if width == 2 else "SET_ADD", 1))
        steps += [("SWAP", count + 1)] + [("POP_TOP", 0)] * count
        last, following, op.arg = op, op.next, 0
        for name, arg in steps:
            last.next = len(self.ops)
            last = replace(op, name=name, arg=arg, next=following)
            self.ops.append(last)

    def find_live(self, temporaries: set[Variable], budget: Budget) -> None:
        """Finds where each of these variables may still be read."""
        self._bits = {variable: 1 << bit for bit, variable in enumerate(temporaries)}
        for op in self.ops:
            if op.name == "LOAD_FAST" and self.ops[op.next].name in ("BRANCH", "TO_BOOL"):
                self.flags |= {op.arg} & temporaries
        live = self._live = dict.fromkeys(self.indices, 0)
        order = sorted(self.indices, key=lambda index: (self.ops[index].offset, index))
        is_changed = bool(temporaries)
        while is_changed:
            is_changed = False
            budget.spend(len(order))
            for index in reversed(order):
                op, mask = self.ops[index], 0
                for successor in op.successors:
                    mask |= live[successor]
                if type(op.arg) is Variable:
                    bit = self._bits.get(op.arg, 0)
                    mask = mask & ~bit if op.name == "STORE_FAST" else mask | bit
                if op.handler:
                    mask |= live[op.handler.target]
                is_changed |= mask != live[index]
                live[index] = mask

    def is_dead(self, variable: Variable, index: int) -> bool:
        return variable in self._bits and not self._live[index] & self._bits[variable]
