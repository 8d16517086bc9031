"""The samples of a comparison: reading them one at a time, checking them, and keeping a few."""

from __future__ import annotations

import itertools
import random
from collections.abc import Iterable, Iterator, Sequence, Sized
from typing import Any

import numpy as np
import torch
from torch.fx import Node
from torch.utils import _pytree

from etymon._errors import EtymonError

_MOST_KEPT = 32
_MOST_KEPT_BYTES = 256 << 20


def read_samples(samples: Any, inputs: Sequence[Node] | None) -> tuple[Iterator[Any], int | None]:
    """Returns the tuples of arguments, and their number if that is known beforehand."""
    if isinstance(samples, np.ndarray | torch.Tensor):
        return split_arrays([samples], inputs)
    if isinstance(samples, Columns):
        return split_arrays(samples, inputs)
    if not isinstance(samples, Iterable) or isinstance(samples, str | bytes | dict):
        kind = type(samples).__name__
        raise EtymonError(f"samples must be an array or an iterable of argument tuples, not {kind}")
    try:
        count = len(samples) if isinstance(samples, Sized) else None
    except TypeError:  # A DataLoader over a stream has the method, but no length.
        count = None
    return map(_make_arguments, samples), count


class Columns(list[Any]):
    """One array for each input of the model. The first axis of each counts the samples."""


def split_arrays(arrays: Sequence[Any], inputs: Sequence[Node] | None) -> tuple[Iterator[Any], int]:
    if any(array.ndim == 0 for array in arrays):
        raise EtymonError("an array of samples needs a first axis that counts them")
    columns = []
    for index, array in enumerate(arrays):
        wanted = inputs[index].meta.get("val") if inputs and index < len(inputs) else None
        # Rows that lack the axis of the batch are put together into batches.
        if isinstance(wanted, torch.Tensor) and wanted.dim() == array.ndim:
            batch = wanted.shape[0] if isinstance(wanted.shape[0], int) else 1
            if len(array) % batch:
                raise EtymonError(
                    f"the model takes batches of {batch}, and {len(array)} samples do not fill them"
                )
            array = array.reshape(len(array) // batch, batch, *array.shape[1:])
        columns.append(array)
    counts = [len(column) for column in columns]
    if len(set(counts)) > 1:
        raise EtymonError(f"the arrays hold different numbers of samples: {counts}")
    rows = (tuple(column[row, ...] for column in columns) for row in range(counts[0]))
    return map(_make_arguments, rows), counts[0]


def _make_arguments(sample: Any) -> tuple[Any, ...]:
    arguments = tuple(sample) if isinstance(sample, tuple | list) else (sample,)
    converted: tuple[Any, ...] = _pytree.tree_map_only(np.ndarray, _to_tensor, arguments)
    return converted


def _to_tensor(array: Any) -> torch.Tensor:
    try:
        return torch.from_numpy(np.array(array, array.dtype.newbyteorder("="), order="C"))
    except TypeError as error:
        raise EtymonError(f"a sample has the dtype {array.dtype}, which torch lacks") from error


def check_sample(number: int, leaves: Sequence[Any], inputs: Sequence[Node], model: str) -> None:
    if len(leaves) != len(inputs):
        names = ", ".join(node.name for node in inputs)
        raise EtymonError(
            f"sample {number} has {len(leaves)} values, but {model} takes {len(inputs)}: {names}"
        )
    for value, node in zip(leaves, inputs, strict=True):
        wanted = node.meta.get("val")
        place = f"input '{node.name}' of sample {number}"
        if isinstance(wanted, int | float | str) and (type(value), value) != (type(wanted), wanted):
            raise EtymonError(f"{place} is {value!r}, but {model} was exported for {wanted!r}")
        if not isinstance(wanted, torch.Tensor):
            continue
        if not isinstance(value, torch.Tensor):
            raise EtymonError(f"{place} must be a tensor or an array, not {type(value).__name__}")
        if value.dim() != wanted.dim() or any(
            isinstance(size, int) and size != given
            for size, given in zip(wanted.shape, value.shape, strict=True)
        ):
            raise EtymonError(
                f"{place} has the shape {list(value.shape)}, but {model} takes {list(wanted.shape)}"
            )
        if value.dtype != wanted.dtype:
            given, needed = (str(x.dtype).removeprefix("torch.") for x in (value, wanted))
            raise EtymonError(f"{place} has the dtype {given}, but {model} takes {needed}")


class Reservoir:
    """A bounded, even draw from a stream of samples, so that a sorted data set is no trap."""

    def __init__(self) -> None:
        self.samples: list[list[Any]] = []
        self._seen = 0
        self._random = random.Random(0)

    def add(self, inputs: list[Any]) -> None:
        states = (each.values() for each in inputs if isinstance(each, dict))
        tensors = itertools.chain(inputs, *states)
        size = sum(each.nbytes for each in tensors if isinstance(each, torch.Tensor))
        room = max(2, min(_MOST_KEPT, _MOST_KEPT_BYTES // max(size, 1)))
        self._seen += 1
        place = len(self.samples)
        if place >= room and (place := self._random.randrange(self._seen)) >= len(self.samples):
            return
        # A loader may fill the same tensor again for its next sample.
        self.samples[place : place + 1] = [_pytree.tree_map_only(torch.Tensor, torch.clone, inputs)]
