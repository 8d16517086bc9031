"""The trees of ``etymon.signature``: how tensors and constants nest (docs/formats.md)."""

from __future__ import annotations

from collections import OrderedDict, defaultdict
from collections.abc import Iterator
from itertools import takewhile

from torch.export import ExportedProgram
from torch.utils._pytree import TreeSpec

from etymon._calling import Tree, field_names
from etymon._errors import EtymonError


def constant(value: object) -> Tree:
    is_small = not isinstance(value, int) or -(2**63) <= value < 2**63
    if not (value is None or isinstance(value, int | float | str)) or not is_small:
        raise EtymonError(f"cannot keep {value!r} among a program's inputs or outputs")
    return {"constant": value}


def describe_arguments(
    program: ExportedProgram, positional: list[str], leaves: Iterator[Tree]
) -> list[Tree]:
    args, kwargs = _children(program.call_spec.in_spec)
    signature = program.module_call_graph[0].signature
    names = (signature and signature.forward_arg_names) or []
    arguments = [
        {"name": names[index] if index < len(names) else str(index), **describe(spec, leaves)}
        for index, spec in enumerate(_children(args))
    ]
    keywords = {
        name: {"name": name, **describe(spec, leaves)}
        for name, spec in zip(kwargs.context, _children(kwargs), strict=True)
    }
    # An example given by keyword can be passed by position, if no parameter before it is missing.
    for name in takewhile(keywords.__contains__, positional[len(arguments) :]):
        arguments.append(keywords.pop(name))
    return arguments + [tree | {"keyword": True} for tree in keywords.values()]


def describe(spec: TreeSpec, leaves: Iterator[Tree]) -> Tree:
    if spec.is_leaf():
        return next(leaves)
    items = [describe(child, leaves) for child in _children(spec)]
    if spec.type in (tuple, list):
        return {"kind": spec.type.__name__, "items": items}
    if spec.type in (dict, OrderedDict, defaultdict):
        keys = spec.context[1] if spec.type is defaultdict else spec.context
        return {"kind": "dict", "keys": [constant(key)["constant"] for key in keys], "items": items}
    return {"kind": "object", "keys": field_names(spec, len(items)), "items": items}


def _children(spec: TreeSpec) -> list[TreeSpec]:
    return spec.children() if hasattr(spec, "children") else spec.children_specs
