"""Tries each style of source until the checker accepts one."""

import sys
from types import CodeType, FunctionType

from etymon._decompiler.check import check
from etymon._decompiler.decode import is_cut_short
from etymon._decompiler.limits import VERSIONS, Budget, Unconfirmed
from etymon._decompiler.link import link
from etymon._decompiler.listing import listing
from etymon._decompiler.shape import Style, statements_of
from etymon._decompiler.signature import all_code
from etymon._decompiler.write import write


def attempt(
    code: CodeType, function: FunctionType | None, style: Style, budget: Budget
) -> tuple[str, CodeType]:
    source, names = write(code, statements_of(code, style, budget), function)
    recompiled = link(source, code, names)
    check(code, recompiled, budget)
    return source, recompiled


def find_source(code: CodeType, function: FunctionType | None) -> tuple[str, CodeType | None]:
    """Confirmed source and its code, or a disassembly and None."""
    if sys.implementation.name != "cpython" or sys.version_info[:2] not in VERSIONS:
        return listing(code, "only the bytecode of CPython 3.11 to 3.14 is known"), None
    if any(map(is_cut_short, all_code(code))):
        return listing(code, "the bytecode is cut short"), None
    budget, reasons = Budget(), []
    for style in Style:
        try:
            return attempt(code, function, style, budget)
        except Unconfirmed as error:
            reasons.append(str(error))
        except (RecursionError, MemoryError):
            reasons.append("the code is nested too deeply")
        except SyntaxError as error:
            reasons.append(f"the source does not compile: {error.msg}")
        except Exception as error:
            # Bytecode may be anything, and the caller may be in the middle of torch.compile.
            reasons.append(f"the bytecode is of an unknown form ({type(error).__name__})")
        if budget.left < 0:
            break
    return listing(code, reasons[0]), None
