"""The modules whose calls are under way.

After a graph break inside a layer, Dynamo compiles that layer's ``forward`` on its own, and uses
the graph for each layer of the class. Only the stack at the time of a call tells which it is.
"""

from __future__ import annotations

import inspect
import linecache
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from types import CellType, CodeType, FrameType, FunctionType, MethodType
from typing import Any, NamedTuple, cast

from torch._dynamo.eval_frame import OptimizedModule
from torch.nn import Module

_CALLEE = re.compile(r"\w+((?:\.\w+|\[[^]]+\])+)\(")


class Scope(NamedTuple):
    """An entry of a module stack."""

    path: str
    kind: type | str


def find_callers() -> tuple[Module | None, tuple[Scope, ...]]:
    """Returns the model that this thread is inside, and the stack of calls from it inwards."""
    model = None
    scopes: list[Scope] = []
    modules: list[Module] = []
    for frame in reversed(list(find_frames(Module._call_impl.__code__))):
        module = frame.f_locals.get("self")
        if not isinstance(module, Module) or isinstance(module, OptimizedModule):
            continue
        # A shared module has several paths, and the one from its caller counts.
        inner = _find_step(modules[-1], module, frame) if modules else None
        path = find_path(model, module) if inner is None else _join(scopes[-1].path, inner)
        if path is None:
            model, path, scopes = module, "", []
        scopes.append(Scope(path, type(module)))
        modules.append(module)
    return model, tuple(scopes)


def _find_step(parent: Module, module: Module, call: FrameType) -> str | None:
    """Returns a path from ``parent`` to ``module``: if it can, the one in the call's source."""
    site = call.f_back and call.f_back.f_back
    names = _read_callee(site.f_code, site.f_lasti) if site else ()
    found: Module | None = parent
    for name in names:
        found = None if found is None else found._modules.get(name)
    return ".".join(names) if found is module else find_path(parent, module)


@lru_cache(maxsize=1024)
def _read_callee(code: CodeType, offset: int) -> tuple[str, ...]:
    """Gives ``("heads", "0")`` for an instruction that stands for ``self.heads[0](x)``."""
    line, _, column, _ = next(islice(code.co_positions(), offset // 2, None))
    text = linecache.getline(code.co_filename, line or 0).encode()[column:].decode(errors="replace")
    callee = _CALLEE.match(text)
    return tuple(re.findall(r"[^.\[\]'\"]+", callee[1])) if callee else ()


def _join(path: str, inner: str) -> str:
    return ".".join(filter(None, (path, inner)))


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


def list_paths(module: object, path: str, above: tuple[int, ...] = ()) -> Iterator[tuple[str, Any]]:
    """Gives each module under all of its names. One may hold its parent, or be half built."""
    if isinstance(module, Module) and id(module) not in above:
        yield path, module
        for name, child in vars(module).get("_modules", {}).items():
            inner = path if name == "_orig_mod" else _join(path, name)
            yield from list_paths(child, inner, (*above, id(module)))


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
