"""Live Python objects: what they are to compiled code, and the arrays that it returns."""

from __future__ import annotations

import builtins
import math
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from types import CellType, FunctionType
from typing import Any

import numpy as np

from etymon import _tensors
from etymon._snippets import types
from etymon._snippets.types import DTYPES, Array, Element, Opaque, Static, Type

# What the extension takes for a name that is not bound.
MISSING: Any = NotImplemented
KNOWN_MODULES = {"math": math, "numpy": np, "builtins": builtins}

_SCALARS = {
    **{"u": types.UNBOUND, "n": types.NONE, "b": types.BOOL},
    **{"i": types.INT, "f": types.FLOAT, "c": types.COMPLEX},
}
_NO_MEMORY = "x", "has no memory of its own: it is fake, wrapped by torch.func, or freed"
# A token has the kind and the size of a dtype.
DTYPES_BY_CODE = {bytes([ord(dtype.family), dtype.size]): dtype for dtype in DTYPES.values()}


def look_up(name: str, *mappings: Mapping[str, Any] | CellType) -> Any:
    for mapping in (*mappings, vars(builtins)):
        try:
            return mapping.cell_contents if isinstance(mapping, CellType) else mapping[name]
        except KeyError:
            continue
        except ValueError:
            break
    return MISSING


def adapt(value: Any) -> tuple[Any, ...]:
    """Tells the extension what an object of a type that it does not know stands for.

    That is another object ("="), the memory of a NumPy array (a kind of array), a tensor's token
    and words ("T"), itself ("s") or nothing ("x", with the reason if it is a tensor).
    """
    if _tensors.is_torch(value):
        return _adapt_tensor(value)
    if isinstance(value, np.ndarray):
        # These two give operators another meaning.
        if isinstance(value, np.matrix | np.ma.MaskedArray):
            return "x", None
        return types.NUMPY, value.view(np.ndarray)
    if isinstance(value, np.dtype) or identify(value):
        return "s", None
    if isinstance(value, list | tuple) and value and isinstance(value[0], np.generic):
        is_uniform = len(set(map(type, value))) == 1
        return (types.SCALARS, np.array(value)) if is_uniform else ("x", None)
    if isinstance(value, np.generic):
        return "x", None
    number: Any
    for number in (int, float, complex):
        if isinstance(value, number):
            return "=", number(value)
    with suppress(TypeError, ValueError, BufferError, RuntimeError):
        # While this view lives, the owner cannot move its memory.
        array = np.asarray(memoryview(value))
        if array.ndim:
            return types.MEMORYVIEW if isinstance(value, memoryview) else types.BUFFER, array
    return "x", None


def _adapt_tensor(tensor: Any) -> tuple[Any, ...]:
    torch = sys.modules["torch"]
    if not tensor.is_cpu:
        return "x", f"is on the device {tensor.device}"
    if tensor.layout is not torch.strided or tensor.is_nested:
        return "x", "is nested" if tensor.is_nested else f"has the layout {tensor.layout}"
    if not (code := _get_code(tensor.dtype)):
        return "x", f"has the dtype {tensor.dtype}"
    if tensor.is_conj() or tensor.is_neg():
        return "x", "is conjugated or negated lazily; call resolve_conj() and resolve_neg()"
    if type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        return _NO_MEMORY
    try:
        address, storage = tensor.data_ptr(), tensor.untyped_storage()
        start = storage.data_ptr()
    except RuntimeError:
        return _NO_MEMORY
    shape, strides, end = tensor.shape, [], address + code[1]
    for axis, stride in enumerate(tensor.stride()):
        strides.append(stride * code[1])
        end += (shape[axis] - 1) * strides[axis]
    if not (start and end <= start + storage.nbytes()) and 0 not in shape:
        return _NO_MEMORY
    # Autograd cannot follow a snippet's write.
    is_writable = not (tensor.requires_grad and torch.is_grad_enabled())
    token = b"T%b%c%c%b" % (code, len(strides), is_writable, _get_code(torch.get_default_dtype()))
    return types.TORCH, token, (address, *shape, *strides)


