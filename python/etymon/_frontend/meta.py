"""The ``fx.meta`` of each node: PyTorch's metadata, with addresses taken out."""

from __future__ import annotations

import operator
import re
from collections.abc import Iterator
from typing import Any

import torch
from torch.export import ExportedProgram
from torch.fx import Node

from etymon._frontend.frames import STACK_KEY

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def target_name(node: Node) -> str:
    target = node.target
    if target is operator.getitem:
        return "operator.getitem"
    if isinstance(target, str | torch._ops.OpOverload):
        return str(target)
    module = getattr(target, "__module__", None) or "torch"
    return f"{module.lstrip('_')}.{getattr(target, '__name__', type(target).__name__)}"


class MetaReader:
    """Reads the metadata of the nodes of ``decomposed``, which came from ``exported``."""

    def __init__(self, decomposed: ExportedProgram, exported: ExportedProgram) -> None:
        self._decomposed = decomposed
        self._exported = exported
        self._graph_ids: dict[tuple[int, str], int] = {}
        self._scopes = {
            scope["path"]: scope for node in exported.graph.nodes for scope in _module_stack(node)
        }

    def read(self, node: Node) -> dict[str, Any]:
        stack = (node.meta.get("custom") or {}).get(STACK_KEY) or node.meta.get("stack_trace")
        fields = {
            "name": node.name,
            "op": node.op,
            "target": target_name(node),
            "stack_trace": stack,
            "nn_module_stack": _module_stack(node),
            "torch_fn": node.meta.get("torch_fn"),
            "from_node": [self._source(source) for source in node.meta.get("from_node") or ()],
        }
        return {key: value for key, value in fields.items() if value}

    def read_parameter(self, node: Node, name: str) -> dict[str, Any]:
        """A parameter has no module stack, but its name tells which modules hold it."""
        parts = name.split(".")
        paths = (".".join(parts[:count]) for count in range(len(parts)))
        stack = [self._scopes.get(path, {"path": path}) for path in paths]
        return self.read(node) | {"target": name, "nn_module_stack": stack}

    def read_removed(self) -> list[dict[str, Any]]:
        """Returns the nodes with no path to an output that decomposition left out."""
        kept = {name for node in self._decomposed.graph.nodes for name in _source_names(node)}
        live: set[Node] = set()
        for node in reversed(self._exported.graph.nodes):
            if node.op == "output" or node.name in kept or not live.isdisjoint(node.users):
                live.add(node)
        return [
            self.read(node) | {"graph": "exported"}
            for node in self._exported.graph.nodes
            if node.op == "call_function" and node not in live
        ]

    def _source(self, source: Any) -> dict[str, Any]:
        fields = source.to_dict() if hasattr(source, "to_dict") else source
        # A graph's id is its address, and a later graph may get the address of a freed one.
        key = (fields["graph_id"], fields["pass_name"])
        return {
            "name": fields["name"],
            "target": _ADDRESS.sub("", fields["target"]),
            "graph_id": self._graph_ids.setdefault(key, len(self._graph_ids)),
            "pass_name": fields["pass_name"],
            "action": fields["action"],
            "from_node": [self._source(earlier) for earlier in fields["from_node"]],
        }


def _module_stack(node: Node) -> list[dict[str, str]]:
    return [
        {"key": key, "path": path, "class": kind if isinstance(kind, str) else _class_name(kind)}
        for key, (path, kind) in (node.meta.get("nn_module_stack") or {}).items()
    ]


def _class_name(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"


def _source_names(node: Node) -> Iterator[str]:
    """Yields the nodes of the exported graph that ``node`` came from."""
    for source in node.meta.get("from_node") or ():
        yield source.name
