"""Torch tensors and NumPy arrays, handled alike and without importing torch."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from etymon import _core
from etymon._errors import EtymonError


def is_torch(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


@cache
def _is_plain_dtype(dtype: object) -> bool:
    return str(dtype).removeprefix("torch.") in _core.DTYPES


def takes_over_dispatch(tensor: Any) -> bool:
    """Such a subclass, as a fake tensor is, has no memory to read."""
    return type(tensor).__torch_dispatch__ is not sys.modules["torch"].Tensor.__torch_dispatch__


def measure_span(shape: Sequence[int], strides: Sequence[int]) -> int:
    """How many places there are from a tensor's first element to its last, both included."""
    steps = zip(shape, strides, strict=True)
    return 0 if 0 in shape else 1 + sum((size - 1) * step for size, step in steps)


def may_repeat(shape: Sequence[int], strides: Sequence[int]) -> bool:
    """Whether two elements may lie in one place. If not, each dimension steps over the last."""
    span = 1
    for step, size in sorted(zip(map(abs, strides), shape, strict=True)):
        if size > 1 and step < span:
            return 0 not in shape
        span += (size - 1) * step
    return False


def check_memory(tensor: Any, where: str, is_contiguous: bool = False) -> bool:
    """Refuses a strided tensor whose elements cannot be read from its storage.

    Returns False for one of autograd's tensors of zeros, which need none.
    """
    try:
        storage = tensor.untyped_storage()
        held = storage.nbytes() if storage.data_ptr() else 0
    except RuntimeError:
        if tensor._is_zerotensor():
            return False
        raise EtymonError(
            f"{where} has no memory of its own: it belongs to vmap, grad, functionalize or "
            "another transform, which a program cannot take part in"
        ) from None
    span = tensor.numel() if is_contiguous else measure_span(tensor.shape, tensor.stride())
    needed = span and (tensor.storage_offset() + span) * tensor.itemsize
    if needed <= held or tensor._is_zerotensor():
        return needed <= held
    raise EtymonError(f"{where} needs {needed} bytes, but its storage holds {held}")


def is_transforming() -> bool:
    """Whether torch is recording or wrapping its ops, and so would miss what a program does."""
    core = sys.modules["torch"]._C
    return bool(
        core._are_functorch_transforms_active()
        or core._is_tracing()
        or (core._len_torch_dispatch_stack() and _has_tracing_mode(core))
    )


def _has_tracing_mode(core: Any) -> bool:
    """Other modes, such as one that counts FLOPs, only look on."""
    keys = core._TorchDispatchModeKey
    return any(map(core._get_dispatch_mode, (keys.FAKE, keys.PROXY, keys.FUNCTIONAL)))


def check_layout(value: Any, strides: Sequence[int], offset: int | None, where: str) -> None:
    """Refuses a value that lies otherwise in memory. An array counts as its tensor would."""
    if is_torch(value):
        actual, start = list(value.stride()), value.storage_offset()
    else:
        steps = zip(value.shape, value.strides, strides, strict=True)
        actual = [step // value.itemsize if size > 1 else same for size, step, same in steps]
        start = 0
    if actual != list(strides):
        found = f"the strides {list(strides)}, but has {actual}"
    elif offset not in (None, start):
        found = f"the storage offset {offset}, but has {start}"
    else:
        return
    raise EtymonError(
        f"{where} must have {found}: the model's result depends on how it lies in memory. "
        "Lay it out like the example, or capture the model with this input"
    )


def make_dense(value: Any, where: str) -> Any:
    """Returns ``value``, or a copy of it, as row-major memory that the extension can read."""
    if is_torch(value):
        torch = sys.modules["torch"]
        is_dense = value.layout == torch.strided and not (value.is_nested or value.is_quantized)
        if not value.is_cpu or not is_dense or takes_over_dispatch(value):
            raise EtymonError(
                f"{where} must be a plain dense tensor on the CPU, but is a "
                f"{type(value).__name__} of {value.dtype}, {value.layout}, on {value.device}"
            )
        if not _is_plain_dtype(value.dtype):
            dtype = str(value.dtype).removeprefix("torch.")
            raise EtymonError(f"{where} has the dtype {dtype}, which no program takes")
        is_contiguous = value.is_contiguous()
        if not check_memory(value, where, is_contiguous):
            return torch.zeros(value.shape, dtype=value.dtype, device="cpu")
        # Each op of torch's takes tens of microseconds when a model has emptied the CPU's caches.
        is_bare = type(value) is torch.Tensor and not value.requires_grad
        if is_bare and is_contiguous and not (value.is_conj() or value.is_neg()):
            return value
        return value.detach().resolve_conj().resolve_neg().contiguous()
    if not isinstance(value, np.ndarray | np.generic):
        raise EtymonError(f"{where} must be a tensor or an array, not {type(value).__name__}")
    if type(value) is not np.ndarray and np.ma.is_masked(value):
        raise EtymonError(f"{where} has masked elements; fill them first")
    if value.dtype.kind not in "biufc" or value.dtype.char in "gG":
        raise EtymonError(f"{where} has the dtype {value.dtype}, which no program takes")
    order = value.dtype.byteorder
    return np.require(value, None if order in "=|" else value.dtype.newbyteorder("="), ["C", "A"])


def view_bits(value: Any, name: str) -> Any:
    """An 8-bit float, of the dtype ``name``, is passed as uint8."""
    if str(getattr(value, "dtype", "")).removeprefix("torch.") != name:
        return value
    return value.view(sys.modules["torch"].uint8 if is_torch(value) else np.uint8)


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
    if value._is_zerotensor():
        return np.broadcast_to(np.int8(0), value.shape)
    value = torch._neg_view(value) if value.is_neg() else value
    return value.detach().view(same_size[value.element_size()]).numpy()


def shares_memory(first: Any, second: Any) -> bool:
    return bool(np.shares_memory(_as_bytes(first), _as_bytes(second)))


def check_writable(value: Any, where: str) -> None:
    array = np.asarray(_as_bytes(value))
    if isinstance(value, np.generic) or not array.flags.writeable:
        raise EtymonError(f"the model writes to {where}, which is read-only")
    if any(size > 1 and not step for size, step in zip(array.shape, array.strides, strict=True)):
        raise EtymonError(f"the model writes to {where}, whose elements share memory")
    if is_torch(value) and value.requires_grad and sys.modules["torch"].is_grad_enabled():
        raise EtymonError(
            f"the model writes to {where}, whose gradients would then be wrong; "
            "call the program under torch.no_grad()"
        )


def write_back(target: Any, value: Any) -> None:
    """Gives ``target`` the new value that the model would have written into it."""
    if is_torch(target):
        with sys.modules["torch"].inference_mode(target.is_inference()):
            target.detach().copy_(value)
    else:
        target[...] = np.asarray(value)
