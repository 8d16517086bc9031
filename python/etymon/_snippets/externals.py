"""The objects that compiled code refers to. Each has a text, of a kind and a colon and the rest."""

from __future__ import annotations

import ast
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from etymon._snippets import values


def resolve(kind: str, text: str) -> Any:
    """Makes those that do not depend on the snippet."""
    return _KINDS[kind](text)


def _get_known(path: str) -> Any:
    owner, _, name = path.partition(".")
    if owner == "dtype":
        return np.dtype(name)
    module = sys.modules["torch"] if owner == "torch_dtype" else values.KNOWN_MODULES[owner]
    return getattr(module, name) if name else module


def _get_scalar_type(text: str) -> Callable[[Any], Any]:
    source, dtype = text.split()
    if source == "numpy":
        return np.dtype("float32" if dtype == "bfloat16" else dtype).type
    torch = sys.modules["torch"]
    return partial(torch.tensor, dtype=getattr(torch, dtype))


def _get_context_methods(manager: Any) -> tuple[Any, Any]:
    """Looks them up on the class, as ``with`` does."""
    kind, found = type(manager), []
    for name in ("__enter__", "__exit__"):
        owner = next((base for base in kind.__mro__ if name in vars(base)), None)
        if owner is None:
            raise TypeError(
                f"'{kind.__name__}' object does not support the context manager protocol"
            )
        method = vars(owner)[name]
        bind = getattr(type(method), "__get__", None)
        found.append(bind(method, manager, kind) if bind else method)
    return found[0], found[1]


_KINDS: dict[str, Callable[[str], Any]] = {
    "text": sys.intern,
    "literal": ast.literal_eval,
    "float": float.fromhex,
    "names": lambda text: tuple(map(sys.intern, text.split())),
    "known": _get_known,
    "scalar": _get_scalar_type,
    "array": lambda text: partial(values.make_array, text.split()),
    "context": lambda _: _get_context_methods,
}
