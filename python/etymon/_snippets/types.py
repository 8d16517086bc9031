"""The types of the language, and the MLIR values that hold each."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any, TypeAlias

from etymon._snippets.errors import Limit

I1, I64, F64, POINTER = "i1", "i64", "f64", "!llvm.ptr"

# Where the memory of an array comes from. The last two are read-only, and have no arithmetic.
NUMPY, TORCH, LIST, BYTES = "ATLB"

# Bounds a type that grows in a loop, as that of `t` does in `t = (t, t)`.
MAX_TYPE_SIZE = 2000


class Tag(IntEnum):
    """Starts each value among the words of a result, as in the extension's ``Variant.cpp``."""

    UNBOUND, NONE, BOOL, INT, FLOAT, COMPLEX, TUPLE, VARIABLES, ARRAY = range(9)


@dataclass(frozen=True)
class Scalar:
    name: str
    tag: Tag
    parts: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.name


UNBOUND = Scalar("unbound", Tag.UNBOUND)
NONE = Scalar("None", Tag.NONE)
BOOL = Scalar("bool", Tag.BOOL, (I1,))
INT = Scalar("int", Tag.INT, (I64,))
FLOAT = Scalar("float", Tag.FLOAT, (F64,))
COMPLEX = Scalar("complex", Tag.COMPLEX, (F64, F64))
NUMBERS = (BOOL, INT, FLOAT, COMPLEX)


@dataclass(frozen=True)
class Dtype:
    # NumPy's kind, or "B" for bfloat16.
    family: str
    size: int

    def __str__(self) -> str:
        names = {"i": "int", "u": "uint", "f": "float", "B": "bfloat", "c": "complex"}
        return "bool" if self.family == "b" else f"{names[self.family]}{8 * self.size}"

    @property
    def number(self) -> Scalar:
        """What an element is read as."""
        return {"b": BOOL, "i": INT, "u": INT, "c": COMPLEX}.get(self.family, FLOAT)

    @property
    def stored(self) -> str:
        """The MLIR type of an element in memory, or of each half of a complex one."""
        if self.family == "c":
            return f"f{4 * self.size}"
        return {"f": "f", "B": "bf"}.get(self.family, "i") + str(8 * self.size)


BOOL8, INT64, FLOAT32, FLOAT64 = Dtype("b", 1), Dtype("i", 8), Dtype("f", 4), Dtype("f", 8)
DEFAULT_DTYPES = {BOOL: BOOL8, INT: INT64, FLOAT: FLOAT64, COMPLEX: Dtype("c", 16)}


@dataclass(frozen=True)
class Array:
    """An owner, an address, the sizes, and the strides in bytes.

    The owner is a block of the runtime, or ``-n`` for the nth input.
    """

    kind: str
    dtype: Dtype
    rank: int
    is_writable: bool = True
    # Whether the last axis is known to have no gaps.
    is_dense: bool = True

    def __str__(self) -> str:
        if self.kind in (LIST, BYTES):
            return "bytes" if self.kind == BYTES else f"sequence of {self.dtype.number}"
        return f"{self.rank}-D {self.dtype} {'array' if self.kind == NUMPY else 'tensor'}"

    @property
    def parts(self) -> tuple[str, ...]:
        return (I64, POINTER) + (I64,) * (2 * self.rank)


@dataclass(frozen=True)
class Record:
    """A tuple, or what is held like one: a range, a slice, a zip or a function's captures."""

    items: tuple[Type, ...]
    kind: str = "tuple"
    # The helper that a record of the kind "function" belongs to.
    helper: Any = None

    def __str__(self) -> str:
        return self.kind

    @cached_property
    def parts(self) -> tuple[str, ...]:
        return tuple(part for item in self.items for part in item.parts)

    @cached_property
    def size(self) -> int:
        return 1 + sum(getattr(item, "size", 1) for item in self.items)


@dataclass(frozen=True)
class Static:
    """What is known when the code is compiled: a module, a function, a dtype or a string."""

    kind: str
    what: Hashable
    parts = ()

    def __str__(self) -> str:
        return str(self.what) if self.kind == "known" else self.kind


@dataclass(frozen=True)
class Opaque:
    """An input that the language has no type for. Reading it is an error."""

    error: str
    reason: str
    parts = ()


@dataclass(frozen=True)
class Union:
    """A tag, and the parts of every member. Without members, no value ever arrives."""

    members: tuple[Type, ...]

    def __str__(self) -> str:
        return " or ".join(map(str, self.members))

    @cached_property
    def parts(self) -> tuple[str, ...]:
        return (I64, *(part for member in self.members for part in member.parts))

    @cached_property
    def size(self) -> int:
        return sum(getattr(member, "size", 1) for member in self.members)


Type: TypeAlias = Scalar | Array | Record | Static | Opaque | Union
NEVER = Union(())
ELLIPSIS = Static("ellipsis", None)


@dataclass(frozen=True)
class Value:
    type: Type
    parts: tuple[str, ...] = ()
    # A number that is known, or for a record a tuple of what is known of its items.
    constant: Any = None
    # For an array that is not computed yet, the tree that gives its elements.
    pending: Any = None

    @property
    def name(self) -> str:
        return self.parts[0]


def get_members(type: Type) -> tuple[Type, ...]:
    return type.members if isinstance(type, Union) else (type,)


def join(types: Iterable[Type]) -> Type:
    members = list(dict.fromkeys(member for type in types for member in get_members(type)))
    if len(members) == 1:
        return members[0]
    return _bound(Union(tuple(sorted(members, key=repr))))


def pack(items: Iterable[Value], kind: str = "tuple", helper: Any = None) -> Value:
    values = list(items)
    type = _bound(Record(tuple(value.type for value in values), kind, helper))
    parts = tuple(part for value in values for part in value.parts)
    return Value(type, parts, tuple(value.constant for value in values))


def unpack(value: Value) -> list[Value]:
    """The items of a record, or the members of a union."""
    if isinstance(value.type, Record):
        types, start = value.type.items, 0
    else:
        types, start = get_members(value.type), int(isinstance(value.type, Union))
    constants = value.constant if isinstance(value.constant, tuple) else [None] * len(types)
    values = []
    for type, constant in zip(types, constants, strict=True):
        values.append(Value(type, value.parts[start : start + len(type.parts)], constant))
        start += len(type.parts)
    return values


def split(value: Value) -> list[Value]:
    """The members of a union, or the value itself."""
    return unpack(value) if isinstance(value.type, Union) else [value]


def get_owners(value: Value) -> list[str]:
    if isinstance(value.type, Record | Union):
        return [owner for item in unpack(value) for owner in get_owners(item)]
    return [value.name] if isinstance(value.type, Array) else []


def is_record(value: Value, kind: str = "tuple") -> bool:
    return isinstance(value.type, Record) and value.type.kind == kind


def is_array(value: Value) -> bool:
    """Whether ``value`` has whole-array arithmetic."""
    return isinstance(value.type, Array) and value.type.kind in (NUMPY, TORCH)


def _bound(type: Record | Union) -> Type:
    if type.size > MAX_TYPE_SIZE:
        raise Limit(f"a type here has more than {MAX_TYPE_SIZE} parts")
    return type
