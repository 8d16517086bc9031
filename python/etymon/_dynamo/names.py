"""Dynamo's names as export gives them: ``blocks.0.qkv`` for ``L['net'].blocks[0].qkv``."""

from __future__ import annotations

import re
from collections import ChainMap, defaultdict
from collections.abc import Iterator, Mapping
from types import CodeType
from typing import Any, NamedTuple

from torch.fx import GraphModule, Node
from torch.nn import Module

from etymon._dynamo.callers import (
    Scope,
    find_callers,
    find_frames,
    find_path,
    find_root,
    list_paths,
)

_GETATTR = re.compile(r"getattr\(((?:(?!getattr\().)*?), '([^']*)'\)")
_ITEM = re.compile(r"(?:\._(?:modules|parameters|buffers))?\[(?:'([^']*)'|(-?\d+))\]")
_WEIGHT = re.compile(r"\._(parameters|buffers)\['[^']*'\]$")
_RESUMED = re.compile(r"(?<=, in )(?:torch_dynamo_resume_in_)+(.*?)(?:_at_\d+)+$", re.MULTILINE)


class Naming(NamedTuple):
    """How the modules of a graph are named in one call of it."""

    enclosing: tuple[Scope, ...]
    """The modules that every node is inside."""
    paths: tuple[tuple[str, str], ...]
    """The path in the model for each of Dynamo's roots. Without any, Dynamo's names stay."""
    model: type | str | None = None
    """The class of the model, if the graph's function is outside it."""

    def name_input(self, node: Node, source: str) -> tuple[str, bool]:
        """Returns a name for an input of the graph, and whether it is a parameter or buffer."""
        return self._shorten(_flatten(source)) or node.name, bool(_WEIGHT.search(source))

    def rewrite(self, node: Node) -> None:
        """Gives ``node`` the metadata that export would. Dynamo's keys are addresses."""
        scopes = {scope.path: tuple(scope) for scope in self.enclosing}
        for key, (name, kind) in (node.meta.get("nn_module_stack") or {}).items():
            if self.model is not None:
                scopes.setdefault("", ("", self.model))
            path = _flatten(name)
            # As in export, the ops of a module that is no part of the model are its caller's.
            if self.paths and not any(_is_within(path, root) for root, _ in self.paths):
                continue
            path, call = self._shorten(path), re.search(r"@\d+$", key)
            scopes.pop(path, None)
            scopes[path + (call[0] if call else "")] = (path, kind)
        node.meta["nn_module_stack"] = {f"L__self__{key}": scope for key, scope in scopes.items()}
        if trace := node.meta.get("stack_trace"):
            node.meta["stack_trace"] = _RESUMED.sub(r"\1", trace)

    def _shorten(self, path: str) -> str:
        for root, replacement in self.paths:
            if _is_within(path, root):
                return (replacement + path.removeprefix(root)).removeprefix(".")
        return path


class Roots:
    """Where the paths of a graph start. It came from ``code``, whose frame had ``variables``."""

    def __init__(
        self,
        module: GraphModule,
        stacks: Mapping[Node, Any],
        code: CodeType | None,
        variables: Mapping[str, Any],
    ) -> None:
        self._code = code
        self._self = type(variables["self"]) if isinstance(variables.get("self"), Module) else None
        self._others: dict[str, type | str] = {}
        for path, kind in _list_outermost(module, stacks):
            root, layer = find_root(variables, path)
            if layer is not None:
                path, kind = root, type(layer)
            if kind is not None and path != "self":
                self._others[path] = kind

    def locate(self) -> Naming:
        """Paths start at the outermost module being called, or else at the graph's only one."""
        model, enclosing = find_callers()
        paths = self._find_variables(model)
        if self._self is not None:
            if not enclosing or enclosing[-1].kind is not self._self:
                enclosing, paths = (Scope("", self._self),), {}
            paths["self"] = enclosing[-1].path
        elif self._others and not paths:
            root = min(self._others, key=len)
            if all(_is_within(path, root) for path in self._others):
                return Naming((), ((root, ""),), self._others[root])
        return Naming(enclosing, tuple(paths.items()))

    def name_weights(self, naming: Naming) -> dict[int, str]:
        """Gives each weight's name by its address. As in export, a shared one has its last."""
        model, enclosing = find_callers()
        roots: list[tuple[str, Module | None]] = [("", model)]
        if model is None or enclosing != naming.enclosing:
            variables = self._get_variables()
            roots = [(path, find_root(variables, root)[1]) for root, path in naming.paths]
        return {
            id(weight): f"{path}.{name}".removeprefix(".")
            for start, root in roots
            for path, layer in list_paths(root, start)
            for kind in ("_parameters", "_buffers")
            for name, weight in vars(layer).get(kind, {}).items()
        }

    def _get_variables(self) -> Mapping[str, Any]:
        frame = next(find_frames(self._code), None) if self._code else None
        return ChainMap(frame.f_locals, frame.f_globals) if frame else {}

    def _find_variables(self, model: Module | None) -> dict[str, str]:
        """After a graph break in the arguments of ``self.head(...)``, the layer is a variable."""
        if model is None or not self._others:
            return {}
        variables = self._get_variables()
        paths = {name: find_path(model, find_root(variables, name)[1]) for name in self._others}
        return {name: path for name, path in paths.items() if path is not None}


def use_own_paths(stacks: Mapping[Node, Any], variables: Mapping[str, Any]) -> dict[Node, Any]:
    """Gives a layer that was reached through a plain list or dict its path in the model."""
    paths: dict[str, list[str]] = defaultdict(list)
    for name, root in variables.items():
        for path, layer in list_paths(root, name):
            paths[str(id(layer))].append(path)

    def correct(key: str, name: str) -> str:
        path = _flatten(name)
        own = [x for x in paths[key.partition("@")[0]] if _is_within(x, path.partition(".")[0])]
        return own[0] if own and path not in own else name

    return {
        node: {key: (correct(key, name), kind) for key, (name, kind) in stack.items()}
        for node, stack in stacks.items()
        if stack
    }


def _list_outermost(
    module: GraphModule, stacks: Mapping[Node, Any]
) -> Iterator[tuple[str, type | str | None]]:
    """Gives the outermost module of each call, with its class, and the owner of each weight."""
    for node in module.graph.nodes:
        if node.op == "placeholder" and _WEIGHT.search(source := get_source(node)):
            yield _flatten(source), None
        elif stack := stacks.get(node) or node.meta.get("nn_module_stack"):
            name, kind = next(iter(stack.values()))
            yield _flatten(name), kind


def get_source(node: Node) -> str:
    """Returns the expression from which Dynamo takes an input, while it is compiling."""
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
