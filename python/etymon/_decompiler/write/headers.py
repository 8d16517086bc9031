"""Writes the parameters of a function."""

import ast
import inspect

from etymon._decompiler.nodes import Definition
from etymon._decompiler.signature import parameters
from etymon._decompiler.write.names import Names


def write_parameters(
    definition: Definition, operands: list[ast.expr], names: Names
) -> tuple[ast.arguments, ast.expr | None]:
    """Also gives the annotation of the result. ``operands`` are the definition's, as written."""
    code, given = definition.code, dict(zip(definition.roles, operands, strict=True))
    own = parameters(code)
    written = [ast.arg(names.identifier(name), given.get(("annotation", name))) for name in own]
    only, positional = code.co_posonlyargcount, code.co_argcount
    named = positional + code.co_kwonlyargcount
    header = ast.arguments(
        posonlyargs=written[:only],
        args=written[only:positional],
        vararg=written[named] if code.co_flags & inspect.CO_VARARGS else None,
        kwonlyargs=written[positional:named],
        kw_defaults=[given.get(("keyword", name)) for name in own[positional:named]],
        kwarg=written[-1] if code.co_flags & inspect.CO_VARKEYWORDS else None,
        defaults=[value for (role, _), value in given.items() if role == "default"],
    )
    return header, given.get(("annotation", "return"))
