"""The modules whose calls are under way.

After a graph break inside a layer, Dynamo compiles that layer's ``forward`` on its own, and uses
the graph for each layer of the class. Only the stack at the time of a call tells which it is.
"""

from __future__ import annotations

import inspect
import sys
from collections.abc import Iterator, Mapping, Sequence
from types import CellType, CodeType, FrameType, FunctionType, MethodType
from typing import Any, NamedTuple, cast

from torch._dynamo.eval_frame import OptimizedModule
from torch.nn import Module


class Scope(NamedTuple):
    """An entry of a module stack."""

    path: str
    kind: type | str


def find_callers() -> tuple[Module | None, tuple[Scope, ...]]:
    """Returns the model that this thread is inside, and the stack of calls from it inwards."""
    model = None
    scopes: list[Scope] = []
    for frame in reversed(list(find_frames(Module._call_impl.__code__))):
        module = frame.f_locals.get("self")
        if isinstance(module, Module) and not isinstance(module, OptimizedModule):
            path = find_path(model, module)
            if path is None:
                model, path, scopes = module, "", []
            scopes.append(Scope(path, type(module)))
    return model, tuple(scopes)


def find_frames(code: CodeType) -> Iterator[FrameType]:
    """Gives the frames that run ``code``, or Dynamo's version of it, innermost first."""
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        if frame.f_code.co_name == code.co_name and frame.f_code.co_filename == code.co_filename:
            yield frame
        frame = frame.f_back


def find_path(model: Module | None, module: object) -> str | None:
    """Searches by breadth, since a graph is seldom called from deep inside a model."""
    queue: list[tuple[tuple[str, ...], Module]] = [] if model is None else [((), model)]
    seen = {id(model)}
    for path, parent in queue:
        if parent is module:
            return ".".join(name for name in path if name != "_orig_mod")
        for name, child in parent._modules.items():
            if child is not None and id(child) not in seen:
                seen.add(id(child))
                queue.append(((*path, name), child))
    return None


def find_root(variables: Mapping[str, Any], path: str) -> tuple[str, Module | None]:
    """Follows a dotted path to its first module, such as ``args.0``, and runs no user code."""
    parts = path.split(".")
    value = variables.get(parts[0])
    for count, part in enumerate(parts[1:], 1):
        if isinstance(value, Module):
            return ".".join(parts[:count]), value
        if type(value) in (list, tuple) and part.isdecimal():
            value = next(iter(cast(Sequence[Any], value)[int(part) :]), None)
        elif isinstance(value, dict):
            value = dict.get(value, part)
        elif isinstance(value, MethodType | FunctionType | CellType):
            value = getattr(value, part, None)
        else:
            value = inspect.getattr_static(value, part, None)
    return path, value if isinstance(value, Module) else None
