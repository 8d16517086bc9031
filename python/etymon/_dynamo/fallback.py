"""Telling the user what runs in eager, once."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from types import CodeType
from typing import Any, cast

import torch
from torch._dynamo.code_context import code_context
from torch._ops import OperatorBase
from torch.fx import Node
from torch.utils import _pytree

from etymon._frontend.meta import find_place, target_name


class Notices:
    """Warns about a graph of ``code``, unless one for the same modules gave the same cause."""

    def __init__(self, code: CodeType | None, nodes: Iterable[Node]) -> None:
        calls = [node for node in nodes if node.op.startswith("call")]
        places = (find_place(node, outermost=True) for node in calls)
        self._file, self._line = next(filter(None, places), ("<graph>", 0))
        self._told: set[str] = set()
        if code is not None:
            # Dynamo keys modules by address. All of torch's own layers share one wrapper's code.
            keys = (key for node in calls for key in node.meta.get("nn_module_stack") or ())
            modules = frozenset(key.partition("@")[0] for key in keys)
            # This lasts as long as Dynamo's cache for the code, through its recompiles.
            context = cast(dict[str, Any], code_context.get_context(code))
            self._told = context.setdefault("etymon.told", {}).setdefault(modules, self._told)

    def tell_graph(self, reason: str) -> None:
        self._warn("this graph runs in eager: ", [reason])

    def tell_ops(self, lines: Iterable[str]) -> None:
        self._warn("these ops run in eager:\n", [f"  {line}" for line in lines])

    def _warn(self, heading: str, lines: list[str]) -> None:
        new = [line for line in dict.fromkeys(lines) if line not in self._told]
        if new:
            message = f"etymon: {heading}" + "\n".join(new)
            warnings.warn_explicit(message, UserWarning, self._file, self._line, module="etymon")
            # A filter may have made it an error, which the next call must raise too.
            self._told.update(new)


def describe_node(node: Node, reason: str) -> str | None:
    """Returns a line for the warning, or None for a node that only handles numbers."""
    values = [each.meta.get("val") for each in (node, *node.all_input_nodes)]
    if not any(isinstance(value, torch.Tensor) for value in _pytree.tree_leaves(values)):
        return None
    name = target_name(node)
    if not isinstance(node.target, OperatorBase) or name.startswith("aten.sym_"):
        return None
    # An op with effects comes wrapped in one of PyTorch's.
    name = next((str(x) for x in node.args if isinstance(x, torch._ops.OpOverload)), name)
    if place := find_place(node):
        return f"{place[0]}:{place[1]}: {name}: {reason}"
    # Dynamo keeps no frames of torch's own layers.
    scopes = list((node.meta.get("nn_module_stack") or {}).values())
    path = scopes[-1][0] if scopes else ""
    return f"{f'module {path}' if path else 'the model'}: {name}: {reason}"
