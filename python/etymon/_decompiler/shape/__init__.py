"""From a code object to a tree of statements."""

import ast
from enum import Enum
from types import CodeType

from etymon._decompiler.limits import MAX_NESTING, Budget, Unconfirmed
from etymon._decompiler.read import read
from etymon._decompiler.shape.annotations import place_annotations
from etymon._decompiler.shape.fold import Folder
from etymon._decompiler.shape.jumps import Jumps, Reach
from etymon._decompiler.shape.polish import drop_last_returns, polish
from etymon._decompiler.shape.reduce import reduce
from etymon._decompiler.shape.structure import Structure
from etymon._decompiler.signature import is_function


class Style(Enum):
    """Each guesses less than the one before, and is tried if the checker rejects that one."""

    NATURAL = "undoes the compiler's copies, and finds finally clauses"
    LITERAL = "keeps the copies"
    CAUTIOUS = "also keeps temporaries for conditional values and multiple assignments"


def statements_of(code: CodeType, style: Style, budget: Budget, depth: int = 0) -> list[ast.stmt]:
    if depth > MAX_NESTING:
        raise Unconfirmed(f"code is nested more than {MAX_NESTING} deep")

    def nested(inner: CodeType) -> list[ast.stmt]:
        return statements_of(inner, style, budget, depth + 1)

    entry = read(code, nested, style is Style.NATURAL, budget)
    folder = Folder(budget, style is Style.CAUTIOUS)
    reduce(entry, folder, code.co_name if depth else None)
    labelled = Structure(entry, is_function(code), budget).build(entry)
    statements = polish(Jumps(budget).lower(labelled, frozenset(), Reach()), folder)
    if code.co_name != "<lambda>":
        drop_last_returns(statements)
    return statements if is_function(code) else place_annotations(statements)
