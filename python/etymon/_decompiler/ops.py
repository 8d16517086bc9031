"""One instruction set for the bytecode of all supported versions of Python."""

import sys
from dataclasses import dataclass
from typing import Any, NamedTuple

NULL_IS_ABOVE_CALLEE = sys.version_info >= (3, 13)
THREADS_SHORT_CIRCUITS = not (3, 12) <= sys.version_info < (3, 14)
"""Whether, in ``(a and b) or c``, a false ``a`` leads straight to ``c`` without a second test."""
EXIT_SLOTS = 2 if sys.version_info >= (3, 14) else 1
"""How many values a ``with`` keeps on the stack: ``__exit__``, and from 3.14 on its ``self``."""
FUNCTION_PARTS = (1, 2, 4, 16, 8)
"""The flags of MAKE_FUNCTION in the order of their operands: defaults, keyword defaults,
annotations, the function ``__annotate__``, and the closure."""
NOWHERE = -1


class Variable(NamedTuple):
    """A slot of the frame. A local and a free variable may have the same name."""

    name: str
    is_free: bool = False


class Handler(NamedTuple):
    """Where an exception goes, and how many values stay on the stack."""

    target: int
    depth: int
    pushes_offset: bool


@dataclass(eq=False, slots=True)
class Op:
    """An instruction. ``next`` and ``target`` are indices in the list of all ops.

    BRANCH goes to ``target`` if its operand is true, and FOR_ITER when its iterator is exhausted,
    which it then pops.
    """

    name: str
    arg: Any = None
    next: int = NOWHERE
    target: int = NOWHERE
    handler: Handler | None = None
    offset: int = 0
    position: Any = None
    was_uncovered: bool = False
    """Whether the compiler left this test out of the exception table."""

    @property
    def successors(self) -> list[int]:
        return [index for index in (self.next, self.target) if index != NOWHERE]


def reachable(ops: list[Op]) -> list[int]:
    """The indices of the ops that can run, handlers included, in ascending order."""
    seen, work = {0}, [0]
    while work:
        op = ops[work.pop()]
        for index in op.successors + ([op.handler.target] if op.handler else []):
            if index not in seen:
                seen.add(index)
                work.append(index)
    return sorted(seen)
