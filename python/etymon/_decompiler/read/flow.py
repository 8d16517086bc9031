"""Walks the ops in the order of control, and builds the graph of blocks."""

import ast
from types import CodeType

from etymon._decompiler.blocks import Block, reverse_postorder
from etymon._decompiler.limits import Budget, Unconfirmed
from etymon._decompiler.nodes import Incoming, Literal, LoopKind, Operation, Step
from etymon._decompiler.ops import EXIT_SLOTS, NOWHERE, Op
from etymon._decompiler.read.calls import Calls, Nested
from etymon._decompiler.read.containers import read_container
from etymon._decompiler.read.expressions import read_expression
from etymon._decompiler.read.path import NULL, Marker, Path, is_marker, join
from etymon._decompiler.read.try_blocks import add_try_blocks
from etymon._decompiler.read.variables import Variables
from etymon._decompiler.regions import SHUFFLES, Region, Regions, run_of

_BEFORE_LOOP = {"LOAD_FAST_AND_CLEAR", "SWAP", "MAKE_CELL", "GET_ITER"}
_BEFORE_LOOP |= {"BUILD_LIST", "BUILD_SET", "BUILD_MAP"}


class Flow:
    def __init__(
        self, code: CodeType, ops: list[Op], regions: Regions, nested: Nested, budget: Budget
    ) -> None:
        self._ops, self._regions, self._budget = ops, regions, budget
        self._variables, self._calls = Variables(code, ops), Calls(code, ops, nested)
        self._arrivals: dict[int, list[Path]] = {}
        self._headers: dict[int, tuple[Block, int]] = {}
        """The block of each loop's first op, and the depth of the stack there."""
        self._handlers: dict[Region, Block] = {}
        self._chains: dict[Block, tuple[Region, ...]] = {}
        """The regions of each block in which an op has run, outermost first."""

    def read(self) -> Block:
        order = reverse_postorder(0, self._successors)
        number = {index: position for position, index in enumerate(order)}
        loops = {to for at in order for to in self._onward(at) if number[to] <= number[at]}
        entry = Block(frozenset(), 0)
        self._chains[entry], self._arrivals[0] = (), [Path(entry)]
        for index in order:
            if paths := self._arrivals.pop(index, None):
                op = self._ops[index]
                self._budget.spend(len(paths))
                path = paths[0] if len(paths) == 1 else join(paths, op.offset)
                if index in loops or op.name == "FOR_ITER":
                    path = self._begin_loop(path, op)
                    self._headers[index] = path.block, len(path.stack)
                self._read(path, op)
        if self._arrivals:
            raise Unconfirmed("a loop has two entries")
        add_try_blocks(entry, self._chains, self._handlers)
        return entry

    def _onward(self, index: int) -> list[int]:
        op = self._ops[index]
        return op.successors + ([self._with_parts(op)[2]] if op.name.startswith("BEFORE_") else [])

    def _successors(self, index: int) -> list[int]:
        """With the handlers, which must come after the ops that they cover."""
        op, found = self._ops[index], self._onward(index)
        if op.name not in SHUFFLES:
            chain = self._regions.around(op)
            found += [r.handler.target for r in chain if r.handler and r.kind == "try"]
        return sorted(found, key=lambda successor: -self._ops[successor].offset)

    def _with_parts(self, op: Op) -> tuple[Region, int, int]:
        """Its region, its first op, and where it goes on when it suppresses an exception."""
        ops, wait = self._ops, " GET_AWAITABLE YIELD_FROM" * ("ASYNC" in op.name)
        first = [op, *run_of(ops, op.next, wait)][-1].next
        chain = self._regions.around(ops[first])
        if chain and chain[-1].kind == "with" and (handler := chain[-1].handler):
            test = run_of(ops, handler.target, f"PUSH_EXC_INFO WITH_EXCEPT_START{wait} BRANCH")
            if test and (
                pops := run_of(
                    ops, test[-1].target, "POP_TOP POP_EXCEPT POP_TOP" + " POP_TOP" * EXIT_SLOTS
                )
            ):
                return chain[-1], first, pops[-1].next
        raise Unconfirmed("a with statement is of an unknown form")

    def _go(self, path: Path, index: int) -> None:
        if index in self._headers:
            header, depth = self._headers[index]
            if depth != len(path.stack):
                raise Unconfirmed("a loop changes the depth of the stack")
            path.block.lead_to(header)
        elif index != NOWHERE:
            self._arrivals.setdefault(index, []).append(path)

    def _split(self, path: Path, op: Op) -> None:
        block = Block(path.block.scope, op.offset)
        path.block.lead_to(block)
        path.block = block

    def _begin_loop(self, path: Path, op: Op) -> Path:
        if op.name == "FOR_ITER":
            self._enter(path, op)
            # A comprehension adds to the list under its iterator.
            if len(path.stack) > 1 and path.items(path.stack[-2], "list") == ():
                path.settle(2)
            is_inlined = any(is_marker(value, "saved variable") for value in path.stack[-3:-2])
            path.emit(Step("FOR", path.take(1), LoopKind(op.arg, is_inlined)))
            path.stack.append(Marker("iterator", Region("loop")))
        self._split(path, op)
        if op.name == "FOR_ITER":
            self._chains[path.block] = self._regions.around(op)
        return path

    def _loops(self, path: Path) -> list[Region]:
        """Those whose iterators are on the stack. Dynamo's code has none, and a very deep stack."""
        if not self._headers:
            return []
        self._budget.spend(len(path.stack) // 16)
        return [v.payload for v in path.stack if isinstance(v, Marker) and v.kind == "iterator"]

    def _enter(self, path: Path, op: Op) -> None:
        """Sees to it that the path's block is in the op's regions."""
        chain = self._regions.around(op)
        scope = frozenset((*chain, *self._loops(path)))
        if scope != path.block.scope:
            if path.block.statements or path.block in self._chains:
                self._split(path, op)
            path.block.scope = scope
        self._chains[path.block] = chain
        for depth, region in enumerate(chain):
            if region.kind == "try" and region not in self._handlers and region.handler:
                start = path.fork(self._ops[region.handler.target].offset, frozenset(chain[:depth]))
                start.stack[region.handler.depth :] = [
                    Marker("offset")
                ] * region.handler.pushes_offset
                start.stack.append(Marker("exception", region))
                self._handlers[region] = start.block
                self._go(start, region.handler.target)

    def _read(self, path: Path, op: Op) -> None:
        if op.name not in SHUFFLES and op.name != "FOR_ITER":
            self._enter(path, op)
        last = op
        match op.name:
            case "BRANCH":
                path.emit(Step("TEST", path.take(1), op.was_uncovered or None))
                self._branch(path, [(op.target, None), (op.next, None)])
                return
            case "FOR_ITER":
                self._next_item(path, op)
                return
            case "BEFORE_WITH" | "BEFORE_ASYNC_WITH":
                self._with(path, op)
                return
            case "RETURN_VALUE":
                path.emit(ast.Return(*path.take(1)))
            case "RAISE_VARARGS":
                path.emit(ast.Raise(*[*path.take(op.arg), None, None][:2]))
            case "RERAISE":
                top = path.stack.pop()
                path.emit(Step("RERAISE", [], top.payload if isinstance(top, Marker) else None))
            case "CHECK_EXC_MATCH":
                path.push(Operation("MATCHES", path.take(1)))
            case "EXIT_WITH":
                method = [value for value in path.drop(EXIT_SLOTS) if value is not NULL]
                if method and not isinstance(method[0], Marker):
                    callee, *bound = path.express(method)
                    path.emit(ast.Expr(ast.Call(callee, [*bound, *[Literal(None)] * 3], [])))
            case "GET_ITER" if self._is_implied(path, op):
                pass
            case _:
                last = self._read_plain(path, op)
        self._go(path, last.next)

    def _read_plain(self, path: Path, op: Op) -> Op:
        if self._variables.read(path, op) or read_container(path, op) or read_expression(path, op):
            return op
        if last := self._calls.read(path, op):
            return last
        raise Unconfirmed(f"the instruction {op.name} is not supported")

    def _is_implied(self, path: Path, op: Op) -> bool:
        """Whether a GET_ITER is that of a loop or a comprehension."""
        following = self._ops[op.next]
        if following.name == "CALL" and isinstance(callee := path.stack[-2], Marker):
            return callee.kind == "comprehension"
        while following.name in _BEFORE_LOOP:
            self._budget.spend()
            following = self._ops[following.next]
        return following.name == "FOR_ITER"

    def _branch(self, path: Path, ways: list[tuple[int, Path | None]]) -> None:
        paths = [given or path.fork(self._ops[index].offset) for index, given in ways]
        path.block.lead_to(*(way.block for way in paths))
        for (index, _), way in zip(ways, paths, strict=True):
            self._go(way, index)

    def _open(self, path: Path, region: Region, index: int) -> Path:
        """The way into the body of a ``for`` or ``with``."""
        path.block.opens = (region,)
        body = path.fork(self._ops[index].offset, path.block.scope | {region})
        body.push(Incoming())
        return body

    def _next_item(self, path: Path, op: Op) -> None:
        iterator = path.stack[-1]
        assert isinstance(iterator, Marker)
        path.emit(Step("NEXT", []))
        body = self._open(path, iterator.payload, op.next)
        path.stack.pop()
        self._branch(path, [(op.next, body), (op.target, None)])

    def _with(self, path: Path, op: Op) -> None:
        region, first, suppressed = self._with_parts(op)
        path.emit(Step("WITH", path.take(1), "ASYNC" in op.name))
        body = self._open(path, region, first)
        body.stack[-1:-1] = [Marker("exit")] * EXIT_SLOTS
        self._branch(path, [(first, body), (suppressed, None)])
