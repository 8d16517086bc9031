"""Where a line of the float model went that has no op in the integer program."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container
from pathlib import Path
from typing import NamedTuple

from torch.fx import Node

from etymon import _core, _frontend
from etymon._diverge.simulation import get_float_name
from etymon._origin import Op, Origin
from etymon._program import Program


class Fold(NamedTuple):
    origin: Origin
    into: str | None
    """The node of the float model whose ops do its work."""
    ops: list[Op]


def find_folded(program: Program, float_model: Path, query: _core.Query) -> list[Fold]:
    exported = _frontend.read_archive(float_model)
    whole = _frontend.capture(exported, None, None, False)
    origins = [each.origin for each in whole._explain(query) if each.origin.kind == "fx"]
    if not origins:
        whole._core.refuse_miss(query)
    ops: dict[str | None, list[Op]] = defaultdict(list)
    for op in program._ops:
        if op.origins and not op.name.startswith("tosa.const"):
            ops[_get_name(op.origins[0])].append(op)
    nodes = {get_float_name(node): node for node in exported.graph.nodes}
    folds: dict[str | None, Fold] = {}
    for origin in origins:
        name = _get_name(origin)
        into = _find_host(nodes[name], ops) if name in nodes else None
        folds.setdefault(name, Fold(origin, into, ops[into] if into else []))
    return list(folds.values())


def _get_name(origin: Origin) -> str:
    return (origin.from_node[-1][0] if origin.from_node else origin.node) or ""


def _find_host(node: Node, present: Container[str | None]) -> str | None:
    """A node is folded into the one whose only reader it is."""
    while len(makers := [each for each in node.all_input_nodes if each.op == "call_function"]) == 1:
        (node,) = makers
        if get_float_name(node) in present:
            return get_float_name(node)
        if len(node.users) != 1:
            break
    return None
