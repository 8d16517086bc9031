"""Finding nodes by their origin, for a quantizer's configuration. This needs no torch."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any


def list_ancestors(node: Any) -> list[tuple[str | None, str | None]]:
    """The name and target of the nodes of earlier graphs that became ``node``, the oldest last."""
    ancestors = []
    sources = node.meta.get("from_node")
    while sources:
        ancestors.append((sources[0].name, sources[0].target))
        sources = sources[0].from_node
    return ancestors


def get_first_name(node: Any) -> str:
    """The name that the node had when the float model was exported."""
    ancestors = list_ancestors(node)
    return str((ancestors[-1][0] if ancestors else None) or node.name)


class NodesFrom:
    """Finds what a node of the float model became, for ``set_node_finder`` of Arm's quantizer.

    That quantizer decomposes some ops and then numbers all nodes anew, so their names depend on
    the recipe. Their origins do not.
    """

    __module__ = "etymon"

    def __init__(self, name: str) -> None:
        self.name = name

    def find_nodes(self, model: Any) -> Iterator[Any]:
        calls = (node for node in model.graph.nodes if node.op == "call_function")
        return (node for node in calls if get_first_name(node) == self.name)

    def __repr__(self) -> str:
        return f"etymon.NodesFrom({self.name!r})"
