"""Torch tensors and NumPy arrays, handled alike and without importing torch."""

from __future__ import annotations

import re
import sys
from functools import cache
from typing import Any

import numpy as np

from etymon._errors import EtymonError

_PLAIN_DTYPE = re.compile(r"bool|(u?int|b?float|complex)(8|16|32|64|128)")


def is_torch(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


@cache
def _is_plain_dtype(dtype: object) -> bool:
    return bool(_PLAIN_DTYPE.fullmatch(str(dtype).removeprefix("torch.")))


def make_dense(value: Any, where: str) -> Any:
    """Returns ``value``, or a copy of it, as row-major memory that the extension can read."""
    if is_torch(value):
        torch = sys.modules["torch"]
        # A subclass that takes over dispatch, such as a fake tensor, has no memory to read.
        has_memory = type(value).__torch_dispatch__ is torch.Tensor.__torch_dispatch__
        is_plain = has_memory and value.layout == torch.strided and not value.is_nested
        if not value.is_cpu or not is_plain or value.is_quantized:
            raise EtymonError(
                f"{where} must be a plain dense tensor on the CPU, but is a "
                f"{type(value).__name__} of {value.dtype}, {value.layout}, on {value.device}"
            )
        if not _is_plain_dtype(value.dtype):
            dtype = str(value.dtype).removeprefix("torch.")
            raise EtymonError(f"{where} has the dtype {dtype}, which no program takes")
        # Each op of torch's takes tens of microseconds when a model has emptied the CPU's caches.
        is_bare = type(value) is torch.Tensor and not value.requires_grad
        if is_bare and value.is_contiguous() and not (value.is_conj() or value.is_neg()):
            return value
        return value.detach().resolve_conj().resolve_neg().contiguous()
    if not isinstance(value, np.ndarray | np.generic):
        raise EtymonError(f"{where} must be a tensor or an array, not {type(value).__name__}")
    if type(value) is not np.ndarray and np.ma.is_masked(value):
        raise EtymonError(f"{where} has masked elements; fill them first")
    if value.dtype.kind not in "biufc" or value.dtype.char in "gG":
        raise EtymonError(f"{where} has the dtype {value.dtype}, which no program takes")
    return np.require(value, value.dtype.newbyteorder("="), ["C", "A"])


def lend(values: list[Any]) -> list[Any]:
    """Readies dense values for one call of the extension, faster than torch's ``__dlpack__``."""
    torch = sys.modules.get("torch")
    if torch is None:
        return values
    return [torch.to_dlpack(each) if type(each) is torch.Tensor else each for each in values]


def allocate(shape: tuple[int, ...], dtype: str, use_torch: bool) -> Any:
    if dtype == "bfloat16" and not use_torch:
        raise EtymonError("the program gives bfloat16, which NumPy lacks; pass torch tensors")
    try:
        if not use_torch:
            return np.empty(shape, dtype)
        torch = sys.modules["torch"]
        return torch.empty(shape, dtype=getattr(torch, dtype), device="cpu")
    except (MemoryError, RuntimeError, ValueError) as error:
        raise EtymonError(f"cannot allocate a {dtype} result of shape {list(shape)}") from error


def _as_bytes(value: Any) -> Any:
    """Views the memory that ``value`` may touch as an array."""
    if not is_torch(value):
        return value
    torch = sys.modules["torch"]
    same_size = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}
    return value.detach().view(same_size[value.element_size()]).numpy()


def shares_memory(first: Any, second: Any) -> bool:
    return bool(np.shares_memory(_as_bytes(first), _as_bytes(second)))


def check_writable(value: Any, where: str) -> None:
    array = np.asarray(_as_bytes(value))
    if isinstance(value, np.generic) or not array.flags.writeable:
        raise EtymonError(f"the model writes to {where}, which is read-only")
    if any(size > 1 and not step for size, step in zip(array.shape, array.strides, strict=True)):
        raise EtymonError(f"the model writes to {where}, whose elements share memory")


def write_back(target: Any, value: Any) -> None:
    """Gives ``target`` the new value that the model would have written into it."""
    if is_torch(target):
        with sys.modules["torch"].inference_mode(target.is_inference()):
            target.detach().copy_(value)
    else:
        target[...] = np.asarray(value)
