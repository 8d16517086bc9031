"""Runs two programs side by side on every path, and requires the same effects of both."""

import heapq
import itertools
from collections.abc import Callable, Hashable
from types import CodeType

from etymon._decompiler.check.joins import Joins, Pair
from etymon._decompiler.check.machine import Machine
from etymon._decompiler.check.program import Program
from etymon._decompiler.check.values import (
    NULL,
    Constant,
    Constants,
    Effect,
    Frame,
    Private,
    Symbol,
    Value,
)
from etymon._decompiler.limits import Budget, Unconfirmed
from etymon._decompiler.ops import Variable

_ENDINGS = {"RETURN_VALUE", "ESCAPE"}
_CANNOT_RAISE = {"IS_OP", "STOP_ITERATION_ERROR", "SPIN", "YIELD_FIRST"}


class Bisimulation:
    """At each effect, these must be equal: the op, its operands, the variables of the original,
    the exception being handled, and the iterators of the loops under way. Every outcome of the
    effect is then followed, an exception among them.
    """

    def __init__(
        self,
        programs: tuple[Program, Program],
        inputs: list[Variable],
        compare_code: Callable[[CodeType, CodeType], None],
        budget: Budget,
    ) -> None:
        original, recompiled = programs
        original.variables |= set(inputs)
        recompiled.variables |= original.variables
        recompiled.find_live(recompiled.variables - original.variables, budget)
        self._shared, self._ops = original.variables, [original.ops, recompiled.ops]
        self._constant, self._compare_code, self._budget = Constants(), compare_code, budget
        self._machines = [Machine(program, self._constant, budget) for program in programs]
        self._has_loops = any(op.name == "FOR_ITER" for op in original.ops)
        self._joins = Joins(programs, budget)
        self._pending: dict[Hashable, Pair] = {}
        self._queue: list[tuple[int, int, Hashable]] = []
        self._tickets = itertools.count()
        self._offset = 0
        start = Frame(0, {variable: Symbol() for variable in inputs})
        self._paths: list[Pair] = [(start, start.copy())]

    def run(self) -> None:
        while self._paths or self._queue:
            if self._paths:
                self._advance(self._paths.pop())
            else:
                # The earliest place first, so that most paths have met before any goes on.
                self._compare(self._pending.pop(heapq.heappop(self._queue)[2]))

    def _require(self, condition: bool, what: str) -> None:
        if not condition:
            raise Unconfirmed(f"the recompiled source has {what} at offset {self._offset}")

    def _next_effects(self, pair: Pair) -> tuple[Effect, Effect]:
        mine, theirs = self._machines[0].run(pair[0]), self._machines[1].run(pair[1])
        self._offset = self._ops[0][pair[0].index].offset
        return mine, theirs

    def _advance(self, pair: Pair) -> None:
        first, second = pair
        if any(effect.name in _ENDINGS for effect in self._next_effects(pair)):
            # The variables end with the frame.
            self._compare(pair)
            return
        for variable in sorted((first.written | second.written) & self._shared):
            values = first.variables.get(variable, NULL), second.variables.get(variable, NULL)
            self._require(self._publish(pair, *values), f"another value of {variable.name}")
        first.written, second.written = set(), set()
        if not first.passed_join and not second.passed_join:
            self._compare(pair)
        elif joined := self._joins.add(pair):
            place, pair = joined
            if place not in self._pending:
                heapq.heappush(self._queue, (self._offset, next(self._tickets), place))
            self._pending[place] = pair

    def _compare(self, pair: Pair) -> None:
        """Both frames stand at an effect, whose operands may have been published or joined."""
        first, second = pair
        mine, theirs = self._next_effects(pair)
        first.passed_join = second.passed_join = False
        self._require(mine.name == theirs.name, f"{theirs.name} in place of {mine.name}")
        self._require(mine.arg == theirs.arg, f"another {mine.name}")
        are_equal = len(mine.operands) == len(theirs.operands) and all(
            self._publish(pair, *values)
            for values in zip(mine.operands, theirs.operands, strict=True)
        )
        self._require(are_equal, f"another operand of {mine.name}")
        self._require(self._publish(pair, first.handling, second.handling), "another handler")
        if mine.name in _ENDINGS:
            return
        if self._has_loops:
            loops = [[value for value in frame.stack if value.kind == "loop"] for frame in pair]
            self._budget.spend(len(first.stack) // 16)
            self._require(loops[0] == loops[1], "other loops under way")
        self._follow(pair, (mine, theirs))

    def _publish(self, pair: Pair, mine: Value, theirs: Value) -> bool:
        """Whether two values are equal. Private objects that are become one symbol."""
        first, second = pair
        mine, theirs = first.resolve(mine), second.resolve(theirs)
        self._budget.spend()
        if not isinstance(mine, Private) or not isinstance(theirs, Private):
            return mine is theirs
        my_items, their_items = first.items(mine, mine.kind), second.items(theirs, mine.kind)
        if my_items is None or their_items is None or len(my_items) != len(their_items):
            return False
        first.heap[mine] = second.heap[theirs] = Symbol(mine.kind)
        items = list(zip(my_items, their_items, strict=True))
        if mine.kind == "function":
            codes = [code.value for code in items.pop(0) if isinstance(code, Constant)]
            if len(codes) != 2 or any(type(code) is not CodeType for code in codes):
                return False
            self._compare_code(*codes)
        return all(self._publish(pair, *values) for values in items)

    def _fork(self, pair: Pair) -> Pair:
        self._budget.spend(sum(len(f.variables) + len(f.heap) + len(f.stack) for f in pair) // 16)
        return pair[0].copy(), pair[1].copy()

    def _follow(self, pair: Pair, effects: tuple[Effect, Effect]) -> None:
        effect = effects[0]
        ops = [ops[frame.index] for ops, frame in zip(self._ops, pair, strict=True)]
        for frame, own in zip(pair, effects, strict=True):
            frame.replace_top(own.pops)
        if effect.name not in _CANNOT_RAISE and any(op.handler for op in ops):
            raised, exception = self._fork(pair), Symbol("exception")
            for machine, frame in zip(self._machines, raised, strict=True):
                machine.unwind(frame, exception)
            self._paths.append(raised)

        if effect.name == "RAISE_VARARGS":
            return
        if effect.name == "CHECK_BOUND":
            if effect.operands[0] is NULL:
                return
            pair[0].variables[effect.arg] = pair[1].variables[effect.arg] = Symbol()
        elif effect.answer:
            for outcome, path in ((True, self._fork(pair)), (False, pair)):
                for machine, frame, own in zip(self._machines, path, effects, strict=True):
                    machine.answer(frame, own.answer or "", outcome)
                    frame.passed_join |= own.answer != "branch"
                self._paths.append(path)
            return
        elif effect.name == "FOR_ITER":
            done, iterator, item = self._fork(pair), Symbol("loop"), Symbol()
            for ended, frame, op in zip(done, pair, ops, strict=True):
                ended.stack.pop()
                ended.index = op.target
                frame.replace_top(1, iterator, item)
                frame.index = op.next
            self._paths.append(done)
        else:
            symbols = [Symbol(kind) for kind in effect.results]
            for frame, own, op in zip(pair, effects, ops, strict=True):
                # A method gives None where the op that it stands for gives nothing.
                frame.stack += [
                    self._constant(None) if kind == "None" else symbols[number]
                    for number, kind in enumerate(own.results)
                ]
                frame.index = op.next
        self._paths.append(pair)
