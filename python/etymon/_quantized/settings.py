"""A recipe by layer, as the settings that a quantizer takes: by module where that is enough."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeAlias

from torch.fx import Node

from etymon._comparison.finder import get_first_name, list_ancestors
from etymon._comparison.result import Precision, Setting
from etymon._quantized.graph import is_view
from etymon._quantized.lineage import list_modules
from etymon._quantized.pairs import Join, Pair

Recipe: TypeAlias = dict[Pair, Precision | None]


def list_settings(join: Join, recipe: Recipe) -> tuple[Setting, ...]:
    return tuple(dict.fromkeys(_name_layers(join, recipe)))


def _name_layers(join: Join, recipe: Recipe) -> Iterator[Setting]:
    wishes: dict[str, set[object]] = {}
    for pair in join.pairs:
        for path in (path for node in pair.floats for path in list_modules(node)):
            wishes.setdefault(path, set()).add(recipe.get(pair, "unchanged"))
    keeps_names = all(
        {name for name, _ in list_ancestors(node)} <= {get_first_name(node)}
        for node in _list_calls(join, list(join.rounded.graph.fx.nodes))
    )
    for pair, precision in recipe.items():
        calls = _list_calls(join, pair.nodes)
        names = [get_first_name(node) for node in calls]
        for node in pair.floats:
            path, name = (list_modules(node) or [""])[-1], get_first_name(node)
            if node.op == "placeholder":
                yield Setting("node", pair.end.name, precision)
            elif path and wishes[path] == {precision}:
                yield Setting("module", path, precision)
            else:
                yield Setting("node" if keeps_names else "origin", name, precision)
        # A decomposition may give its nodes no origin. What stays in float is not decomposed.
        own = {get_first_name(node) for node in pair.floats}
        for call, name in zip(calls, names, strict=True):
            if precision and name not in own and not is_view(call):
                yield Setting("origin", name, precision)
    # The model's output is quantized for its own sake, like an input of a layer.
    output = join.rounded.graph.output
    last = [recipe[x] for x in map(join.owners.get, output.all_input_nodes) if x in recipe]
    if any(each is None for each in last):
        yield Setting("node", output.name, None)
    elif wide := [each for each in last if each and each.activation_bits == 16]:
        yield Setting("node", output.name, wide[0])


def _list_calls(join: Join, nodes: list[Node]) -> list[Node]:
    return [
        node
        for node in nodes
        if hasattr(node.target, "overloadpacket")
        if node not in join.quantizers and node not in join.rounded.constants
    ]
