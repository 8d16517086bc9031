"""The ``fx.meta`` of each node: PyTorch's metadata, with addresses taken out."""

from __future__ import annotations

import operator
import re
from typing import Any

import torch
from torch.export import ExportedProgram
from torch.fx import Node

from etymon._frontend.blocks import FlatGraph, list_subgraphs
from etymon._frontend.frames import OWN_ROOT, STACK_KEY, TORCH_ROOT

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_FRAME = re.compile(r'^ *File "(.*)", line (\d+)', re.MULTILINE)
_ENTRY = re.compile(r'^ *File ".*", line \d+.*(?:\n    .*)*', re.MULTILINE)
# Code that FX generated is nobody's source, and its name differs from run to run.
_GENERATED_FRAME = re.compile(r'^ *File "<eval_with_key>.*\n?(    .*\n?)*', re.MULTILINE)


def target_name(node: Node) -> str:
    target = node.target
    if target is operator.getitem:
        return "operator.getitem"
    if isinstance(target, str | torch._ops.OpOverload):
        return str(target)
    if isinstance(target, torch._ops.HigherOrderOperator):
        return f"higher_order.{target.name()}"
    module = getattr(target, "__module__", None) or "torch"
    return f"{module.lstrip('_')}.{getattr(target, '__name__', type(target).__name__)}"


def find_place(node: Node, outermost: bool = False) -> tuple[str, int] | None:
    """Returns the innermost, or outermost, frame outside torch; failing that, any."""
    frames = _FRAME.findall(_stack(node) or "")
    users = [frame for frame in frames if not frame[0].startswith(TORCH_ROOT)] or frames
    if not users:
        return None
    file, line = users[0 if outermost else -1]
    return file, int(line)


