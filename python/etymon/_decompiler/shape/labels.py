"""The statements with labels that lie between the graph and Python."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from etymon._decompiler.nodes import Literal, Temporary, assign, bodies


@dataclass(eq=False)
class Label:
    copy: ast.stmt | None = None
    """A ``return`` that may stand in place of a jump to the label."""


class Goto(ast.stmt):
    def __init__(self, label: Label) -> None:
        self.label = label


class Labelled(ast.stmt):
    """The label stands for the end of the body."""

    def __init__(self, label: Label, body: list[ast.stmt]) -> None:
        self.label, self.body = label, body


class Loop(ast.stmt):
    """The label stands for the next round. It is the last statement of its list."""

    def __init__(self, label: Label, loop: ast.While | ast.For | ast.AsyncFor) -> None:
        self.label, self.loop = label, loop
        self.body, self.orelse = loop.body, loop.orelse


class Protected(ast.stmt):
    """A ``with``, which goes on at the label if it suppresses an exception."""

    def __init__(self, label: Label, statement: ast.With | ast.AsyncWith) -> None:
        self.label, self.statement, self.body = label, statement, statement.body


def escapes(statements: list[ast.stmt]) -> Iterator[tuple[list[ast.stmt], Goto | Protected]]:
    """Each jump to a label outside these statements, with the list that it ends."""
    for statement in statements:
        if isinstance(statement, Goto | Protected):
            yield statements, statement
        own = statement.label if isinstance(statement, Labelled | Loop) else None
        for body in bodies(statement):
            yield from (found for found in escapes(body) if found[1].label is not own)


def divert(
    statements: list[ast.stmt],
    old: Label,
    new: Label,
    flag: Temporary | None = None,
    is_guarded: bool = False,
) -> None:
    """Leads the jumps to one label to another, and sets the flag on the way."""

    def onward() -> list[ast.stmt]:
        return [assign(flag, Literal(True)), Goto(new)] if flag else [Goto(new)]

    for statement in list(statements):
        is_with = isinstance(statement, Protected)
        has_exit = is_with or bool(getattr(statement, "finalbody", None))
        if isinstance(statement, Goto) and statement.label is old:
            statements[-1:] = onward()
        elif flag and has_exit and (is_guarded or getattr(statement, "label", None) is old):
            # The flag is set after the statement: if its exit raises and that is caught further
            # out, the jump is off.
            if any(jump.label is old for _, jump in escapes([statement])):
                inner = Labelled(Label(), [statement])
                divert(inner.body, old, inner.label)
                statements[-1:] = [inner, *onward()]
        else:
            if isinstance(statement, Protected) and statement.label is old:
                statement.label = new
            for body in bodies(statement):
                divert(
                    body, old, new, flag, is_guarded or is_with or isinstance(statement, ast.Try)
                )
