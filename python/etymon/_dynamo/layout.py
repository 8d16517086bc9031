"""Where a tensor's elements lie. Programs give row-major results; PyTorch's may differ."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import torch
from torch.multiprocessing.reductions import StorageWeakRef

from etymon import _tensors


class Layout(NamedTuple):
    """All of a tensor but its values. ``capacity`` is its storage's size, in elements."""

    dtype: torch.dtype
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int
    capacity: int

    @classmethod
    def of(cls, tensor: torch.Tensor) -> Layout:
        capacity = tensor.untyped_storage().nbytes() // tensor.element_size()
        offset = int(tensor.storage_offset())
        return cls(tensor.dtype, tuple(tensor.shape), tensor.stride(), offset, capacity)

    def allocate(self) -> torch.Tensor:
        storage = torch.empty(self.capacity, dtype=self.dtype, device="cpu")
        return storage.as_strided(self.shape, self.strides, self.offset).detach()

    def impose(self, dense: torch.Tensor) -> torch.Tensor:
        """Returns the values of the row-major ``dense`` in this layout."""
        steps = zip(self.shape, self.strides, dense.stride(), strict=True)
        moved = [wanted for size, wanted, actual in steps if size > 1 and wanted != actual]
        if 0 in moved:
            return dense  # Elements that share memory cannot be written.
        if moved or self.offset:
            return self.allocate().copy_(dense)
        if dense.stride() != self.strides:
            dense.as_strided_(self.shape, self.strides)
        return dense


def fills_storage(tensor: torch.Tensor) -> bool:
    """Whether each element of the storage is exactly one of the tensor's."""
    count = 1
    for step, size in sorted(_get_dimensions(tensor)):
        if size != 1 and step != count:
            return False
        count *= size
    return count * tensor.element_size() == _hint(tensor.untyped_storage().nbytes())


def find_output_orders(inputs: Sequence[Any], outputs: Sequence[Any]) -> dict[int, list[int]]:
    """Gives, by position, the order in memory of the dimensions of each unshared output."""
    tensors = [value for value in (*inputs, *outputs) if _is_strided(value)]
    owners = Counter(StorageWeakRef(tensor.untyped_storage()) for tensor in tensors)
    orders = {}
    for index, value in enumerate(outputs):
        is_alone = _is_strided(value) and owners[StorageWeakRef(value.untyped_storage())] == 1
        if is_alone and fills_storage(value):
            orders[index] = find_order(value)
    return orders


def find_order(tensor: torch.Tensor) -> list[int]:
    """The dimensions as they lie in memory, outermost first."""
    return sorted(range(tensor.dim()), key=_get_dimensions(tensor).__getitem__)[::-1]


def put_in_order(tensor: torch.Tensor, order: list[int]) -> torch.Tensor:
    """Returns ``tensor``, or a copy whose dimensions lie in ``order``, outermost first."""
    if tensor.permute(order).is_contiguous():
        return tensor
    copy = torch.empty_permuted(tensor.shape, order, dtype=tensor.dtype, device=tensor.device)
    return copy.copy_(tensor)


def has_overlap(tensors: Sequence[torch.Tensor], written: Collection[int]) -> bool:
    """Whether the span of memory of a tensor with an index in ``written`` meets another's."""
    spans = sorted(
        (tensor.data_ptr(), _count_bytes(tensor), index in written)
        for index, tensor in enumerate(tensors)
        if tensor.numel()
    )
    end_of_all = end_of_written = 0
    for start, length, is_written in spans:
        if start < (end_of_all if is_written else end_of_written):
            return True
        end_of_all = max(end_of_all, start + length)
        if is_written:
            end_of_written = max(end_of_written, start + length)
    return False


def _count_bytes(tensor: torch.Tensor) -> int:
    return _tensors.measure_span(tensor.shape, tensor.stride()) * tensor.element_size()


def _is_strided(value: object) -> bool:
    return isinstance(value, torch.Tensor) and value.layout == torch.strided and not value.is_nested


def _get_dimensions(tensor: torch.Tensor) -> list[tuple[int, int]]:
    return [(_hint(tensor.stride(dim)), _hint(size)) for dim, size in enumerate(tensor.shape)]


def _hint(size: int | torch.SymInt) -> int:
    """Reads a size without making Dynamo guard on it. One that depends on the data is -1."""
    hint = size.node.hint if isinstance(size, torch.SymInt) else size
    return -1 if hint is None else int(hint)
