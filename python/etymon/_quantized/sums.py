"""Tensors in the form that the extension's running sums take."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import torch

from etymon import _core


def by_channel(value: torch.Tensor, axis: int | None) -> torch.Tensor:
    """Returns ``value`` as dense float32 of the shape [any, channels, any]."""
    dense = value.detach().float().contiguous()
    if axis is None:
        return dense.view(1, 1, -1)
    axis %= value.dim()
    return dense.view(math.prod(value.shape[:axis]), value.shape[axis], -1)


def add_outputs(sums: _core.ErrorSums, references: Sequence[Any], actuals: Sequence[Any]) -> None:
    for reference, actual in zip(references, actuals, strict=True):
        if isinstance(reference, torch.Tensor) and reference.numel():
            sums.add(by_channel(reference, None), by_channel(actual, None))


def measure_sqnr(reference: torch.Tensor, actual: torch.Tensor) -> float:
    sums = _core.ErrorSums(1)
    add_outputs(sums, [reference], [actual])
    return sums.sqnr()
