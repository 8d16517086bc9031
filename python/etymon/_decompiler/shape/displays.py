"""Puts what is added to a new container into its display."""

import ast

from etymon._decompiler.nodes import Literal, Step, Temporary, defined, walk


def merge_growth(done: list[ast.stmt]) -> bool:
    earlier, last = done[-2:]
    if not isinstance(last, Step) or last.arg is not None or not last.operands:
        return False
    into, *added = last.operands
    if not isinstance(earlier, ast.Assign) or defined(earlier) is not into:
        return False
    assert isinstance(into, Temporary)
    if any(node is into for node in walk(added)):
        return False
    match last.name, earlier.value, added:
        case ("LIST_APPEND" | "SET_ADD", ast.List(elts=items) | ast.Set(elts=items), _):
            items += added
        case ("SET_UPDATE", ast.Set(elts=[] as items), [Literal(value=frozenset() as known)]):
            items += map(Literal, known)
        case ("LIST_EXTEND" | "SET_UPDATE", ast.List(elts=items) | ast.Set(elts=items), [value]):
            items.append(ast.Starred(value))
        case ("MAP_ADD", ast.Dict(keys=keys, values=values), [key, value]):
            keys.append(key)
            values.append(value)
        case ("DICT_UPDATE" | "DICT_MERGE", ast.Dict() as display, [value]):
            display.keys.append(None)
            display.values.append(value)
            vars(display)["is_keywords"] = last.name == "DICT_MERGE"
        case _:
            return False
    into.count -= 1
    done.pop()
    return True
