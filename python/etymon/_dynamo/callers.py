"""The modules whose calls are under way.

After a graph break inside a layer, Dynamo compiles that layer's ``forward`` on its own, and uses
the graph for each layer of the class. Only the stack at the time of a call tells which it is.
"""

from __future__ import annotations

import sys
from types import FrameType
from typing import NamedTuple

import torch
from torch._dynamo.eval_frame import OptimizedModule
from torch.nn import Module

_CALL = Module._call_impl.__code__


class Scope(NamedTuple):
    """An entry of a module stack."""

    path: str
    kind: type | str


def find_callers() -> tuple[Scope, ...]:
    """Returns the modules that this thread is inside, each by its path in the outermost."""
    modules: list[Module] = []
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        # By name, since Dynamo may have replaced the code.
        code = frame.f_code
        if code.co_name == _CALL.co_name and code.co_filename == _CALL.co_filename:
            module = frame.f_locals.get("self")
            if isinstance(module, Module) and not isinstance(module, OptimizedModule):
                modules.append(module)
        frame = frame.f_back

    scopes: list[Scope] = []
    root = None
    for module in reversed(modules):
        path = None if root is None else _find_path(root, module)
        if path is None:
            root, path, scopes = module, "", []
        scopes.append(Scope(path, type(module)))
    return tuple(scopes)


def _find_path(root: torch.nn.Module, module: torch.nn.Module) -> str | None:
    """Searches by breadth, since a graph is seldom called from deep inside a model."""
    queue, seen = [((), root)], {id(root)}
    for path, parent in queue:
        if parent is module:
            return ".".join(name for name in path if name != "_orig_mod")
        for name, child in parent._modules.items():
            if child is not None and id(child) not in seen:
                seen.add(id(child))
                queue.append(((*path, name), child))
    return None