@cache
def _get_code(dtype: object) -> bytes:
    found = DTYPES.get(str(dtype).removeprefix("torch."))
    return bytes([ord(found.family), found.size]) if found else b""


def identify(value: Any) -> Static | None:
    """Names a member of ``math``, NumPy or the builtins, or one of those modules."""
    if isinstance(value, np.dtype):
        return Static("string", value.name) if value.isnative else None
    name = getattr(value, "__name__", None) if callable(value) else None
    for prefix, module in KNOWN_MODULES.items():
        if value is module:
            return Static("module", prefix)
        if isinstance(name, str) and vars(module).get(name) is value:
            return Static("known", f"{prefix}.{name}")
    return None


def get_type(value: Any, token: bytes) -> Type:
    """The type for the extension's ``token`` of ``value``."""
    kind = chr(token[0])
    if kind in _SCALARS:
        return _SCALARS[kind]
    if kind != "s" and (dtype := DTYPES_BY_CODE.get(token[1:3])):
        if kind == "N":
            return Element(types.NUMPY, dtype)
        is_swapped = kind != types.TORCH and bool(token[5])
        return Array(kind, dtype, token[3], bool(token[4]), is_swapped=is_swapped)
    if kind == "O":
        return Opaque("OverflowError", "holds an int that does not fit 64 bits")
    return identify(value) or Opaque("TypeError", _explain(value))


def _explain(value: Any) -> str:
    name = type(value).__name__
    if isinstance(value, FunctionType):
        return "is a Python function; decorate it with @etymon.jit, or define it in the snippet"
    if isinstance(value, list | tuple):
        return f"is a {name} whose items are not all numbers of one type"
    if _tensors.is_torch(value):
        return f"is no plain CPU tensor of numbers: this {name} {_adapt_tensor(value)[1]}"
    if type(value) is np.ndarray:
        return f"is an array of the dtype {value.dtype}, which compiled code does not have"
    return f"is of type {name}, which compiled code does not have"


class _Memory:
    """Shows NumPy some memory, and keeps its owner alive."""

    def __init__(self, owner: object, interface: dict[str, Any]) -> None:
        self.owner, self.__array_interface__ = owner, interface


def make_array(type: Array, owner: Any, fields: list[int]) -> Any:
    """Wraps a result without copying it. ``fields`` are its address, sizes and strides."""
    dtype, shape = type.dtype, tuple(fields[1 : 1 + type.rank])
    strides = tuple(fields[1 + type.rank :])
    if _tensors.is_torch(owner) and min(strides, default=0) >= 0 and 0 not in shape:
        # A view of torch's own shares the version counter, and follows the storage if that moves.
        offset = owner.storage_offset() + (fields[0] - owner.data_ptr()) // dtype.size
        return owner.detach().as_strided(shape, [step // dtype.size for step in strides], offset)
    code = np.dtype("int16" if dtype.family == "V" else dtype.name)
    code = code.newbyteorder() if type.is_swapped else code
    array = np.empty(shape, code) if 0 in shape else None
    if array is None:
        data = (fields[0], not type.is_writable and type.kind != types.TORCH)
        interface = {"version": 3, "shape": shape, "strides": strides, "data": data}
        array = np.asarray(_Memory(owner, interface | {"typestr": code.str}))
    if type.kind == types.BYTES:
        return array.tobytes()
    if type.kind in types.SEQUENCES:
        return tuple(array.tolist()) if isinstance(owner, tuple) else array.tolist()
    if type.kind != types.TORCH:
        return array
    torch = sys.modules["torch"]
    tensor = torch.from_numpy(array.copy() if min(array.strides, default=0) < 0 else array)
    return tensor.view(torch.bfloat16) if dtype.family == "V" else tensor
