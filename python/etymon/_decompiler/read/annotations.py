"""Reads the function ``__annotate__``, in which Python 3.14 keeps annotations."""

import ast
from types import CodeType

from etymon._decompiler.limits import Unconfirmed
from etymon._decompiler.nodes import Annotation, Literal, Operation, Temporary, text_of


def annotations_of(code: CodeType, body: list[ast.stmt]) -> list[Annotation] | None:
    """Gives None for any function but one that the compiler made of annotations."""
    match body:
        case [ast.If(body=[ast.Raise(exc=Literal() as error)]), *rest]:
            if code.co_name == "__annotate__" and error.value is NotImplementedError:
                return _entries(code, rest)
    return None


def _entries(code: CodeType, statements: list[ast.stmt]) -> list[Annotation]:
    def entry(key: ast.expr | None, value: ast.expr, number: int | None = None) -> Annotation:
        if (name := text_of(key)) is None:
            raise Unconfirmed("an annotation has no name")
        return Annotation(name, Operation("DEFERRED", [value], code.co_freevars), number)

    found: list[Annotation] = []
    for statement in statements:
        match statement:
            case ast.Return(value=ast.Dict(keys=keys, values=values)):
                found += map(entry, keys, values)
            case ast.Assign(targets=[ast.Subscript(slice=key)], value=value):
                found.append(entry(key, value))
            case ast.If(
                test=ast.Compare(left=Literal(value=number), ops=[ast.In()]),
                body=[ast.Assign(targets=[ast.Subscript(slice=key)], value=value), *_],
            ) if type(number) is int:
                found.append(entry(key, value, number))
            case ast.Assign(value=ast.Dict(keys=[])) | ast.Return(value=Temporary()):
                pass
            case _:
                raise Unconfirmed("an annotation is not one expression")
    return found
