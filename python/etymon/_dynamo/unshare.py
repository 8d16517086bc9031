"""The name under which each call reaches a module that has several.

Dynamo keeps one name for an object: that of its last lookup. So after ``self.b = self.a`` it files
both calls of ``self.b(self.a(x))`` under ``a``. Its tracing runs none of the user's code, so the
frame is traced once more, on a model in which each name has a module of its own.
"""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Iterable, Mapping
from types import CellType, MethodType
from typing import Any, NoReturn

from torch import SymBool, SymFloat, SymInt
from torch._dynamo.convert_frame import compile_frame
from torch._dynamo.eval_frame import OptimizedModule
from torch.fx import GraphModule, Node
from torch.nn import Module


def find_true_stacks(module: GraphModule, frame: Any) -> dict[Node, Any]:
    """Gives the module stack of each call. ``frame`` is Dynamo's tracer."""
    calls = _list_calls(module)
    used = {
        name: frame.f_globals[name] for name in frame.f_code.co_names if name in frame.f_globals
    }
    copier = _Copier()
    variables, used = (
        {k: copier.copy(v) for k, v in each.items()} for each in (frame.f_locals, used)
    )
    # Dynamo's keys are addresses.
    keys = {key.partition("@")[0] for x in calls for key in x.meta.get("nn_module_stack") or ()}
    named = calls
    if any(count > 1 and str(address) in keys for address, count in copier.names.items()):
        others = _trace(frame, variables, frame.f_globals | used)
        # A model may compare its modules, and so take another way.
        if list(map(_identify, others)) == list(map(_identify, calls)):
            named = others
    return {a: b.meta.get("nn_module_stack") for a, b in zip(calls, named, strict=True)}


class _Copier:
    """Copies modules, but not their weights. ``names`` counts how often each is met."""

    def __init__(self) -> None:
        self.names: Counter[int] = Counter()
        self._inside: set[int] = set()

    def copy(self, value: Any, depth: int = 0) -> Any:
        """Looks only a little way into containers, which may hold a whole data set."""
        if type(value) in (list, tuple, dict) and depth < 3 and len(value) <= 256:
            if type(value) is dict:
                return {key: self.copy(item, depth + 1) for key, item in value.items()}
            return type(value)(self.copy(item, depth + 1) for item in value)
        if isinstance(value, MethodType) and isinstance(value.__self__, Module):
            return MethodType(value.__func__, self.copy(value.__self__))
        return self._copy_module(value) if isinstance(value, Module) else value

    def _copy_module(self, module: Module) -> Module:
        self.names[id(module)] += 1
        children = vars(module).get("_modules")
        is_special = isinstance(module, OptimizedModule) or hasattr(type(module), "__del__")
        if is_special or not isinstance(children, dict) or id(module) in self._inside:
            return module
        self._inside.add(id(module))
        twin = object.__new__(type(module))
        vars(twin).update(vars(module), _modules={k: self.copy(v) for k, v in children.items()})
        self._inside.remove(id(module))
        return twin


def _trace(frame: Any, variables: dict[str, Any], scope: Mapping[str, Any]) -> list[Node]:
    calls: list[Node] = []

    def stop(module: GraphModule, _: object) -> NoReturn:
        calls[:] = _list_calls(module)
        raise RuntimeError("only the graph is wanted")

    code = frame.f_code
    cells: Any = tuple(
        CellType(variables[name]) if name in variables else CellType() for name in code.co_freevars
    )
    with contextlib.suppress(Exception):
        compile_frame(code, dict(scope), variables, frame.f_builtins, cells, stop, False, set())
    return calls


def _list_calls(module: GraphModule) -> list[Node]:
    """Leaves out the work on numbers, of which a later trace may have more or less."""
    nodes: Iterable[Node] = module.graph.nodes
    return [x for x in nodes if x.op.startswith("call") and not _is_number(x)]


def _is_number(node: Node) -> bool:
    return isinstance(node.meta.get("example_value"), SymInt | SymFloat | SymBool)


def _identify(node: Node) -> object:
    return getattr(node.target, "__name__", node.target), node.meta.get("stack_trace")
