"""Live Python objects: what they are to compiled code, and the arrays that it returns."""

from __future__ import annotations

import builtins
import math
import sys
from collections.abc import Mapping
from types import CellType, FunctionType
from typing import Any

import numpy as np

from etymon import _tensors
from etymon._snippets import types
from etymon._snippets.types import Array, Dtype, Opaque, Static, Type

# What the extension takes for a name that is not bound.
MISSING: Any = NotImplemented
KNOWN_MODULES = {"math": math, "numpy": np, "builtins": builtins}

_SCALARS = {
    **{"u": types.UNBOUND, "n": types.NONE, "b": types.BOOL},
    **{"i": types.INT, "f": types.FLOAT, "c": types.COMPLEX},
}
DTYPES = {
    str(dtype): dtype
    for family, sizes in {"b": [1], "i": [1, 2, 4, 8], "u": [1, 2, 4, 8], "f": [2, 4, 8]}.items()
    for dtype in [*(Dtype(family, size) for size in sizes), Dtype("c", 8), Dtype("c", 16)]
} | {"bfloat16": Dtype("B", 2)}


def look_up(name: str, *mappings: Mapping[str, Any] | CellType) -> Any:
    for mapping in (*mappings, vars(builtins)):
        try:
            return mapping.cell_contents if isinstance(mapping, CellType) else mapping[name]
        except KeyError:
            continue
        except ValueError:
            break
    return MISSING


def adapt(value: Any) -> tuple[int, Any]:
    """Tells the extension what an object of a type that it does not know stands for.

    That is another object ("="), a tensor's fields ("T"), itself ("s") or nothing ("x").
    """
    if _tensors.is_torch(value):
        return _adapt_tensor(value)
    if isinstance(value, np.bool_ | np.number) and value.dtype.name in DTYPES:
        return ord("="), value.item()
    if isinstance(value, np.ndarray):
        # These two give operators another meaning.
        if not isinstance(value, np.matrix | np.ma.MaskedArray):
            return ord("="), value.view(np.ndarray)
    elif isinstance(value, np.dtype) or identify(value):
        return ord("s"), None
    number: Any
    for number in (int, float, complex):
        if isinstance(value, number) and not isinstance(value, np.generic):
            return ord("="), number(value)
    return ord("x"), None


def _adapt_tensor(tensor: Any) -> tuple[int, Any]:
    torch = sys.modules["torch"]
    dtype = DTYPES.get(str(tensor.dtype).removeprefix("torch."))
    has_memory = type(tensor).__torch_dispatch__ is torch.Tensor.__torch_dispatch__
    is_plain = has_memory and tensor.layout == torch.strided and not tensor.is_nested
    if not (dtype and is_plain and tensor.is_cpu) or tensor.is_conj() or tensor.is_neg():
        return ord("x"), None
    # Autograd would not see the change.
    is_writable = not (tensor.requires_grad and torch.is_grad_enabled())
    strides = [stride * dtype.size for stride in tensor.stride()]
    head = (ord(dtype.family), dtype.size, len(strides), int(is_writable), tensor.data_ptr())
    return ord("T"), (*head, *tensor.shape, *strides)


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
    if kind in (types.NUMPY, types.TORCH, types.LIST, types.BYTES):
        return Array(kind, Dtype(chr(token[1]), token[2]), token[3], bool(token[4]))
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
        return f"is no plain CPU tensor of numbers: a {name} of {value.dtype} on {value.device}"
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
    code = f"{'i' if dtype.family == 'B' else dtype.family}{dtype.size}"
    array = np.empty(shape, code) if 0 in shape else None
    if array is None:
        data = (fields[0], not type.is_writable and type.kind != types.TORCH)
        strides = tuple(fields[1 + type.rank :])
        interface = {"version": 3, "shape": shape, "strides": strides, "data": data}
        array = np.asarray(_Memory(owner, interface | {"typestr": np.dtype(code).str}))
    if type.kind == types.BYTES:
        return array.tobytes()
    if type.kind == types.LIST:
        return tuple(array.tolist()) if isinstance(owner, tuple) else array.tolist()
    if type.kind == types.NUMPY:
        return array
    torch = sys.modules["torch"]
    tensor = torch.from_numpy(array.copy() if min(array.strides, default=0) < 0 else array)
    return tensor.view(torch.bfloat16) if dtype.family == "B" else tensor
