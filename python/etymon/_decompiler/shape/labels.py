"""The statements with labels that lie between the graph and Python."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from etymon._decompiler.nodes import bodies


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
