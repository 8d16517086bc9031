"""Arrays in memory: elements, views and allocation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from etymon._snippets import numbers, types
from etymon._snippets.builder import NOTHING, Builder
from etymon._snippets.errors import Refusal
from etymon._snippets.numbers import make_int
from etymon._snippets.types import (
    BOOL,
    COMPLEX,
    F64,
    FLOAT,
    I1,
    I64,
    INT,
    POINTER,
    Array,
    Dtype,
    Value,
)

# A field of a structured array may lie at any address.
_UNALIGNED = " {alignment = 1 : i64}"


@dataclass(frozen=True)
class View:
    """The parts of an array's value, by name."""

    type: Array
    owner: str
    data: str
    shape: tuple[str, ...]
    strides: tuple[str, ...]

    @classmethod
    def of(cls, value: Value) -> View:
        assert isinstance(value.type, Array)
        owner, data, *rest = value.parts
        rank = value.type.rank
        return cls(value.type, owner, data, tuple(rest[:rank]), tuple(rest[rank:]))

    @property
    def value(self) -> Value:
        return Value(self.type, (self.owner, self.data, *self.shape, *self.strides))

    def with_axes(self, b: Builder, axes: Sequence[int | None]) -> View:
        """Picks and orders the axes. None adds one of size 1."""
        shape = tuple(b.integer(1) if axis is None else self.shape[axis] for axis in axes)
        strides = tuple(b.integer(0) if axis is None else self.strides[axis] for axis in axes)
        is_dense = self.type.is_dense and list(axes[-1:]) == [self.type.rank - 1]
        type = replace(self.type, rank=len(axes), is_dense=is_dense or not axes)
        return View(type, self.owner, self.data, shape, strides)

    def locate(self, b: Builder, positions: Sequence[str]) -> str:
        address, last = self.data, self.type.rank - 1
        for axis, position in enumerate(positions):
            if axis == last and self.type.is_dense:
                address = b.offset(address, position, f"!llvm.array<{self.type.dtype.size} x i8>")
            else:
                address = b.offset(address, b.arith("muli", position, self.strides[axis]), "i8")
        return address

    def load(self, b: Builder, positions: Sequence[str]) -> Value:
        dtype, address = self.type.dtype, self.locate(b, positions)
        stored = [b.load(address, dtype.stored, _UNALIGNED)]
        if dtype.family == "c":
            stored.append(b.load(b.offset(address, 1, dtype.stored), dtype.stored, _UNALIGNED))
        value = from_stored(b, stored, dtype)
        if dtype == Dtype("u", 8) and b.checks:
            fits = b.compare("sge", value.name, b.integer(0))
            b.require(fits, "OverflowError", "the element does not fit a 64-bit int")
        return value

    def store(self, b: Builder, positions: Sequence[str], value: Value) -> None:
        dtype, address = self.type.dtype, self.locate(b, positions)
        for half, stored in enumerate(to_stored(b, value, dtype)):
            target = b.offset(address, 1, dtype.stored) if half else address
            b.store(stored, target, dtype.stored, _UNALIGNED)

    def is_contiguous(self, b: Builder) -> str:
        conditions, expected = [], b.integer(self.type.dtype.size)
        for size, stride in zip(self.shape[::-1], self.strides[::-1], strict=True):
            is_lone = b.compare("sle", size, b.integer(1))
            conditions.append(b.arith("ori", is_lone, b.compare("eq", stride, expected), I1))
            expected = b.arith("muli", expected, size)
        address = b.cast("llvm.ptrtoint", self.data, POINTER, I64)
        excess = b.arith("remui", address, b.integer(min(self.type.dtype.size, 8)))
        return b.all([*conditions, b.compare("eq", excess, b.integer(0))])


def from_stored(b: Builder, stored: Sequence[str], dtype: Dtype) -> Value:
    if dtype.family == "b":
        zero = b.once("arith.constant 0 : i8")
        return numbers.make_bool(b.op(f"arith.cmpi ne, {stored[0]}, {zero} : i8"))
    extend = {"i": "extsi", "u": "extui"}.get(dtype.family, "extf")
    wide = dtype.number.parts[0]
    return Value(dtype.number, tuple(b.cast(extend, x, dtype.stored, wide) for x in stored))


def to_stored(b: Builder, value: Value, dtype: Dtype) -> list[str]:
    """Converts as NumPy does when a Python number is assigned to an element."""
    if value.type not in types.NUMBERS or (value.type == COMPLEX and dtype.family not in "bc"):
        raise Refusal(f"cannot store {value.type} in an array of {dtype}", "TypeError")
    if dtype.number == BOOL:
        return [b.cast("extui", numbers.is_nonzero(b, value).name, I1, "i8")]
    if dtype.number == INT:
        name, bits = numbers.to_int(b, value).name, 8 * dtype.size
        if b.checks and dtype != types.INT64:
            least = b.integer(-(1 << bits - 1) if dtype.family == "i" else 0)
            span = b.integer(min(1 << bits, 1 << 63) - 1)
            fits = b.compare("ule", b.arith("subi", name, least), span)
            b.require(fits, "OverflowError", f"{{0}} is out of range for {dtype}", name)
        return [b.cast("trunci", name, I64, dtype.stored)]
    parts = numbers.widen(b, value, dtype.number).parts
    if dtype.size == 2:
        # Not every C library can round a double to 16 bits.
        single = b.cast("truncf", parts[0], F64, "f32")
        return [b.cast("truncf", single, "f32", dtype.stored)]
    return [b.cast("truncf", part, F64, dtype.stored) for part in parts]


