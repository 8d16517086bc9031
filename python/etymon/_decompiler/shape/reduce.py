"""Shrinks the graph until only the control flow of statements is left."""

import ast
from collections import Counter

from etymon._decompiler.blocks import Block, in_order
from etymon._decompiler.nodes import Step, Temporary, count_temporaries, defined, is_a, is_atom
from etymon._decompiler.shape.assignments import forget
from etymon._decompiler.shape.comprehensions import merge_comprehension
from etymon._decompiler.shape.conditions import merge_tests, merge_threaded, merge_values
from etymon._decompiler.shape.fold import Folder
from etymon._decompiler.signature import COMPREHENSIONS


def _is_straight(block: Block) -> bool:
    return len(block.successors) == 1 and not block.ending("FOR")


def _skip_empty(block: Block) -> bool:
    for successor in block.successors:
        is_empty = not successor.statements and successor.successors not in ([], [successor])
        if is_empty and successor is not block:
            block.redirect(successor, successor.successors[0])
            if not successor.predecessors:
                successor.lead_to()
            return True
    return False


def _absorb(block: Block, folder: Folder) -> bool:
    for successor in block.successors:
        if successor.predecessors == [block] and successor.only_returns and not block.opens:
            successor.scope = block.scope
    if not _is_straight(block):
        return False
    (successor,) = block.successors
    if successor.predecessors != [block] or successor.scope != block.scope:
        return False
    if successor is block or successor.ending("TRY"):
        return False
    block.opens = successor.opens
    block.lead_to(*successor.successors)
    successor.lead_to()
    folder.extend(block.statements, successor.statements)
    return True


def _drop_unused(blocks: list[Block]) -> None:
    """Drops the copies into a temporary that paths set where they meet, and none reads."""
    stores = Counter(defined(statement) for block in blocks for statement in block.statements)
    for block in reversed(blocks):
        kept = []
        for statement in reversed(block.statements):
            match statement:
                case ast.Assign(targets=[Temporary() as target], value=value) if (
                    target.count == stores[target] and is_atom(value)
                ):
                    stores[target] -= 1
                    forget(statement)
                case _:
                    kept.append(statement)
        block.statements = kept[::-1]


def reduce(entry: Block, folder: Folder, comprehension: str | None) -> None:
    """``comprehension`` is the name of the code, if it may become an expression."""
    blocks = in_order(entry)
    count_temporaries(statement for block in blocks for statement in block.statements)
    _drop_unused(blocks)
    for block in blocks:
        block.statements = folder.extend([], block.statements)

    def simplify(block: Block) -> bool:
        folder.budget.spend()
        if _skip_empty(block) or _absorb(block, folder):
            return True
        if loop := block.ending("FOR"):
            is_one = loop.arg.is_inlined or comprehension in COMPREHENSIONS
            return is_one and merge_comprehension(block, folder, comprehension == "<genexpr>")
        step: Step | None = block.ending("TEST")
        if step is None or is_a(test := step.operands[0], "MATCHES"):
            return False
        if block.successors[0] is block.successors[1]:
            return False
        rules = (merge_tests, merge_values, merge_threaded)[: 1 if folder.is_cautious else 3]
        return any(rule(block, test, folder) for rule in rules)

    # Empty blocks go first, so that the rules see which edges meet.
    for block in blocks:
        while (block is entry or block.predecessors) and _skip_empty(block):
            folder.budget.spend()
    is_changed = True
    while is_changed:
        is_changed = False
        for block in in_order(entry):
            while (block is entry or block.predecessors) and simplify(block):
                is_changed = True
