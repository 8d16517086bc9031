"""Calling a program like its model, by the trees of its signature (docs/formats.md)."""

from __future__ import annotations

import operator
import reprlib
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from etymon import _core, _tensors
from etymon._errors import EtymonError
from etymon._shortcut import Run, Shortcut, make_shortcut

if TYPE_CHECKING:
    from torch.utils._pytree import TreeSpec

Tree: TypeAlias = dict[str, Any]
Arguments: TypeAlias = tuple[tuple[Any, ...], dict[str, Any]]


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
        self._result_leaves = list(_list_leaves([self._result]))
        self._positions = sum(not tree.get("keyword") for tree in self._arguments)
        self._laid_out = [leaf for leaf in _list_leaves(self._arguments) if "strides" in leaf]
        self._written = {
            at: spec[3] for at, spec in enumerate(self._outputs) if spec[3] is not None
        }
        self._formats, self._output_formats = core.formats()
        self._varies = core.varies()
        self._is_plain = all(
            tree.get("tensor") == at for at, tree in enumerate(self._arguments)
        ) and not (self._varies or self._laid_out or self._written or self._output_formats)
        self._shortcut: Shortcut | None = None
        if not all(dtype for _, dtype, _, _ in self._outputs):
            core.compile()  # It says what is wrong with such an output.

    def call(
        self,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        state: _core.State | None = None,
        rehearse: Run | None = None,
    ) -> Any:
        """If ``rehearse`` is given, it runs the program, and no input is written back."""
        run = rehearse or partial(self._core.run, state=state)
        values = self._bind(args, kwargs)
        if self._shortcut and (results := self._shortcut(values, run)) is not None:
            return self._nest_outputs(results)

        originals, inputs = self._flatten(values)
        if self._varies or self._laid_out or self._written:
            # This checks the shapes, and a wrong one is likelier than a wrong layout.
            special = self._core.specialize(_tensors.lend(inputs))
            if special is not None:
                return Caller(special, self._unflatten).call(args, kwargs, state, rehearse)
        written = self._written if rehearse is None else {}
        # Whatever may be refused is refused before the state changes.
        for leaf in self._laid_out if rehearse is None else ():
            value, where = originals[leaf["tensor"]]
            _tensors.check_layout(value, leaf["strides"], leaf.get("offset"), where)
        for index in written.values():
            _tensors.check_writable(*originals[index])
            _check_unshared(index, originals)

        use_torch = any(map(_tensors.is_torch, inputs)) or (not inputs and self.prefers_torch())
        if use_torch and _tensors.is_transforming():
            raise EtymonError("cannot call a program inside a torch.func transform or a trace")
        outputs = [
            _tensors.allocate(shape, dtype, use_torch) for _, dtype, shape, _ in self._outputs
        ]
        run(_tensors.lend(inputs), _tensors.lend(outputs))
        if self._is_plain and all(map(operator.is_, values, inputs)):
            self._shortcut = make_shortcut(inputs, outputs)
        for message in _core.take_cache_warnings():
            warnings.warn(message, RuntimeWarning, stacklevel=3)

        for output, index in written.items():
            _tensors.write_back(originals[index][0], outputs[output])
        for index, name in self._output_formats.items() if use_torch else ():
            outputs[index] = outputs[index].view(getattr(sys.modules["torch"], name))
        return self._nest_outputs(outputs)

    def _nest_outputs(self, outputs: list[Any]) -> Any:
        if self._unflatten is None or "tensor" in self._result:
            return _nest(self._result, outputs)
        return self._unflatten([_nest(leaf, outputs) for leaf in self._result_leaves])

    def specialize(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> _core.Program | None:
        """Checks a call, and returns the program for its shapes, if they vary."""
        _, inputs = self._flatten(self._bind(args, kwargs))
        return self._core.specialize(_tensors.lend(inputs))

    def prefers_torch(self) -> bool:
        """Whether to answer with tensors where no input tells."""
        return self._is_ours and "torch" in sys.modules

    def _flatten(self, values: Sequence[Any]) -> tuple[list[tuple[Any, str]], list[Any]]:
        """Returns each input with its name for messages, and each as dense memory."""
        given: dict[int, tuple[Any, str]] = {}
        for tree, value in zip(self._arguments, values, strict=True):
            _match(tree, value, tree["name"], given)
        originals = [given[index] for index in range(len(self._inputs))]
        for index, name in self._formats.items():
            originals[index] = (_tensors.view_bits(originals[index][0], name), originals[index][1])
        return originals, [_tensors.make_dense(value, where) for value, where in originals]

    def nest_inputs(self, tensors: list[Any]) -> Arguments:
        """Returns the arguments of the call that has these input tensors."""
        trees = self._arguments
        return (
            tuple(_nest(tree, tensors) for tree in trees if not tree.get("keyword")),
            {tree["name"]: _nest(tree, tensors) for tree in trees if tree.get("keyword")},
        )

    def _bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Sequence[Any]:
        """Returns the value of each argument."""
        positions = self._positions
        if len(args) == positions == len(self._arguments) and not kwargs:
            return args
        names = [tree["name"] for tree in self._arguments]
        expected = _count(len(names), "input")
        if self._is_ours and names:
            expected += f" ({', '.join(names)})"
        if len(args) + len(kwargs) != len(names):
            raise EtymonError(f"expected {expected}, but got {len(args) + len(kwargs)}")
        if len(args) > positions:
            raise EtymonError(f"input '{names[positions]}' must be passed by keyword")
        if unknown := [name for name in kwargs if name not in names[len(args) :]]:
            raise EtymonError(f"expected {expected}, but got the keyword '{unknown[0]}'")
        return [*args, *(kwargs[name] for name in names[len(args) :])]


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
        if repr(value.item() if isinstance(value, np.generic) else value) != repr(constant):
            shown = reprlib.repr(value)
            raise EtymonError(f"{where} was captured as the constant {constant!r}, not {shown}")
    else:
        keys = tree.get("keys", range(len(tree["items"])))
        items = _get_items(tree, value, where)
        for key, subtree, item in zip(keys, tree["items"], items, strict=True):
            _match(subtree, item, f"{path}[{key!r}]", tensors)


def _get_items(tree: Tree, value: Any, where: str) -> list[Any]:
    kind, count = tree["kind"], len(tree["items"])
    fields = _get_fields(value) if kind == "object" else value
    if kind in ("dict", "object") and isinstance(fields, Mapping):
        keys = list(tree["keys"])
        if set(fields) != set(keys):
            raise EtymonError(f"{where} must have the keys {keys}, not {list(fields)}")
        return [fields[key] for key in keys]
    if kind == "dict" or not isinstance(value, tuple | list):
        name = "container" if kind == "object" else kind
        raise EtymonError(f"{where} must be a {name}, not {type(value).__name__}")
    if len(value) != count:
        raise EtymonError(f"{where} must have {_count(count, 'item')}, but has {len(value)}")
    return list(value)


def _get_fields(value: Any) -> Mapping[Any, Any] | None:
    """Returns the items of a custom container, under the names that capture gives them."""
    if isinstance(value, Mapping):
        return value
    if isinstance(value, tuple | list):
        return dict(zip(value._fields, value, strict=True)) if hasattr(value, "_fields") else None
    if "torch" not in sys.modules:
        return None
    from torch.utils import _pytree

    items, spec = _pytree.tree_flatten(value, is_leaf=lambda item: item is not value)
    return None if spec.is_leaf() else dict(zip(field_names(spec, len(items)), items, strict=True))


def field_names(spec: TreeSpec, count: int) -> list[Any]:
    """Finds the names of a custom container's items, or numbers them."""
    context = spec.context
    candidates = [
        getattr(context, "_fields", None),  # a named tuple
        getattr(spec.type, "__match_args__", None) if context is None else None,  # torch's tuples
        context,  # a transformers output
        context[0] if isinstance(context, list) and context else None,  # a dataclass
    ]
    for names in candidates:
        if not isinstance(names, list | tuple) or len(names) != count:
            continue
        if all(isinstance(name, str) for name in names) and len(set(names)) == count:
            return list(names)
    return list(range(count))


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _list_leaves(trees: Iterable[Tree]) -> Iterator[Tree]:
    for tree in trees:
        if "tensor" in tree or "constant" in tree:
            yield tree
        else:
            yield from _list_leaves(tree["items"])


def _nest(tree: Tree, tensors: list[Any]) -> Any:
    if "tensor" in tree:
        return tensors[tree["tensor"]]
    if "constant" in tree:
        return tree["constant"]
    items = [_nest(item, tensors) for item in tree["items"]]
    if tree["kind"] in ("dict", "object"):
        return dict(zip(tree["keys"], items, strict=True))
    return tuple(items) if tree["kind"] == "tuple" else items