def round_to(b: Builder, value: Value, dtype: Dtype) -> Value:
    """The number that an element would be after ``value`` was stored in it."""
    if value.type == dtype.number and dtype == types.DEFAULT_DTYPES[dtype.number]:
        return value
    return from_stored(b, to_stored(b, value, dtype), dtype)


def count_elements(b: Builder, shape: Sequence[str]) -> str:
    count = b.integer(1)
    for size in shape:
        count = b.arith("muli", count, size)
    return count


def allocate(b: Builder, kind: str, dtype: Dtype, shape: Sequence[str], zeroed: bool) -> View:
    strides, stride = [], b.integer(dtype.size)
    site = b.site("MemoryError", "the array is too large")
    for size in reversed(shape):
        strides.append(stride)
        stride = b.op(f"snippet.mul {stride}, {size} site {site} : i64")
    b.module.declare(f"llvm.func @etymon_allocate(i64, i64, i64) -> ({POINTER} {{llvm.noalias}})")
    operands = f"{stride}, {b.integer(int(zeroed))}, {b.integer(b.site())}"
    data = b.op(f"llvm.call @etymon_allocate({operands}) : (i64, i64, i64) -> {POINTER}")
    owner = b.cast("llvm.ptrtoint", data, POINTER, I64)
    view = View(Array(kind, dtype, len(shape)), owner, data, tuple(shape), tuple(strides[::-1]))
    b.adopt(view.value)
    return view


def check_writable(type: Array) -> None:
    if type.kind in (types.LIST, types.BYTES):
        raise Refusal("lists, tuples and bytes are read-only in compiled code", "TypeError")
    if not type.is_writable:
        why = "is read-only" if type.kind == types.NUMPY else "requires grad"
        raise Refusal(f"cannot write to the {type}, which {why}", "ValueError")


def get_position(b: Builder, index: Value, size: str) -> str:
    if index.type not in (BOOL, INT):
        raise Refusal(f"an index must be an int or a slice, not {index.type}", "TypeError")
    name = numbers.widen(b, index, INT).name
    return b.op(f"snippet.index {name}, {size}{b.checked()} : i64")


def select(b: Builder, view: View, indices: Sequence[Value]) -> View:
    """Applies basic indexing. One element is a view without axes."""
    kinds = [index.type for index in indices]
    spare = view.type.rank - len(kinds) + kinds.count(types.NONE) + (types.ELLIPSIS in kinds)
    if spare < 0:
        raise Refusal(f"too many indices for a {view.type}", "IndexError")
    has_axes = types.is_array(view.value)
    if types.ELLIPSIS in kinds and has_axes:
        at, everything = kinds.index(types.ELLIPSIS), types.pack([NOTHING] * 3, "slice")
        indices = [*indices[:at], *[everything] * spare, *indices[at + 1 :]]
    shape, strides, positions = list(view.shape), list(view.strides), list[str]()
    axes: list[int | None] = []
    is_dense = view.type.is_dense
    for index in indices:
        axis = len(positions)
        if index.type == types.NONE and has_axes:
            axes.append(None)
        elif index.type == BOOL and has_axes:
            raise Refusal("a bool as the index of an array is not supported in compiled code")
        elif types.is_record(index, "slice"):
            bounds = types.unpack(index)
            if bounds == [NOTHING] * 3:
                positions.append(b.integer(0))
                axes.append(axis)
                continue
            for bound in bounds:
                b.dispatch(lambda x: x if x.type == types.NONE else numbers.widen(b, x, INT), bound)
            start, count, step = b.call_library("cut", *bounds, make_int(shape[axis])).parts
            is_dense &= axis < view.type.rank - 1 or bounds[2] == NOTHING
            shape[axis], strides[axis] = count, b.arith("muli", strides[axis], step)
            positions.append(start)
            axes.append(axis)
        else:
            positions.append(get_position(b, index, shape[axis] if shape[axis:] else ""))
    axes += range(len(positions), view.type.rank)
    type, data = replace(view.type, is_dense=is_dense), view.locate(b, positions)
    return View(type, view.owner, data, tuple(shape), tuple(strides)).with_axes(b, axes)


def read(b: Builder, view: View) -> Value:
    return view.value if view.type.rank else view.load(b, [])


def get_real_part(b: Builder, value: Value, is_imaginary: bool) -> Value:
    if value.type == COMPLEX:
        return numbers.make_float(value.parts[is_imaginary])
    if is_imaginary:
        return b.constant(0.0 if value.type == FLOAT else 0)
    return numbers.unary(b, "+", value)
