"""The types of the language, and the MLIR values that hold each."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import islice
from typing import Any, TypeAlias

from etymon import _core
from etymon._snippets.errors import Limit

I1, I64, F64, POINTER = "i1", "i64", "f64", "!llvm.ptr"

# Where the memory of an array comes from. Only these two have arithmetic.
NUMPY, TORCH = "AT"
# Lists or tuples of Python's numbers or of NumPy's, and bytes. All are read-only.
SEQUENCES = LIST, SCALARS, BYTES = tuple("LSB")
# Other objects that lend their memory. A slice of the first is a copy, and of the second a view.
BUFFERS = BUFFER, MEMORYVIEW = tuple("MV")

# Bounds a type that grows in a loop, as that of `t` does in `t = (t, t)`.
MAX_TYPE_SIZE = 2000


class Tag(IntEnum):
    """Starts each value among the words of a result, as in the extension's ``Variant.cpp``."""

    UNBOUND, NONE, BOOL, INT, FLOAT, COMPLEX, TUPLE, VARIABLES, ARRAY, UNSIGNED = range(10)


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
    name: str
    mlir: str
    # NumPy's kind, which is "V" for bfloat16.
    family: str
    size: int

    def __str__(self) -> str:
        return self.name

    @property
    def number(self) -> Scalar:
        """The kind of Python number that holds an element."""
        return {"b": BOOL, "i": INT, "u": INT, "c": COMPLEX}.get(self.family, FLOAT)

    @property
    def stored(self) -> str:
        """The MLIR type of an element in memory, or of each half of a complex one."""
        if self.family == "c":
            return f"f{4 * self.size}"
        return f"i{8 * self.size}" if self.family in "bu" else self.mlir


DTYPES = {name: Dtype(name, *row) for name, row in _core.DTYPES.items()}
BOOL8, INT64, UINT64 = DTYPES["bool"], DTYPES["int64"], DTYPES["uint64"]
FLOAT32, FLOAT64 = DTYPES["float32"], DTYPES["float64"]
DEFAULT_DTYPES = {BOOL: BOOL8, INT: INT64, FLOAT: FLOAT64, COMPLEX: DTYPES["complex128"]}


@dataclass(frozen=True)
class Element:
    """A number with a dtype: a NumPy scalar, or a copy of a tensor without axes."""

    kind: str
    dtype: Dtype

    def __str__(self) -> str:
        return str(self.dtype)

    @property
    def parts(self) -> tuple[str, ...]:
        return (I1,) if self.dtype == BOOL8 else (self.dtype.stored,) * len(self.dtype.number.parts)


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
    # Whether the bytes of an element are in the other order than the processor's.
    is_swapped: bool = False

    def __str__(self) -> str:
        if self.kind in SEQUENCES:
            return "bytes" if self.kind == BYTES else f"sequence of {self.dtype.number}"
        noun = {NUMPY: "array", TORCH: "tensor"}.get(self.kind, "buffer")
        return f"{self.rank}-D {self.dtype} {noun}"

    @property
    def element(self) -> Element:
        return Element(TORCH if self.kind == TORCH else NUMPY, self.dtype)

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
        return (I64, *(part for member in get_places(self).values() for part in member.parts))

    @cached_property
    def size(self) -> int:
        return sum(getattr(member, "size", 1) for member in self.members)


Type: TypeAlias = Scalar | Element | Array | Record | Static | Opaque | Union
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


def get_place(type: Type) -> Hashable:
    """The members of a union that have the same place share their parts.

    So a sum that starts as a float and goes on as a float64 stays in one register.
    """
    return type.parts if is_number(type) else type


def get_places(type: Type) -> dict[Hashable, Type]:
    return {get_place(member): member for member in get_members(type)}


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
    """The items of a record."""
    assert isinstance(value.type, Record)
    types, parts = value.type.items, iter(value.parts)
    constants = value.constant if isinstance(value.constant, tuple) else [None] * len(types)
    pairs = zip(types, constants, strict=True)
    return [Value(type, tuple(islice(parts, len(type.parts))), known) for type, known in pairs]


def split(value: Value) -> list[Value]:
    """The members of a union, or the value itself."""
    if not isinstance(value.type, Union):
        return [value]
    parts, places = iter(value.parts[1:]), get_places(value.type).items()
    held = {place: tuple(islice(parts, len(member.parts))) for place, member in places}
    return [Value(member, held[get_place(member)]) for member in value.type.members]


def get_owners(value: Value) -> list[str]:
    if isinstance(value.type, Record | Union):
        items = unpack(value) if isinstance(value.type, Record) else split(value)
        return [owner for item in items for owner in get_owners(item)]
    return [value.name] if isinstance(value.type, Array) else []


def is_record(value: Value, kind: str = "tuple") -> bool:
    return isinstance(value.type, Record) and value.type.kind == kind


def is_number(type: Type) -> bool:
    return isinstance(type, Element) or type in NUMBERS


def has_strides(value: Value) -> bool:
    """Whether ``value`` is in memory that may have gaps."""
    return isinstance(value.type, Array) and value.type.kind not in SEQUENCES


def is_array(value: Value) -> bool:
    """Whether ``value`` has whole-array arithmetic."""
    return isinstance(value.type, Array) and value.type.kind in (NUMPY, TORCH)


def _bound(type: Record | Union) -> Type:
    if type.size > MAX_TYPE_SIZE:
        raise Limit(f"a type here has more than {MAX_TYPE_SIZE} parts")
    return type
