"""Spreads the tuple and the dict that a call unpacks, where that does the same."""

import ast

from etymon._decompiler.nodes import Literal, Operation, text_of
from etymon._decompiler.write.names import is_identifier


def positional(packed: ast.expr) -> list[ast.expr]:
    """Alone, ``*a`` is unpacked after the keywords are evaluated, and in a display before."""
    match packed:
        case Operation(name="TO_TUPLE", operands=[ast.List(elts=[_, _, *_] as items)]):
            return items
        case ast.Tuple(elts=items) | ast.List(elts=items) if ast.Starred not in map(type, items):
            return items
        case Literal() if type(packed.value) is tuple:
            return list(map(Literal, packed.value))
    return [ast.Starred(packed)]


def _keyword_names(node: ast.expr) -> list[str] | None:
    """The keys of a dict display that can be written as keyword arguments."""
    if not isinstance(node, ast.Dict):
        return None
    names = [name for key in node.keys if (name := text_of(key)) and is_identifier(name)]
    return names if len(set(names)) == len(node.keys) else None


def keywords(mappings: list[ast.expr]) -> list[ast.keyword]:
    match mappings:
        case [ast.Dict(keys=keys, values=values) as merged] if vars(merged).get("is_keywords"):
            split = keys.index(None)
            first = [ast.Dict(keys[:split], values[:split])] if split else []
            mappings = [*first, *values[split:]]
    found: list[ast.keyword] = []
    seen: set[str] = set()
    for mapping in mappings:
        if (names := _keyword_names(mapping)) and seen.isdisjoint(names):
            assert isinstance(mapping, ast.Dict)
            seen.update(names)
            found += map(ast.keyword, names, mapping.values)
        else:
            found.append(ast.keyword(None, mapping))
    return found
