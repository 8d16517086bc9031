"""Compares and describes constants. A constant may be any object, so none of its methods runs."""

import struct
from collections.abc import Hashable
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

from etymon._decompiler.limits import MAX_CONSTANT_ITEMS, MAX_NESTING

_SCALARS = {id(kind) for kind in (type(None), type(...), bool, int, float, complex, str, bytes)}
_TORCH_VALUES = {"torch.dtype", "torch.device", "torch.layout", "torch.memory_format"}
_HEAP_TYPE = 1 << 9


def is_scalar(value: object) -> bool:
    return id(type(value)) in _SCALARS


def leaves(value: Any) -> list[Any] | None:
    """What lies in nested tuples and frozensets, or None if there is too much of it."""
    found, level, size = [], [value], 0
    for _ in range(MAX_NESTING):
        below: list[Any] = []
        for item in level:
            if type(item) is tuple or type(item) is frozenset:
                size += len(item)
                if size > MAX_CONSTANT_ITEMS:
                    return None
                below += item
            else:
                found.append(item)
        if not (level := below):
            return found
    return None


def is_plain(value: object) -> bool:
    """Whether hashing, comparing and testing the value can neither fail nor run user code."""
    found = leaves(value)
    return found is not None and all(map(is_scalar, found))


def key(value: object) -> Hashable:
    """Equal for interchangeable constants only: 1, 1.0 and True differ, as do 0.0 and -0.0."""
    return id(value) if not is_scalar(value) and leaves(value) is None else _key(value)


def _key(value: Any) -> Hashable:
    kind: Any = type(value)
    if kind is float or kind is complex:
        return kind, struct.pack("dd", value.real, value.imag)
    if kind is tuple or kind is frozenset:
        # The order of a set counts too, because a loop can see it.
        return kind, tuple(map(_key, value))
    return (kind, value) if is_scalar(value) else id(value)


def _of_class(kind: type, attribute: str) -> Any:
    """Reads an attribute of a class without asking its metaclass."""
    return type.__dict__[attribute].__get__(kind)


def class_name(kind: type) -> str:
    module, name = _of_class(kind, "__module__"), str.__str__(_of_class(kind, "__qualname__"))
    return f"{module}.{name}" if type(module) is str and module != "builtins" else name


def describe(value: Any) -> str:
    """A few words for a comment."""
    kind = type(value)
    if kind is int and value.bit_length() > 256:
        return f"an int of {value.bit_length()} bits"
    if is_scalar(value):
        return repr(value)
    if kind is CodeType:
        return f"the code of {value.co_qualname}"
    if kind is FunctionType or kind is BuiltinFunctionType:
        return f"the function {str.__str__(value.__name__)}"
    if kind is ModuleType and type(name := vars(value).get("__name__")) is str:
        return f"the module {name}"
    if issubclass(kind, type):
        return f"the class {class_name(value)}"
    if class_name(kind) in _TORCH_VALUES and not _of_class(kind, "__flags__") & _HEAP_TYPE:
        return repr(value)
    if (kind is tuple or kind is frozenset) and len(value) < 16 and all(map(is_scalar, value)):
        return f"the {kind.__name__} of {', '.join(map(describe, value)) or 'nothing'}"
    return f"an object of type {class_name(kind)}"


def comment(text: str) -> str:
    """One line of comment, whatever the text holds."""
    return "# " + "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
