"""Arrays in memory: elements, views and allocation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from etymon._snippets import elements, numbers, types
from etymon._snippets.builder import NOTHING, Builder
from etymon._snippets.errors import Refusal
from etymon._snippets.numbers import make_int
from etymon._snippets.types import BOOL, I1, I64, INT, POINTER, Array, Dtype, Element, Value

# Tells LLVM that the mark of a write is no element, so that it can leave a loop.
_ALIASING = "\n".join(
    f'#{name}_type = #llvm.tbaa_type_desc<id = "{name}", '
    'members = {<#llvm.tbaa_root<id = "snippet">, 0>}>\n'
    f"#{name} = #llvm.tbaa_tag<base_type = #{name}_type, access_type = #{name}_type, offset = 0>"
    for name in ("element", "mark")
)


def _describe_access(b: Builder, name: str = "element") -> str:
    # A field of a structured array may lie at any address.
    if not b.module.inputs.has_tensors:
        return " {alignment = 1 : i64}"
    b.module.declare(_ALIASING)
    return f" {{alignment = 1 : i64, tbaa = [#{name}]}}"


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
        parts = [self._order(b, b.load(address, dtype.stored, _describe_access(b)))]
        if dtype.family == "c":
            address = b.offset(address, 1, dtype.stored)
            parts.append(self._order(b, b.load(address, dtype.stored, _describe_access(b))))
        if dtype.family == "b":
            parts = [b.op(f"arith.cmpi ne, {parts[0]}, {b.zero('i8')} : i8")]
        return Value(self.type.element, tuple(parts))

    def store(self, b: Builder, positions: Sequence[str], value: Value) -> None:
        dtype, address = self.type.dtype, self.locate(b, positions)
        for half, part in enumerate(elements.cast(b, value, self.type.element).parts):
            stored = b.cast("extui", part, I1, "i8") if dtype.family == "b" else part
            target = b.offset(address, 1, dtype.stored) if half else address
            b.store(self._order(b, stored), target, dtype.stored, _describe_access(b))

    def _order(self, b: Builder, name: str) -> str:
        """Goes between the order of bytes in the array and that of the processor."""
        if not self.type.is_swapped:
            return name
        stored = self.type.dtype.stored
        bits = f"i{stored[1:]}"
        name = b.op(
            f"llvm.intr.bswap({b.cast('bitcast', name, stored, bits)}) : ({bits}) -> {bits}"
        )
        return b.cast("bitcast", name, bits, stored)

    def is_contiguous(self, b: Builder) -> str:
        """Whether other code than a snippet's can take the memory as it is."""
        conditions, expected = (
            [b.constant(not self.type.is_swapped).name],
            b.integer(self.type.dtype.size),
        )
        for size, stride in zip(self.shape[::-1], self.strides[::-1], strict=True):
            is_lone = b.compare("sle", size, b.integer(1))
            conditions.append(b.arith("ori", is_lone, b.compare("eq", stride, expected), I1))
            expected = b.arith("muli", expected, size)
        address = b.cast("llvm.ptrtoint", self.data, POINTER, I64)
        excess = b.arith("remui", address, b.integer(min(self.type.dtype.size, 8)))
        return b.all([*conditions, b.compare("eq", excess, b.integer(0))])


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
    if type.kind in types.SEQUENCES:
        raise Refusal("lists, tuples and bytes are read-only in compiled code", "TypeError")
    if not type.is_writable:
        why = "requires grad" if type.kind == types.TORCH else "is read-only"
        raise Refusal(f"cannot write to the {type}, which {why}", "ValueError")


def mark_written(b: Builder, view: View) -> None:
    """Notes which input a write goes to, since autograd must learn of it."""
    if view.type.kind == types.TORCH:
        number = b.arith("maxsi", b.arith("subi", b.integer(0), view.owner), b.integer(0))
        marks = b.offset("%words", b.module.inputs.marks_word)
        b.store(b.integer(1), b.offset(marks, number), I64, _describe_access(b, "mark"))


def get_position(b: Builder, index: Value, size: str) -> str:
    index = numbers.get_number(b, index)
    if index.type not in (BOOL, INT):
        raise Refusal(f"an index must be an int or a slice, not {index.type}", "TypeError")
    name = numbers.widen(b, index, INT).name
    return b.op(f"snippet.index {name}, {size}{b.checked()} : i64")


def select(b: Builder, view: View, indices: Sequence[Value]) -> View:
    """Applies basic indexing. One element is a view without axes."""
    indices = [numbers.get_number(b, index) for index in indices]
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
    if view.type.rank:
        return view.value
    has_dtype = view.type.kind in (types.NUMPY, types.TORCH, types.SCALARS)
    return view.load(b, []) if has_dtype else numbers.get_number(b, view.load(b, []))


def get_real_part(b: Builder, value: Value, is_imaginary: bool) -> Value:
    type = value.type
    if isinstance(type, Element):
        if type.dtype.family != "c":
            return elements.cast(b, b.constant(0), type) if is_imaginary else value
        half = types.DTYPES[f"float{4 * type.dtype.size}"]
        return Value(Element(type.kind, half), (value.parts[is_imaginary],))
    if type == types.COMPLEX:
        return numbers.make_float(value.parts[is_imaginary])
    if is_imaginary:
        return b.constant(0.0 if type == types.FLOAT else 0)
    return numbers.unary(b, "+", value)
