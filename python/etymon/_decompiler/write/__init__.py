"""From a tree of statements to text."""

import ast
from types import CodeType, FunctionType
from typing import Any

from etymon._decompiler.nodes import Definition
from etymon._decompiler.signature import is_function
from etymon._decompiler.write.names import Names, is_identifier
from etymon._decompiler.write.scope import no_parameters
from etymon._decompiler.write.statements import write_body, write_function


def write(
    code: CodeType, statements: list[ast.stmt], function: FunctionType | None
) -> tuple[str, Names]:
    """The source, with the defaults of ``function`` if there is one."""
    names = Names(code)
    if is_function(code):
        body = [_outermost(code, statements, function, names)]
        if names.has_future_annotations:
            body.insert(0, ast.ImportFrom("__future__", [ast.alias("annotations")], 0))
    else:
        body = write_body(code, statements, set(), names)
    text = ast.unparse(ast.fix_missing_locations(ast.Module(body, [])))
    return "\n".join([*names.legend(), text, ""]), names


def _outermost(
    code: CodeType, statements: list[ast.stmt], function: FunctionType | None, names: Names
) -> ast.stmt:
    """The function, inside one that takes its free variables if it has any."""
    name = code.co_name if is_identifier(code.co_name) else names.fresh(code.co_name)
    definition = Definition(code, statements)
    defaults: dict[tuple[str, Any], object] = {}
    if function:
        given = tuple.__getitem__(function.__defaults__ or (), slice(None))
        defaults = {
            ("default", at): value
            for at, value in enumerate(given[max(0, len(given) - code.co_argcount) :])
        }
        defaults |= {("keyword", k): v for k, v in dict.items(function.__kwdefaults__ or {})}
    definition.roles = list(defaults)
    operands = [names.constant(value) for value in defaults.values()]
    body = write_body(code, statements, {name} if code.co_freevars else set(), names)
    inner = write_function(name, definition, operands, body, [], names)
    if not code.co_freevars:
        return inner
    header = no_parameters()
    header.args = [ast.arg(names.identifier(variable)) for variable in code.co_freevars]
    kind: Any = ast.FunctionDef
    outer: ast.stmt = kind(
        names.fresh("enclosing"), header, [inner, ast.Return(ast.Name(name))], []
    )
    return outer
