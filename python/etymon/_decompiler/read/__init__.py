"""From a code object to a graph of blocks, in which each op with an effect is one statement."""

from types import CodeType

from etymon._decompiler.blocks import Block
from etymon._decompiler.decode import decode
from etymon._decompiler.limits import Budget
from etymon._decompiler.read.calls import Nested
from etymon._decompiler.read.copies import drop_implicit_ops, merge_copies
from etymon._decompiler.read.flow import Flow
from etymon._decompiler.regions import Regions


def read(code: CodeType, nested: Nested, undo_copies: bool, budget: Budget) -> Block:
    """Gives the entry. ``nested`` gives the statements of a code object in this one."""
    ops = decode(code, budget)
    drop_implicit_ops(ops)
    regions = Regions(ops, budget)
    if undo_copies:
        regions.find_finally_clauses()
        merge_copies(ops, code.co_name == "<lambda>", budget)
    return Flow(code, ops, regions, nested, budget).read()
