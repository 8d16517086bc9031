"""Makes one op of each fixed sequence that delegates to another generator or awaits."""

from etymon._decompiler.ops import NOWHERE, Op


def collapse_suspensions(ops: list[Op]) -> None:
    """Leaves YIELD_FROM, and FOR_ITER with a true argument for ``async for``.

    A sequence that is not exactly the compiler's stays as it is, and is refused later.
    """
    for op in ops:
        if op.name == "LOAD_CONST" and op.arg is None and ops[op.next].name == "SEND":
            _collapse_send(ops, op)
    for op in ops:
        if op.name == "GET_ANEXT" and op.handler:
            wait, end = ops[op.next], ops[op.handler.target]
            is_loop = (wait.name, end.name) == ("YIELD_FROM", "END_ASYNC_FOR")
            if is_loop and wait.handler == op.handler:
                op.name, op.arg, op.handler = "FOR_ITER", True, end.handler
                op.next, op.target = wait.next, end.next


def _collapse_send(ops: list[Op], first: Op) -> None:
    send = ops[first.next]
    pause, end = ops[send.next], ops[send.target]
    if pause.name != "YIELD_VALUE" or pause.next != first.next:
        return
    thrown = pause.handler
    if thrown and (cleanup := ops[thrown.target]).name == "CLEANUP_THROW":
        if cleanup.next != send.target:
            return
        thrown = cleanup.handler
    if thrown == send.handler:
        first.name, first.handler, first.target = "YIELD_FROM", send.handler, NOWHERE
        first.next = end.next if end.name == "END_SEND" else send.target
