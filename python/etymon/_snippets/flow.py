"""Branches and loops, and the types of variables where paths meet."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from etymon._snippets import iteration, types, variables
from etymon._snippets.builder import Dead
from etymon._snippets.types import I64, POINTER, Value
from etymon._snippets.variables import Environment

if TYPE_CHECKING:
    from etymon._snippets.statements import Statements

# An innermost loop is not interrupted within this many iterations, so that it can be vectorised.
_STRIP = 1 << 20
# What an iteration counts for towards the next poll, if it has a loop or a call of its own.
_LONG_STEP = 256


@dataclass
class _Target:
    """A block, and the environments that arrive there."""

    label: str
    arrivals: list[Environment] = field(default_factory=list)


class Flow:
    def __init__(self, body: Statements) -> None:
        self.body, self.b = body, body.b
        # Where `continue` and `break` go.
        self.loops: list[tuple[_Target, _Target]] = []

    def go(self, target: _Target) -> None:
        target.arrivals.append(dict(self.body.variables.environment))
        self.b.jump(target.label)

    def _arrive(self, target: _Target) -> bool:
        if target.arrivals:
            self.b.enter(target.label)
            self.body.variables.environment = variables.merge(target.arrivals)
        return bool(target.arrivals)

    def _fork(self, test: Value) -> tuple[_Target, _Target]:
        """A side that is known not to be taken is not compiled."""
        if test.constant is None:
            yes, no = self.b.branch(test.name)
            arrivals = [dict(self.body.variables.environment)]
            return _Target(yes, arrivals), _Target(no, arrivals)
        sides = _Target(self.b.label()), _Target(self.b.label())
        self.go(sides[not test.constant])
        return sides

    def _run_between(self, start: _Target, body: list[ast.stmt], end: _Target) -> None:
        try:
            if self._arrive(start):
                self.body.run_all(body)
                self.go(end)
        except Dead:
            pass

    def branch(self, node: ast.If) -> None:
        end, no = _Target(self.b.label()), _Target(self.b.label())
        # A chain of `elif` is nested in the tree, and may be long.
        rest: list[ast.stmt] = [node]
        self.go(no)
        while len(rest) == 1 and isinstance(rest[0], ast.If) and self._arrive(no):
            try:
                yes, no = self._fork(self.body.test(rest[0].test))
            except Dead:
                no = _Target("")
                break
            self._run_between(yes, rest[0].body, end)
            rest = rest[0].orelse
        self._run_between(no, rest, end)
        if not self._arrive(end):
            raise Dead

    def loop(self, node: ast.For | ast.While) -> None:
        b = self.b
        head, latch, end = (_Target(b.label()) for _ in range(3))
        counter = _Counter(self, node) if isinstance(node, ast.For) else None
        b.jump(head.label)
        assumed = b.module.assume(self.body.instance, node, self.body.variables.environment)
        self.body.variables.environment = dict(assumed)
        b.enter(head.label)
        b.long_steps += 1
        steps = b.long_steps
        if counter:
            taken, done = self._fork(counter.test())
        elif isinstance(node, ast.While):
            taken, done = self._fork(self.body.test(node.test))

        self.loops.append((latch, end))
        try:
            if self._arrive(taken):
                if counter:
                    counter.assign()
                self.body.run_all(node.body)
                self.go(latch)
        except Dead:
            pass
        finally:
            self.loops.pop()
        if self._arrive(latch):
            b.module.revise(self.body.instance, node, assumed, self.body.variables.environment)
            if counter:
                counter.advance()
            if b.long_steps > steps or not counter:
                self.poll(node, b.integer(_LONG_STEP if b.long_steps > steps else 1))
            b.jump(head.label)
        if counter and counter.is_stripped and self._arrive(done):
            done = _Target(counter.next_strip(), done.arrivals)
        self._run_between(done, node.orelse, end)
        if not self._arrive(end):
            raise Dead

    def poll(self, node: ast.AST, work: str) -> None:
        self.body.at(node).emit(f"snippet.poll {work} site {self.b.site()}")


class _Counter:
    """The index of a ``for`` loop."""

    def __init__(self, flow: Flow, node: ast.For) -> None:
        body, b = flow.body, flow.b
        self.flow, self.body, self.node = flow, body, node
        # The loop may assign to the variable that it goes through.
        iterable = b.hold(body.evaluate(node.iter))
        self.run = iteration.iterate_any(body.at(node.iter), iterable)
        self.slot, self.index = b.slot(I64), ""
        b.store(self.run.first, self.slot, I64)
        inner = (child for statement in node.body for child in ast.walk(statement))
        is_innermost = not any(isinstance(child, ast.For | ast.While) for child in inner)
        bounds = iterable.constant if types.is_record(iterable, "range") else None
        start, stop, _ = bounds or (None, None, None)
        is_short = start is not None and stop is not None and abs(stop - start) <= _STRIP
        self.is_stripped = is_innermost and not flow.loops and not is_short
        self.limit = self.run.stop
        if self.is_stripped:
            self._start_strip()
        elif is_innermost:
            count = b.arith("subi", self.run.stop, self.run.first)
            flow.poll(node, b.arith("maxsi", count, b.integer(0)))

    def _start_strip(self) -> None:
        b = self.body.b
        self.strip, self.resume = b.label(), b.slot(I64)
        b.store(self.run.first, self.resume, I64)
        b.jump(self.strip)
        b.enter(self.strip)
        # LLVM loses the lower bound in the outer loop, and would allow for negative indices. It
        # also drops a `max` that restates the bound, unless the value is opaque to it.
        start = b.op(f"llvm.load volatile {self.resume} : {POINTER} -> i64")
        start = b.arith("maxsi", start, self.run.first)
        b.store(start, self.slot, I64)
        start = b.arith("minsi", start, b.integer((1 << 63) - 1 - _STRIP))
        self.limit = b.arith("minsi", b.arith("addi", start, b.integer(_STRIP)), self.run.stop)

    def test(self) -> Value:
        b = self.body.b
        self.index = b.load(self.slot, I64)
        return Value(types.BOOL, (b.compare("slt", self.index, self.limit),))

    def assign(self) -> None:
        self.body.at(self.node.target)
        self.body.assign(self.node.target, self.run.get_item(self.index))

    def advance(self) -> None:
        self.body.b.store(self.body.b.increment(self.index), self.slot, I64)

    def next_strip(self) -> str:
        """Returns the label of the block that follows the last strip."""
        b = self.body.b
        more, done = b.branch(b.compare("slt", self.limit, self.run.stop))
        b.enter(more)
        b.store(self.limit, self.resume, I64)
        self.flow.poll(self.node, b.integer(2 * _STRIP))
        b.jump(self.strip)
        return done
