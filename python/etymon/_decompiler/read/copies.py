"""Undoes, among the ops, what the compiler adds to a statement or copies of it."""

import sys
from collections.abc import Hashable

from etymon._decompiler.decode import skip_nops
from etymon._decompiler.limits import Budget
from etymon._decompiler.ops import EXIT_SLOTS, NOWHERE, Op, reachable
from etymon._decompiler.regions import SHUFFLES, argument_key, run_of

_UNWINDING = {"EXIT_WITH", "LEAVE", "POP_EXCEPT", "POP_TOP", "LOAD_CONST"}
"""After these, each ``return`` of the bytecode is best written as one of its own."""


def _cover_back_jumps(ops: list[Op]) -> None:
    """From 3.12 on, Python may leave a test that jumps backwards out of the exception table."""
    for op in ops:
        test = run_of(ops, op.next, "BRANCH") or run_of(ops, op.next, "LOAD_CONST IS_OP BRANCH")
        if not test or op.name in SHUFFLES - {"LOAD_CONST"} or test[0].handler:
            continue
        if any(ops[index].offset < op.offset for index in test[-1].successors):
            for part in test:
                part.handler = op.handler


def _cover_short_circuits(ops: list[Op]) -> None:
    """Python 3.14 leaves out of the exception table a test that skips another, as in ``(a and b)
    and c``. The op that pops the tested value is in the table.
    """
    for index, op in enumerate(ops):
        if op.handler is None and (test := run_of(ops, index, "COPY TO_BOOL BRANCH")):
            pops = [to for to in test[-1].successors if ops[to].name == "POP_TOP"]
            for part in test if pops else ():
                part.handler = ops[min(pops)].handler
                part.was_uncovered = part.handler is not None


def _skip_inlined_builtins(ops: list[Op]) -> None:
    """Python 3.14 has a loop of its own beside a call of ``any``, ``all`` or ``tuple``."""
    for index, op in enumerate(ops):
        guard = run_of(ops, index, "COPY LOAD_CONST IS_OP BRANCH")
        if guard and any(guard[1].arg is builtin for builtin in (any, all, tuple)):
            op.name, op.next = "NOP", guard[-1].next


def _skip_class_namespace(ops: list[Op]) -> None:
    """Annotations in a class find its names through a cell, which the compiler fills and reads."""
    for index, op in enumerate(ops):
        if store := run_of(ops, index, "LOAD_LOCALS STORE_DEREF"):
            op.name, op.next = "NOP", store[-1].next
        elif op.name == "LOAD_DEREF" and ops[op.next].name.startswith("LOAD_FROM_DICT_OR_"):
            op.name, op.arg = "LOAD_LOCALS", None


def drop_implicit_ops(ops: list[Op]) -> None:
    """Makes one op of each call of ``__exit__``, and drops the deletion of an exception's name."""
    caught = set()
    _cover_back_jumps(ops)
    if sys.version_info >= (3, 14):
        _cover_short_circuits(ops)
        _skip_inlined_builtins(ops)
        _skip_class_namespace(ops)
    for index, op in enumerate(ops):
        call = run_of(ops, index, "LOAD_CONST LOAD_CONST LOAD_CONST CALL")
        if (
            call
            and call[3].arg == (1 + EXIT_SLOTS, ())
            and all(load.arg is None for load in call[:3])
        ):
            rest = run_of(ops, call[3].next, "GET_AWAITABLE YIELD_FROM POP_TOP")
            # With another argument than 2, it is an `await` of the source.
            if rest := (rest if rest and rest[0].arg == 2 else []) or run_of(
                ops, call[3].next, "POP_TOP"
            ):
                op.name, op.next, op.handler = "EXIT_WITH", rest[-1].next, call[3].handler
        elif test := run_of(ops, index, "CHECK_EXC_MATCH BRANCH"):
            store = ops[test[1].target]
            caught.add((store.name, store.arg) if store.name.startswith("STORE") else None)
        elif op.name == "TO_BOOL" and ops[op.next].name in ("BRANCH", "UNARY_NOT"):
            op.name, ops[op.next].handler = "NOP", op.handler
    for op in ops:
        if op.name == "POP_EXCEPT" and (load := ops[op.next]).name == "LOAD_CONST":
            store = ops[load.next]
            if store.name.startswith("STORE") and (store.name, store.arg) in caught:
                delete = ops[store.next]
                if load.arg is None and delete.name.startswith("DEL") and delete.arg == store.arg:
                    op.next = delete.next
    skip_nops(ops)


def merge_copies(ops: list[Op], is_lambda: bool, budget: Budget) -> None:
    """Merges ops that do the same from here on and come from one place in the source.

    The compiler repeats the test of a ``while`` at its end, and a short exit on each way to it.
    """
    indices = reachable(ops)
    before: dict[int, list[Op]] = {}
    for index in indices:
        for successor in ops[index].successors:
            before.setdefault(successor, []).append(ops[index])
    kept = {index: index for index in (*indices, NOWHERE)}

    def key(index: int) -> Hashable:
        op = ops[index]
        if op.name == "RETURN_VALUE" and is_lambda:
            return "return"
        if op.name == "RETURN_VALUE" and any(other.name in _UNWINDING for other in before[index]):
            return index
        is_returned = op.name == "LOAD_CONST" and ops[op.next].name == "RETURN_VALUE"
        if is_returned and len(before[op.next]) == 1 and not is_lambda:
            return "return", argument_key(op), None if op.arg is None else op.position
        if op.position is None or op.position.col_offset is None:
            return index
        handler = None if op.name == "RETURN_VALUE" else op.handler
        # Python 3.13 fuses a load with the op before it, and gives it that op's position.
        position = None if op.name == "LOAD_FAST" else op.position
        return op.name, argument_key(op), position, kept[op.next], kept[op.target], handler

    is_changed = True
    while is_changed:
        budget.spend(len(indices))
        is_changed = False
        last: dict[Hashable, int] = {}
        for index in reversed(indices):
            chosen = last.setdefault(key(index), index)
            is_changed |= chosen != kept[index]
            kept[index] = chosen
    for index in indices:
        op = ops[index]
        op.next, op.target = kept[op.next], kept[op.target]
        # The order of the source is that of the first copies.
        ops[kept[index]].offset = min(op.offset, ops[kept[index]].offset)
