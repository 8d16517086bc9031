"""Merges the blocks of a comprehension or generator expression into one expression."""

import ast
from typing import Any

from etymon._decompiler.blocks import Block
from etymon._decompiler.nodes import Incoming, Literal, Named, Step, Temporary, defined, is_none
from etymon._decompiler.shape.conditions import negate
from etymon._decompiler.shape.fold import Folder

_FORMS = {"LIST_APPEND": ast.ListComp, "SET_ADD": ast.SetComp, "MAP_ADD": ast.DictComp}


def _clauses(block: Block) -> tuple[list[ast.comprehension], ast.stmt, list[Block]] | None:
    """From a block that ends in FOR: the clauses, the innermost statement, and all their blocks."""
    clauses: list[ast.comprehension] = []
    blocks: list[Block] = []
    rest, head = block.statements[-1:], None
    while rest:
        statement, *rest = rest
        match statement:
            case Step(name="FOR", operands=[iterable]):
                outer, (head,) = head, block.successors
                block, after = head.successors
                match block.statements:
                    case [ast.Assign(targets=[target], value=Incoming()), *rest]:
                        clauses.append(
                            ast.comprehension(target, iterable, [], statement.arg.is_async)
                        )
                    case _:
                        return None
                if outer not in (None, after):
                    return None
                blocks += [head, block]
            case Step(name="TEST", operands=[test]) if head in block.successors:
                is_direct = block.successors[1] is head
                clauses[-1].ifs.append(test if is_direct else negate(test))
                parent, block = block, block.successors[not is_direct]
                if block.predecessors != [parent]:
                    return None
                blocks.append(block)
                rest = block.statements
            case ast.Assign(targets=[Named() | ast.Tuple() as target], value=value):
                # The compiler makes a plain assignment of a loop over one item.
                clauses.append(ast.comprehension(target, ast.List([value]), [], 0))
            case _:
                return (
                    (clauses, statement, blocks)
                    if not rest and block.successors == [head]
                    else None
                )
    return None


def merge_comprehension(block: Block, folder: Folder, is_generator: bool) -> bool:
    if (found := _clauses(block)) is None:
        return False
    clauses, innermost, blocks = found
    after = blocks[0].successors[1]
    merged: Any
    match innermost, block.statements[-2:-1]:
        case Step(name=name, operands=[Temporary() as into, *parts]), [ast.Assign() as earlier]:
            if name not in _FORMS or defined(earlier) is not into:
                return False
            del block.statements[-2:]
            into.count -= 1
            merged = ast.Assign([into], _FORMS[name](*parts, clauses))
        case ast.Expr(value=ast.Yield(value=element)), [] if is_generator:
            match clauses[0].iter, after.statements:
                case Named(name=".0"), [ast.Return(value=result)] if is_none(result):
                    block.statements.pop()
                    merged = ast.Return(ast.GeneratorExp(element or Literal(None), clauses))
                case _:
                    return False
        case _:
            return False
    block.lead_to(*([] if isinstance(merged, ast.Return) else [after]))
    for dropped in blocks:
        dropped.lead_to()
    folder.extend(block.statements, [merged])
    return True