class MetaReader:
    """Reads the metadata of the nodes of ``decomposed``, which came from ``exported``."""

    def __init__(self, decomposed: ExportedProgram, exported: ExportedProgram) -> None:
        self._decomposed = decomposed
        self._exported = FlatGraph(exported.graph_module)
        self._output = exported.graph.output_node()
        inner = (
            node for each in list_subgraphs(exported.graph_module) for node in each.graph.nodes
        )
        self._by_identity = {(id(x.graph), x.name): x for x in (*self._exported.nodes, *inner)}
        self._graph_ids: dict[tuple[int, str], int] = {}
        self._paths = {entry.fqn for entry in exported.module_call_graph}
        stacks = map(self._read_modules, self._exported.nodes)
        self._scopes = {scope["path"]: scope for stack in stacks for scope in stack}

    def read(self, node: Node) -> dict[str, Any]:
        # Tracing again makes up what a node lacks, so the facts are those of its ancestor.
        facts = self._find_ancestor(node) or node
        if node.meta.get("is_functional_regenerated") and facts is not node:
            facts = _find_view(node, facts)
        fields = {
            "name": node.name,
            "op": node.op,
            "target": target_name(node),
            "stack_trace": _stack(facts),
            "nn_module_stack": self._read_modules(facts),
            "torch_fn": facts.meta.get("torch_fn"),
            "from_node": [self._source(source) for source in node.meta.get("from_node") or ()],
        }
        return {key: value for key, value in fields.items() if value}

    def read_inside(self, node: Node, graph: str, outer: dict[str, Any]) -> dict[str, Any]:
        """For a node of a branch or a loop. Its frames go on from those of ``outer``."""
        fields = self.read(node) | {"graph": graph}
        own = (self._find_ancestor(node) or node).meta.get("stack_trace") or ""
        frames = _ENTRY.findall(outer.get("stack_trace", ""))
        frames += [
            entry
            for entry in _ENTRY.findall(_GENERATED_FRAME.sub("", own))
            if not _FRAME.findall(entry)[0][0].startswith((TORCH_ROOT, OWN_ROOT))
            and _FRAME.findall(entry)[0] not in _FRAME.findall("\n".join(frames))
        ]
        fields["stack_trace"] = "\n".join(map(str.strip, frames))
        scopes = list(outer.get("nn_module_stack", []))
        inner: Any = fields.get("nn_module_stack", [])
        for scope in inner:
            known = [each["path"] for each in scopes]
            if (path := self._find_module(scope["path"], known)) and path not in known:
                scopes.append(scope | {"path": path})
        fields["nn_module_stack"] = scopes
        return {key: value for key, value in fields.items() if value}

    def _find_module(self, source: str, outer: list[str]) -> str | None:
        """Dynamo names a module by its way there, such as ``L['args'][1].__self__.layers[0]``."""
        parts = [part for part in re.findall(r"\w+", source) if part != "_modules"]
        ends = (".".join(parts[start:]) for start in range(len(parts)))
        paths = (f"{base}.{end}".lstrip(".") for end in ends for base in reversed(["", *outer]))
        return next(filter(self._paths.__contains__, paths), None)

    def read_parameter(self, node: Node, name: str) -> dict[str, Any]:
        """A parameter has no module stack, but its name tells which modules hold it."""
        parts = name.split(".")
        paths = (".".join(parts[:count]) for count in range(len(parts)))
        stack = [self._scopes.get(path, {"path": path}) for path in paths]
        return self.read(node) | {"target": name, "nn_module_stack": stack}

    def read_dropped(self) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
        """Returns the nodes that decomposition left out: the dead ones, and the live no-ops."""
        kept = set(map(self._find_ancestor, self._decomposed.graph.nodes))
        live = {self._output, *kept}
        aliases = self._exported.aliases
        for node in reversed(self._exported.nodes):
            if node in live:
                live.update([aliases[node]] if node in aliases else node.all_input_nodes)
        removed: list[dict[str, Any]] = []
        elided: list[dict[str, Any]] = []
        for node in self._exported.nodes:
            if node.op == "call_function" and node not in kept and node not in aliases:
                meta = self.read(node) | {"graph": "exported"}
                (elided if node in live else removed).append(meta)
        return removed, elided

    def _read_modules(self, node: Node) -> list[dict[str, str]]:
        """In a model with shared modules, export's paths start anew inside a plain list's item."""
        stack = _module_stack(node)
        for position, scope in enumerate(stack):
            wholes = (f"{outer['path']}.{scope['path']}" for outer in reversed(stack[:position]))
            if scope["path"] not in self._paths:
                scope["path"] = next(filter(self._paths.__contains__, wholes), scope["path"])
        return stack

    def _find_ancestor(self, node: Node) -> Node | None:
        """Returns the node of the exported graph that became the call ``node``."""
        if node.op != "call_function":
            return None
        if self._by_identity.get((id(node.graph), node.name)) is node:
            return node
        sources = list(node.meta.get("from_node") or ())
        for source in sources:
            if ancestor := self._by_identity.get((source.graph_id, source.name)):
                return ancestor
            sources.extend(source.from_node)
        return None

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


def _stack(node: Node) -> str | None:
    stack = (node.meta.get("custom") or {}).get(STACK_KEY) or node.meta.get("stack_trace")
    return stack and _GENERATED_FRAME.sub("", stack).strip()


def _find_view(replay: Node, user: Node) -> Node:
    """Returns the view that ``replay`` takes again for ``user``, after a write to its base.

    Torch gives such a node the view's stack, if there is one, and all else of the user.
    """
    earlier, seen = list(user.all_input_nodes), set(user.all_input_nodes)
    for node in earlier:
        if node.op == "call_function" and _stack(node) == _stack(replay):
            return node
        earlier += [source for source in node.all_input_nodes if source not in seen]
        seen.update(node.all_input_nodes)
    calls = (node for node in user.all_input_nodes if node.op == "call_function")
    return next((node for node in calls if not _stack(node)), replay)


def _module_stack(node: Node) -> list[dict[str, str]]:
    return [
        {"key": key, "path": path, "class": kind if isinstance(kind, str) else _class_name(kind)}
        for key, (path, kind) in (node.meta.get("nn_module_stack") or {}).items()
    ]


def _class_name(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"
