"""Gives statements the forms in which people write them."""

import ast

from etymon._decompiler.nodes import Literal, Named, Step, bodies, count_temporaries, is_none
from etymon._decompiler.shape.conditions import negate
from etymon._decompiler.shape.fold import Folder
from etymon._decompiler.shape.jumps import terminates


def polish(statements: list[ast.stmt], folder: Folder) -> list[ast.stmt]:
    count_temporaries(statements)
    return _polish(statements, folder)


def _polish(statements: list[ast.stmt], folder: Folder) -> list[ast.stmt]:
    done: list[ast.stmt] = []
    for statement in statements:
        for body in bodies(statement):
            body[:] = _polish(body, folder)
        rest = []
        match statement:
            case ast.If(body=[ast.Raise(exc=error, cause=None)], orelse=orelse) if _asserts(error):
                message = error.args[0] if isinstance(error, ast.Call) else None
                statement, rest = ast.Assert(negate(statement.test), message), orelse
            case ast.If(body=body, orelse=[_, *_]) if terminates(body):
                rest, statement.orelse = statement.orelse, []
            case ast.Try(body=[ast.Try(finalbody=[]) as inner], handlers=[]):
                inner.finalbody, statement = statement.finalbody, inner
            case ast.With(body=[ast.With() as nested]):
                statement = ast.With(statement.items + nested.items, nested.body)
            case ast.Delete(targets=[Named()]) if done and isinstance(done[-1], ast.Delete):
                done[-1].targets += statement.targets
                continue
            case Step(name="RERAISE"):
                statement = ast.Raise(None, None)
        folder.extend(done, [statement])
        done += rest
    return done


def _asserts(error: ast.expr | None) -> bool:
    if isinstance(error, ast.Call) and len(error.args) == 1 and not error.keywords:
        error = error.func
    return isinstance(error, Literal) and error.value is AssertionError


def drop_last_returns(statements: list[ast.stmt]) -> None:
    """Removes each ``return None`` from which control would run off the end anyway."""
    match last := statements[-1] if statements else None:
        case ast.Return() if is_none(last.value):
            statements.pop()
            drop_last_returns(statements)
        case ast.If() | ast.With() | ast.AsyncWith():
            for body in bodies(last):
                drop_last_returns(body)
        case ast.Try():
            for body in (last.orelse or last.body, *(handler.body for handler in last.handlers)):
                drop_last_returns(body)
