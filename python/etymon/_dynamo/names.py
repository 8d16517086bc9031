"""Dynamo's names as export gives them: ``blocks.0.qkv`` for ``L['net'].blocks[0].qkv``."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

import torch
from torch.fx import GraphModule, Node

from etymon._dynamo.callers import Scope

_GETATTR = re.compile(r"getattr\(((?:(?!getattr\().)*?), '([^']*)'\)")
_ITEM = re.compile(r"(?:\._(?:modules|parameters|buffers))?\[(?:'([^']*)'|(-?\d+))\]")
_WEIGHT = re.compile(r"\._(parameters|buffers)\['[^']*'\]$")
_RESUMED = re.compile(r"(?<=, in )(?:torch_dynamo_resume_in_)+(.*?)(?:_at_\d+)+$", re.MULTILINE)


class Names:
    """Names the modules and inputs of one graph. ``variables`` are those of its frame.

    A path starts at the model, which is ``self`` or else the graph's only module. Any other
    module keeps the name of its variable.
    """

    def __init__(self, module: GraphModule, variables: Mapping[str, Any]) -> None:
        self._sources = {
            node: _get_source(node) for node in module.graph.find_nodes(op="placeholder")
        }
        roots: dict[str, type | str] = {}
        for path, kind in _list_outermost(module):
            variable = path.partition(".")[0]
            if isinstance(variables.get(variable), torch.nn.Module):
                roots[variable] = type(variables[variable])
            elif kind is not None:
                roots[path] = kind
        self._is_method = isinstance(variables.get("self"), torch.nn.Module)
        self._root: Scope | None = None
        if self._is_method:
            self._root = Scope("self", type(variables["self"]))
        elif roots and all(_is_within(path, min(roots, key=len)) for path in roots):
            path = min(roots, key=len)
            self._root = Scope(path, roots[path])

    def name_input(self, node: Node, callers: tuple[Scope, ...]) -> tuple[str, bool]:
        """Returns a name for an input of the graph, and whether it is a parameter or buffer."""
        source = self._sources.get(node)
        if not source:
            return node.name, False
        return self._shorten(_flatten(source), callers), bool(_WEIGHT.search(source))

    def rewrite(self, node: Node, callers: tuple[Scope, ...]) -> None:
        """Gives ``node`` the metadata that export would. Dynamo's keys are addresses."""
        scopes = {scope.path: (scope.path, scope.kind) for scope in self._enclose(callers)}
        for key, (name, kind) in (node.meta.get("nn_module_stack") or {}).items():
            path = self._shorten(_flatten(name), callers)
            call = re.search(r"@\d+$", key)
            scopes.pop(path, None)
            if not scopes and self._root and _is_within(_flatten(name), self._root.path) and path:
                scopes[""] = ("", self._root.kind)
            scopes[path + (call[0] if call else "")] = (path, kind)
        node.meta["nn_module_stack"] = {f"L__self__{key}": scope for key, scope in scopes.items()}
        if trace := node.meta.get("stack_trace"):
            node.meta["stack_trace"] = _RESUMED.sub(r"\1", trace)

    def _enclose(self, callers: tuple[Scope, ...]) -> tuple[Scope, ...]:
        """Returns the modules that every node of the graph is inside."""
        if self._root is None:
            return callers
        if not self._is_method:
            return ()
        is_called = callers and callers[-1].kind is self._root.kind
        return callers if is_called else (Scope("", self._root.kind),)

    def _shorten(self, path: str, callers: tuple[Scope, ...]) -> str:
        if self._root is None or not _is_within(path, self._root.path):
            return path
        prefix = "".join(scope.path for scope in self._enclose(callers)[-1:])
        return (prefix + path.removeprefix(self._root.path)).removeprefix(".")


def _list_outermost(module: GraphModule) -> Iterator[tuple[str, type | str | None]]:
    """Gives the outermost module of each call, with its class, and the owner of each weight."""
    for node in module.graph.nodes:
        if node.op == "placeholder" and _WEIGHT.search(source := _get_source(node)):
            yield _flatten(source), None
        elif stack := node.meta.get("nn_module_stack"):
            name, kind = next(iter(stack.values()))
            yield _flatten(name), kind


def _get_source(node: Node) -> str:
    source = getattr(node.meta.get("grapharg"), "source", None)
    name = getattr(source, "name", "")
    return str(name() if callable(name) else name)


def _flatten(source: str) -> str:
    """Turns an expression of Dynamo's into a dotted path that starts with its variable."""
    count = 1
    while count:
        source, count = _GETATTR.subn(r"\1.\2", source)
    path = _ITEM.sub(lambda item: f".{item[1] or item[2]}", source)
    return re.sub(r"^[LG]\.|\._orig_mod\b", "", path)


def _is_within(path: str, root: str) -> bool:
    return path == root or path.startswith(f"{root}.")
