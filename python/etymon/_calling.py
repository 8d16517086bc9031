"""Calling a program like its model, by the trees of its signature (docs/formats.md)."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeAlias

from etymon import _core, _tensors
from etymon._errors import EtymonError

Tree: TypeAlias = dict[str, Any]


class Caller:
    """Flattens the arguments of a call, runs the program and nests its results."""

    def __init__(self, core: _core.Program, unflatten: Callable[[list[Any]], Any] | None) -> None:
        self._core = core
        self._unflatten = unflatten
        self._inputs, self._outputs, self._arguments, self._result = core.signature()
        self._is_ours = self._result is not None
        if not self._is_ours:
            # Others' files take tensors by position, and give one result or a tuple.
            self._arguments = [{"name": str(i), "tensor": i} for i in range(len(self._inputs))]
            items = [{"tensor": i} for i in range(len(self._outputs))]
            self._result = items[0] if len(items) == 1 else {"kind": "tuple", "items": items}
        if not all(dtype and min(shape, default=0) >= 0 for _, dtype, shape, _ in self._outputs):
            core.compile()  # It says what is wrong with such an output.

    def call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        given: dict[int, tuple[Any, str]] = {}
        for tree, value in self._bind(args, kwargs):
            _match(tree, value, tree["name"], given)
        originals = [given[index] for index in range(len(self._inputs))]
        inputs = [_tensors.make_dense(value, where) for value, where in originals]

        use_torch = any(map(_tensors.is_torch, inputs)) or (
            not inputs and self._is_ours and "torch" in sys.modules
        )
        outputs = [_tensors.allocate(shape, dtype, use_torch) for _, dtype, shape, _ in self._outputs]
        self._core.run(inputs, outputs)

        updates = [
            (spec[3], output)
            for spec, output in zip(self._outputs, outputs, strict=True)
            if spec[3] is not None
        ]
        for index, _ in updates:
            _check_unshared(index, originals)
        for index, output in updates:
            _tensors.write_back(originals[index][0], output, originals[index][1])
        if self._unflatten is not None:
            return self._unflatten(list(_leaves(self._result, outputs)))
        return _nest(self._result, outputs)

    def _bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Iterator[tuple[Tree, Any]]:
        names = [tree["name"] for tree in self._arguments]
        positions = sum(not tree.get("keyword") for tree in self._arguments)
        expected = f"{len(names)} input{'' if len(names) == 1 else 's'}"
        if self._is_ours and names:
            expected += f" ({', '.join(names)})"
        if len(args) + len(kwargs) != len(names):
            raise EtymonError(f"expected {expected}, but got {len(args) + len(kwargs)}")
        if len(args) > positions:
            raise EtymonError(f"input '{names[positions]}' must be passed by keyword")
        if unknown := [name for name in kwargs if name not in names[len(args) :]]:
            raise EtymonError(f"expected {expected}, but got the keyword '{unknown[0]}'")
        values = [*args, *(kwargs[name] for name in names[len(args) :])]
        return zip(self._arguments, values, strict=True)


def _check_unshared(index: int, inputs: list[tuple[Any, str]]) -> None:
    """The graph assumes that writing to one input changes no other."""
    value, where = inputs[index]
    for other_index, (other, other_where) in enumerate(inputs):
        if other_index != index and _tensors.shares_memory(value, other):
            raise EtymonError(f"the model writes to {where}, which overlaps {other_where}")


def _match(tree: Tree, value: Any, path: str, tensors: dict[int, tuple[Any, str]]) -> None:
    """Checks that ``value`` nests like ``tree``, and gathers its tensors."""
    where = f"input '{path}'"
    if "tensor" in tree:
        tensors[tree["tensor"]] = (value, where)
    elif "constant" in tree:
        constant = tree["constant"]
        # Unlike ==, this tells 1 from True and from 1.0, and finds NaN equal to itself.
        if repr(value) != repr(constant):
            raise EtymonError(f"{where} was captured as the constant {constant!r}, not {value!r}")
    else:
        keys = tree.get("keys", range(len(tree["items"])))
        items = _get_items(tree, value, where)
        for key, subtree, item in zip(keys, tree["items"], items, strict=True):
            _match(subtree, item, f"{path}[{key!r}]", tensors)


def _get_items(tree: Tree, value: Any, where: str) -> list[Any]:
    kind, count = tree["kind"], len(tree["items"])
    if kind in ("dict", "object") and isinstance(value, Mapping):
        if set(value) != set(tree["keys"]):
            raise EtymonError(f"{where} must have the keys {list(tree['keys'])}, not {list(value)}")
        return [value[key] for key in tree["keys"]]
    if kind != "dict" and isinstance(value, tuple | list):
        items = list(value)
    elif kind == "object" and "torch" in sys.modules and not _tensors.is_torch(value):
        from torch.utils import _pytree

        items = _pytree.tree_leaves(value, is_leaf=lambda item: item is not value)
    else:
        name = "container" if kind == "object" else kind
        raise EtymonError(f"{where} must be a {name}, not {type(value).__name__}")
    if len(items) != count:
        raise EtymonError(f"{where} must have {count} items, but has {len(items)}")
    return items


def _leaves(tree: Tree, tensors: list[Any]) -> Iterator[Any]:
    if "tensor" in tree or "constant" in tree:
        yield _nest(tree, tensors)
    else:
        for item in tree["items"]:
            yield from _leaves(item, tensors)


def _nest(tree: Tree, tensors: list[Any]) -> Any:
    if "tensor" in tree:
        return tensors[tree["tensor"]]
    if "constant" in tree:
        return tree["constant"]
    items = [_nest(item, tensors) for item in tree["items"]]
    if tree["kind"] in ("dict", "object"):
        return dict(zip(tree["keys"], items, strict=True))
    return tuple(items) if tree["kind"] == "tuple" else items
