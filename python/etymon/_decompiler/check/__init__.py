"""Proves that two code objects behave alike, without running either.

The checker sees only bytecode. It shares the decoder with the rest of the decompiler, and nothing
of how source is found.
"""

import inspect
from types import CodeType

from etymon._decompiler.check.bisimulation import Bisimulation
from etymon._decompiler.check.program import Program
from etymon._decompiler.limits import MAX_NESTING, Budget, Unconfirmed
from etymon._decompiler.ops import Variable
from etymon._decompiler.signature import KIND_FLAGS, docstring, parameters

# Through these a function can see its own frame, and with it any temporary.
_INSPECTING_BUILTINS = {"locals", "vars", "dir", "eval", "exec"}
_INSPECTING_ATTRIBUTES = {"f_locals", "getargvalues", "locals"}


def _interface(code: CodeType) -> dict[str, object]:
    return {
        "name": (code.co_name, code.co_qualname),
        "parameters": (parameters(code), code.co_argcount, code.co_posonlyargcount),
        "kind": code.co_flags & (KIND_FLAGS | inspect.CO_VARARGS | inspect.CO_VARKEYWORDS),
        "free variables": code.co_freevars,
        "cells": sorted(code.co_cellvars),
        "docstring": docstring(code),
    }


def _inspects_frame(program: Program) -> bool:
    names = {"LOAD_GLOBAL": _INSPECTING_BUILTINS, "LOAD_ATTR": _INSPECTING_ATTRIBUTES}
    ops = (program.ops[index] for index in program.indices)
    return any(op.name in names and op.arg in names[op.name] for op in ops)


def check(original: CodeType, recompiled: CodeType, budget: Budget) -> None:
    """Raises Unconfirmed unless one may stand for the other."""
    proven: set[tuple[int, int]] = set()

    def compare(first: CodeType, second: CodeType, depth: int) -> None:
        if (id(first), id(second)) in proven:
            return
        if depth > MAX_NESTING:
            raise Unconfirmed(f"code is nested more than {MAX_NESTING} deep")
        theirs = _interface(second)
        for what, mine in _interface(first).items():
            if mine != theirs[what]:
                raise Unconfirmed(f"the recompiled {first.co_name} differs in its {what}")
        programs = Program(first, budget), Program(second, budget)
        if _inspects_frame(programs[0]):
            used = {variable.name for program in programs for variable in program.variables}
            mine, added = ([n for n in code.co_varnames if n in used] for code in (first, second))
            if mine != added:
                raise Unconfirmed("the function may list its variables, and the source has others")
        inputs = [Variable(name) for name in parameters(first)]
        inputs += [Variable(name, True) for name in first.co_freevars]
        Bisimulation(programs, inputs, lambda a, b: compare(a, b, depth + 1), budget).run()
        proven.add((id(first), id(second)))

    compare(original, recompiled, 0)
