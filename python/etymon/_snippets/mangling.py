"""Private names: in a class ``A``, Python reads ``__x`` as ``_A__x``."""

from __future__ import annotations

import ast
from itertools import pairwise

_FIELDS: dict[type[ast.AST], str] = {
    ast.Name: "id",
    ast.Attribute: "attr",
    ast.arg: "arg",
    ast.alias: "asname",
    ast.MatchMapping: "rest",
    ast.Global: "names",
    ast.Nonlocal: "names",
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef), "name"),
    **dict.fromkeys((ast.ExceptHandler, ast.MatchAs, ast.MatchStar), "name"),
}


def find_prefix(qualified_name: str) -> str:
    """What the private names in a function get from the nearest class around it, if any."""
    pairs = pairwise(qualified_name.split("."))
    classes = [name for name, inner in pairs if "<locals>" not in (name, inner)]
    stem = classes[-1].lstrip("_") if classes else ""
    return stem and f"_{stem}"


def mangle(function: ast.FunctionDef | ast.AsyncFunctionDef, prefix: str) -> None:
    def rename(name: str | None) -> str | None:
        is_private = name and name.startswith("__") and not name.endswith("__")
        return f"{prefix}{name}" if is_private else name

    pending: list[ast.AST] = [function.args, *function.body]
    for node in pending:
        if field := _FIELDS.get(type(node)):
            old = getattr(node, field)
            setattr(node, field, list(map(rename, old)) if isinstance(old, list) else rename(old))
        # CPython compiles the body of an inner class, with that class's prefix.
        if isinstance(node, ast.ClassDef):
            pending += [*node.decorator_list, *node.bases, *node.keywords]
        else:
            pending += ast.iter_child_nodes(node)
