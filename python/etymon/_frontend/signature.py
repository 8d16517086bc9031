"""The trees of ``etymon.signature``: how tensors and constants nest (docs/formats.md)."""

from __future__ import annotations

from collections import OrderedDict, defaultdict
from collections.abc import Iterator
from typing import Any

from torch.export import ExportedProgram
from torch.utils._pytree import TreeSpec

from etymon._calling import Tree
from etymon._errors import EtymonError


def constant(value: object) -> Tree:
    is_small = not isinstance(value, int) or -(2**63) <= value < 2**63
    if not (value is None or isinstance(value, int | float | str)) or not is_small:
        raise EtymonError(f"cannot keep {value!r} among a program's inputs or outputs")
    return {"constant": value}


def describe_arguments(program: ExportedProgram, leaves: Iterator[Tree]) -> list[Tree]:
    positional, keywords = _children(program.call_spec.in_spec)
    signature = program.module_call_graph[0].signature
    names = (signature and signature.forward_arg_names) or []
    arguments = [
        {"name": names[index] if index < len(names) else str(index), **describe(spec, leaves)}
        for index, spec in enumerate(_children(positional))
    ]
    for name, spec in zip(keywords.context, _children(keywords), strict=True):
        arguments.append({"name": name, "keyword": True, **describe(spec, leaves)})
    return arguments


def describe(spec: TreeSpec, leaves: Iterator[Tree]) -> Tree:
    if spec.is_leaf():
        return next(leaves)
    items = [describe(child, leaves) for child in _children(spec)]
    if spec.type in (tuple, list):
        return {"kind": spec.type.__name__, "items": items}
    if spec.type in (dict, OrderedDict, defaultdict):
        keys = spec.context[1] if spec.type is defaultdict else spec.context
        return {"kind": "dict", "keys": [constant(key)["constant"] for key in keys], "items": items}
    return {"kind": "object", "keys": _field_names(spec, len(items)), "items": items}


def _field_names(spec: TreeSpec, count: int) -> list[Any]:
    """Finds the names of a custom container's items, or numbers them."""
    context = spec.context
    candidates = [
        getattr(context, "_fields", None),  # a named tuple
        getattr(spec.type, "__match_args__", None) if context is None else None,  # torch's tuples
        context,  # a transformers output
        context[0] if isinstance(context, list) and context else None,  # a dataclass
    ]
    for names in candidates:
        is_sequence = isinstance(names, list | tuple) and len(names) == count
        if is_sequence and all(isinstance(name, str) for name in names):
            return list(names)
    return list(range(count))


def _children(spec: TreeSpec) -> list[TreeSpec]:
    return spec.children() if hasattr(spec, "children") else spec.children_specs
