"""Repeats a call that passed every check, for tensors that are like its own.

A model empties the CPU's caches, and each line of Python then takes about a microsecond. The full
checks would be a twentieth of a call of a small network.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from etymon import _tensors

Run: TypeAlias = Callable[[list[Any], list[Any]], None]
Shortcut: TypeAlias = Callable[[Sequence[Any], Run], list[Any] | None]
"""Returns the outputs for as many inputs, or None if those need the full checks."""


def make_shortcut(inputs: Sequence[Any], outputs: Sequence[Any]) -> Shortcut | None:
    """The inputs are those of a call that needed no copy of them. No tensor is kept."""
    kinds = set(map(type, inputs))
    if kinds == {np.ndarray}:
        return _for_arrays([each.dtype for each in inputs], outputs)
    if "torch" in sys.modules and kinds == {sys.modules["torch"].Tensor}:
        return _for_tensors(inputs, outputs)
    return None


def _for_arrays(dtypes: list[Any], examples: Sequence[Any]) -> Shortcut:
    makers = [partial(np.empty, each.shape, each.dtype) for each in examples]

    def repeat(inputs: Sequence[Any], run: Run) -> list[Any] | None:
        for value, dtype in zip(inputs, dtypes, strict=True):
            if type(value) is not np.ndarray or value.dtype is not dtype or not value.flags.carray:
                return None
        try:
            outputs = [make() for make in makers]
        except MemoryError:
            return None
        run(list(inputs), outputs)
        return outputs

    return repeat


def _for_tensors(accepted: Sequence[Any], examples: Sequence[Any]) -> Shortcut:
    torch = sys.modules["torch"]
    lend, guards = torch.to_dlpack, torch._C._dynamo.guards
    # Dynamo's guard compares all that torch knows of a tensor, but for its storage.
    guard = guards.TensorGuards(*accepted, dynamic_dims_sizes=None, dynamic_dims_strides=None)
    are_alike, is_transforming = guard.check, _tensors.is_transforming
    makers = [
        partial(guards._empty_strided_cpu, tuple(each.shape), each.stride(), each.dtype)
        for each in examples
    ]

    def repeat(inputs: Sequence[Any], run: Run) -> list[Any] | None:
        if not are_alike(*inputs) or is_transforming():
            return None
        try:
            for value in inputs:
                storage = value.untyped_storage()
                needed = value.storage_offset() * value.itemsize + value.nbytes
                if storage.nbytes() < needed or not storage.data_ptr():
                    return None
            outputs = [make() for make in makers]
        except (MemoryError, RuntimeError):
            return None
        run(list(map(lend, inputs)), list(map(lend, outputs)))
        return outputs

    return repeat
