"""Torch tensors and NumPy arrays, handled alike and without importing torch."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from etymon._errors import EtymonError


def is_torch(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def make_dense(value: Any, where: str) -> Any:
    """Returns ``value``, or a copy of it, as row-major memory that the extension can read."""
    if is_torch(value):
        is_plain = value.layout == sys.modules["torch"].strided and not value.is_nested
        if value.device.type != "cpu" or not is_plain or value.is_quantized:
            raise EtymonError(
                f"{where} must be a plain dense tensor on the CPU, "
                f"but is {value.dtype}, {value.layout}, on {value.device}"
            )
        return value.detach().resolve_conj().resolve_neg().contiguous()
    if not isinstance(value, np.ndarray | np.generic):
        raise EtymonError(f"{where} must be a tensor or an array, not {type(value).__name__}")
    if value.dtype.kind not in "biufc" or value.dtype.char in "gG":
        raise EtymonError(f"{where} has the dtype {value.dtype}, which no program takes")
    return np.require(value, value.dtype.newbyteorder("="), ["C", "A"])


def allocate(shape: tuple[int, ...], dtype: str, use_torch: bool) -> Any:
    if use_torch:
        torch = sys.modules["torch"]
        return torch.empty(shape, dtype=getattr(torch, dtype), device="cpu")
    if dtype == "bfloat16":
        raise EtymonError("the program gives bfloat16, which NumPy lacks; pass torch tensors")
    return np.empty(shape, dtype)


def _as_bytes(value: Any) -> Any:
    """Views the memory that ``value`` may touch as an array."""
    if not is_torch(value):
        return value
    torch = sys.modules["torch"]
    same_size = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}
    return value.detach().view(same_size[value.element_size()]).numpy()


def shares_memory(first: Any, second: Any) -> bool:
    return bool(np.shares_memory(_as_bytes(first), _as_bytes(second)))


def write_back(target: Any, value: Any, where: str) -> None:
    """Gives ``target`` the new value that the model would have written into it."""
    try:
        if is_torch(target):
            target.detach().copy_(value)
        else:
            target[...] = np.asarray(value)
    except (RuntimeError, TypeError, ValueError) as error:
        raise EtymonError(f"the model writes to {where}, which is read-only: {error}") from error
