"""Live Python objects: what they are to compiled code, and the arrays that it returns."""

from __future__ import annotations

import builtins
import math
import sys
from collections.abc import Mapping
from functools import cache
from types import CellType
from typing import Any

import numpy as np

from etymon import _core, _tensors

# The value of a name that is not bound.
MISSING = _core.MISSING
KNOWN_MODULES = {"math": math, "numpy": np, "builtins": builtins}

# The path of each function and class of those modules, by its id. NumPy's have several names.
_KNOWN = {
    id(member): (member, f"{prefix}.{name}")
    for prefix, module in KNOWN_MODULES.items()
    for name, member in vars(module).items()
    if callable(member) and getattr(member, "__name__", None) == name
}
_core.set_known([member for member, _ in _KNOWN.values()])

# A token starts with a letter. That of an array goes on with the kind and the size of its dtype,
# its rank, and whether it is writable and whether its bytes are swapped.
_SCALARS = {"u": "unbound", "n": "none", "b": "bool", "i": "int", "f": "float", "c": "complex"}
_SOURCES = {"A": "numpy", "T": "torch", "L": "numbers", "S": "scalars", "B": "bytes"}
_SOURCES |= {"M": "buffer", "V": "memoryview"}
_CODES = {name: bytes([ord(kind), size]) for name, (_, kind, size) in _core.DTYPES.items()}
DTYPES_BY_CODE = {code: name for name, code in _CODES.items()}
# The token of a tensor whose storage was shrunk. torch would crash on it, so it is no object.
FREED = b"x"
_NO_MEMORY = "o", "has no memory of its own"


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

    That is the memory of a NumPy array (the letter of a source), a tensor's token and words ("T"),
    a tuple ("L"), itself ("s") or just an object ("o", with the reason if it is a tensor).
    """
    if _tensors.is_torch(value):
        return _adapt_tensor(value)
    if isinstance(value, np.ndarray):
        # These two give operators another meaning.
        is_plain = not isinstance(value, np.matrix | np.ma.MaskedArray)
        return ("A", value.view(np.ndarray)) if is_plain else ("o", None)
    if isinstance(value, np.dtype):
        return "s" if identify(value) else "o", None
    if isinstance(value, list | tuple):
        if not (value and isinstance(value[0], np.generic)):
            return "L" if type(value).__getitem__ is tuple.__getitem__ else "o", None
        is_uniform = len(set(map(type, value))) == 1 and value[0].dtype.name in _CODES
        return ("S", np.array(value)) if is_uniform else ("o", None)
    try:
        # While this view lives, the owner cannot move its memory.
        array = np.asarray(memoryview(value))
    except (TypeError, ValueError, BufferError, RuntimeError):
        return "o", None
    if not array.ndim or isinstance(value, bytes) or array.dtype.name not in _CODES:
        return "o", None
    return "V" if isinstance(value, memoryview) else "M", array


def _adapt_tensor(tensor: Any) -> tuple[Any, ...]:
    torch = sys.modules["torch"]
    if not tensor.is_cpu:
        return "o", f"is on the device {tensor.device}"
    if tensor.layout is not torch.strided or tensor.is_nested:
        return "o", "is nested" if tensor.is_nested else f"has the layout {tensor.layout}"
    if not (code := _get_code(tensor.dtype)):
        return "o", f"has the dtype {tensor.dtype}"
    if tensor.is_conj() or tensor.is_neg():
        return "o", "needs resolve_conj() or resolve_neg()"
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
    if 0 not in shape and end - address > storage.nbytes() - tensor.storage_offset() * code[1]:
        return "T", FREED, ()
    if 0 not in shape and not start:
        return _NO_MEMORY
    # Autograd cannot follow a snippet's write.
    is_writable = not (tensor.requires_grad and torch.is_grad_enabled())
    token = b"T%b%c%c%b" % (code, len(strides), is_writable, _get_code(torch.get_default_dtype()))
    return "T", token, (address, *shape, *strides)


@cache
def _get_code(dtype: object) -> bytes:
    return _CODES.get(str(dtype).removeprefix("torch."), b"")


def identify(value: Any) -> str:
    """The path of ``math``, NumPy or the builtins, of a member of one, or of a dtype."""
    if isinstance(value, np.dtype):
        return f"dtype.{value.name}" * (value.isbuiltin == 1 and value.name in _CODES)
    modules = (prefix for prefix, module in KNOWN_MODULES.items() if value is module)
    return next(modules, "") or _KNOWN.get(id(value), (None, ""))[1]


def get_type(token: bytes) -> str | None:
    """The type in the py dialect of a number or an array."""
    letter, dtype = chr(token[0]), DTYPES_BY_CODE.get(token[1:3])
    if letter in _SCALARS:
        return f"!py.{_SCALARS[letter]}"
    if letter == "N" and dtype:
        return f"!py.element<numpy {dtype}>"
    if letter not in _SOURCES or not dtype:
        return None
    flags = ", readonly" * (not token[4]) + ", swapped" * (letter != "T" and token[5])
    return f"!py.array<{_SOURCES[letter]} {dtype}, {token[3]}{flags}>"


def get_item_type(token: bytes) -> str | None:
    """That of the items of a list, given the token of their copy."""
    if token[:1] == b"S":
        return get_type(b"N" + token[1:3])
    return get_type(token[1:2]) if token[:1] == b"L" else "!py.union" * (token == b"e") or None


def explain(value: Any) -> str:
    """Says why a value is an object."""
    name = type(value).__name__
    if type(value) is int:
        return "holds an int that does not fit 64 bits"
    if name == "function":
        return "is a Python function; decorate it with @etymon.jit, or define it in the snippet"
    if isinstance(value, list | tuple):
        return f"is a {name} whose items are not all numbers of one type"
    if _tensors.is_torch(value):
        return f"is a {name} that {_adapt_tensor(value)[1]}"
    if type(value) is np.ndarray:
        return f"is an array of the dtype {value.dtype}"
    return f"is of type {name}"


class _Memory:
    """Shows NumPy some memory, and keeps its owner alive."""

    def __init__(self, owner: object, interface: dict[str, Any]) -> None:
        self.owner, self.__array_interface__ = owner, interface


def make_array(words: list[str], owner: Any, fields: tuple[int, ...]) -> Any:
    """Wraps memory without copying it.

    ``words`` are a source, a dtype and flags. ``fields`` are an address, sizes and strides.
    """
    source, dtype = words[:2]
    rank = len(fields) // 2
    shape, strides = fields[1 : 1 + rank], fields[1 + rank :]
    if _tensors.is_torch(owner) and min(strides, default=0) >= 0 and 0 not in shape:
        # A view of torch's own shares the version counter, and follows the storage if that moves.
        size = owner.element_size()
        offset = owner.storage_offset() + (fields[0] - owner.data_ptr()) // size
        return owner.detach().as_strided(shape, [step // size for step in strides], offset)
    code = np.dtype("int16" if dtype == "bfloat16" else dtype)
    code = code.newbyteorder() if "swapped" in words else code
    array = np.empty(shape, code) if 0 in shape else None
    if array is None:
        data = (fields[0], "readonly" in words and source != "torch")
        interface = {"version": 3, "shape": shape, "strides": strides, "data": data}
        array = np.asarray(_Memory(owner, interface | {"typestr": code.str}))
    if source == "bytes":
        return array.tobytes()
    if source in ("numbers", "scalars"):
        return tuple(array.tolist())
    if source != "torch":
        return array
    torch = sys.modules["torch"]
    tensor = torch.from_numpy(array.copy() if min(array.strides, default=0) < 0 else array)
    return tensor.view(torch.bfloat16) if dtype == "bfloat16" else tensor
