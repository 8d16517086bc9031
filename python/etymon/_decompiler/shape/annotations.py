"""Puts back the annotations that Python 3.14 takes out of a class or module."""

import ast
from collections import deque

from etymon._decompiler.nodes import (
    Annotation,
    Definition,
    Literal,
    Named,
    Step,
    bodies,
    is_a,
    walk,
)

_REACHED = "__conditional_annotations__"
"""The set to which an annotation that may be skipped adds its number."""


def place_annotations(statements: list[ast.stmt]) -> list[ast.stmt]:
    steps = [node for node in walk(statements) if isinstance(node, Step) and is_a(node, "ANNOTATE")]
    if not steps:
        return statements
    annotations: list[Annotation] = steps[0].arg
    numbered = {each.number: each for each in annotations if each.number is not None}
    waiting = deque(annotations)
    done: list[ast.stmt] = []
    for statement in statements:
        # The annotations must keep their order, which is that of `__annotations__`.
        numbers, name = set(map(_number, walk([statement]))) - {None}, _assigned(statement)
        is_annotated = any(each.name == name and each.number is None for each in waiting)
        while waiting and waiting[0].number is None and (numbers or is_annotated):
            if waiting[0].name == name:
                break
            _annotate(done, waiting.popleft())
        _add(done, statement, numbered)
        if waiting and waiting[0].number is None and waiting[0].name == name:
            _annotate(done, waiting.popleft())
        waiting = deque(each for each in waiting if each.number not in numbers)
    for annotation in waiting:
        _annotate(done, annotation)
    return done


def _add(done: list[ast.stmt], statement: ast.stmt, numbered: dict[int, Annotation]) -> None:
    if (number := _number(statement)) is not None:
        _annotate(done, numbered[number])
    elif not is_a(statement, "ANNOTATE") and _assigned(statement) != _REACHED:
        for body in bodies(statement):
            inner, body[:] = list(body), []
            for each in inner:
                _add(body, each, numbered)
        done.append(statement)


def _annotate(done: list[ast.stmt], annotation: Annotation) -> None:
    value = None
    if done and isinstance(last := done[-1], ast.Assign) and _assigned(last) == annotation.name:
        value = last.value
        done.pop()
    target = Named(annotation.name, "NAME")
    done.append(ast.AnnAssign(target, annotation.value, value, 1))  # type: ignore[call-overload]


def _assigned(statement: ast.stmt) -> str | None:
    match statement:
        case ast.Assign(targets=[Named(name=name)], value=value):
            return None if isinstance(value, Definition) and not value.is_lambda else name
    return None


def _number(node: ast.AST) -> int | None:
    match node:
        case Step(name="SET_ADD", operands=[Named(name=name), Literal(value=number)]):
            return number if name == _REACHED and type(number) is int else None
    return None
