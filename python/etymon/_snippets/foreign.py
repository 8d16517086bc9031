"""``language="mlir"``: checks the values against a function's signature, and calls it."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

from etymon import _core
from etymon._errors import EtymonError
from etymon._snippets import (
    arrays,
    elements,
    elementwise,
    kernels,
    numbers,
    promotion,
    types,
    variables,
)
from etymon._snippets.arrays import View
from etymon._snippets.builder import NOTHING, Builder
from etymon._snippets.errors import Refusal
from etymon._snippets.types import I1, I64, POINTER, Array, Dtype, Element, Value
from etymon._snippets.units import Options, Unit

# As in `ForeignValue::Kind`, whose third is a memref.
_SCALAR, _TENSOR = range(2)
_DTYPES = {dtype.mlir: dtype for dtype in types.DTYPES.values()} | {"index": types.INT64}
_POSITION = re.compile(r"<mlir>:(\d+)(?::(\d+))?")


class _Port(NamedTuple):
    """An argument or a result."""

    name: str
    kind: int
    element: str
    shape: list[int | None]
    strides: list[int | None]
    line: int
    column: int
    is_written: bool

    @property
    def node(self) -> ast.AST:
        return ast.Pass(lineno=max(self.line, 1), col_offset=max(self.column - 1, 0))

    @property
    def dtype(self) -> Dtype:
        if self.element not in _DTYPES:
            raise Refusal(f"no Python value stands for {self.element}", "TypeError", self.node)
        return _DTYPES[self.element]

    @property
    def lowered(self) -> str:
        """Its type in the LLVM dialect."""
        if self.kind != _SCALAR:
            axes = f", array<{len(self.shape)} x i64>" * 2 * bool(self.shape)
            return f"!llvm.struct<(ptr, ptr, i64{axes})>"
        if self.dtype.family == "c":
            return f"!llvm.struct<({self.dtype.stored}, {self.dtype.stored})>"
        return I1 if self.element == I1 else self.dtype.stored


class ForeignUnit(Unit):
    def __init__(self, text: str, options: Options) -> None:
        super().__init__(text, options)
        self._analyse(ast.Module([], []))
        try:
            arguments, results, self.is_kernel = _core.read_foreign(text)
        except EtymonError as error:
            raise type(error)(self.place_message(str(error))) from None
        self.arguments = [_Port(*port) for port in arguments]
        self.results = [_Port(*port) for port in results]

    def get_position(self, node: ast.AST) -> tuple[int, int]:
        return getattr(node, "lineno", 1), getattr(node, "col_offset", 0)

    def place_message(self, message: str) -> str:
        def place(match: re.Match[str]) -> str:
            found = self.locate(int(match[1]), max(int(match[2] or 1) - 1, 0))
            return f"{found}{found.remark}"

        return _POSITION.sub(place, message)

    def get_names(self, keywords: Collection[str]) -> list[str]:
        """Values go by name, or in the order given if their names are not the arguments'."""
        names = [port.name for port in self.arguments]
        by_order = len(keywords) == len(names) and not set(keywords) & set(names)
        return list(keywords if by_order else names)

    def call(self, b: Builder) -> Value:
        given = []
        for index, port in enumerate(self.arguments):
            b.node = port.node
            try:
                given.append(_check(b, port, b.module.load_input(b, index)))
            except Refusal as refusal:
                refusal.node = port.node
                raise
        b.node = self.results[0].node if self.results else b.node
        results = (self._call_kernel if self.is_kernel else self._call_function)(b, given)
        return types.pack(results) if len(results) > 1 else results[0] if results else NOTHING

    def _call_kernel(self, b: Builder, given: list[Value]) -> list[Value]:
        views = [elementwise.make_contiguous(b, View.of(value)) for value in given]
        for port in self.results:
            shape = [b.integer(size or 0) for size in port.shape]
            views.append(arrays.allocate(b, _get_kind(given, port), port.dtype, shape, False))
        kernels.call(b, self.text, [(view.data, view.shape) for view in views], len(given))
        return [view.value for view in views[len(given) :]]

    def _call_function(self, b: Builder, given: list[Value]) -> list[Value]:
        operands: list[tuple[str, str]] = []
        copies = []
        for port, value in zip(self.arguments, given, strict=True):
            if port.kind == _SCALAR:
                operands.append((_pass_scalar(b, port, value), port.lowered))
                continue
            b.node, view = port.node, View.of(value)
            if not port.strides:
                view = elementwise.make_contiguous(b, view)
                copies += [(View.of(value), view)] * port.is_written
            sizes = [b.integer(0), *view.shape, *_get_strides(b, port, view)]
            operands += [(view.data, POINTER)] * 2 + [(size, I64) for size in sizes]

        for port, value in zip(self.arguments, given, strict=True):
            if port.is_written:
                arrays.mark_written(b, View.of(value))

        parts = [port.lowered for port in self.results]
        result = f"!llvm.struct<({', '.join(parts)})>" if len(parts) > 1 else "".join(parts)
        signature = f"({', '.join(type for _, type in operands)})"
        b.module.declare(f"llvm.func @etymon_foreign{signature}{f' -> {result}' * bool(result)}")
        text = f"llvm.call @etymon_foreign({', '.join(name for name, _ in operands)})"
        b.long_steps += 1
        returned = b.fresh()
        b.emit(f"{f'{returned} = ' * bool(result)}{text} : {signature} -> ({result})")
        for original, copy in copies:
            address, other = (
                b.cast("llvm.ptrtoint", v.data, POINTER, I64) for v in (original, copy)
            )
            is_copy = Value(types.BOOL, (b.compare("ne", address, other),))
            write_back = partial(elementwise.fill, b, original, elementwise.get_tree(copy.value))
            b.either(is_copy, write_back, lambda: NOTHING)

        names = (
            [_extract(b, returned, result, n) for n in range(len(parts))]
            if parts[1:]
            else [returned]
        )
        pairs = zip(self.results, names, strict=False)
        return [_read_result(b, port, name, _get_kind(given, port)) for port, name in pairs]


def _get_kind(given: Sequence[Value], port: _Port) -> str:
    kind = elementwise.get_kind(given)
    if port.kind != _SCALAR and port.dtype.family == "V" and kind != types.TORCH:
        raise Refusal("NumPy has no bfloat16; pass torch tensors", "TypeError", port.node)
    return kind


def _check(b: Builder, port: _Port, value: Value) -> Value:
    name = f"%{port.name}"
    if value.type == types.UNBOUND:
        raise Refusal(f"there is no value for {name}", "NameError")
    value, wanted = variables.require_usable(b, value, name), port.dtype
    type = value.type
    if port.kind == _SCALAR:
        level = promotion.get_level
        if not types.is_number(type) or level(promotion.get_dtype(type)) > level(wanted):
            raise Refusal(f"{name} takes {port.element}, not {type}", "TypeError")
        is_same = isinstance(type, Element) and type.dtype == wanted
        number = value if is_same else numbers.get_number(b, value)
        return elements.convert(b, number, Element(types.NUMPY, wanted))
    if not port.shape and port.kind == _TENSOR and types.is_number(type):
        view = arrays.allocate(b, types.NUMPY, wanted, [], zeroed=False)
        view.store(b, [], _check(b, port._replace(kind=_SCALAR), value))
        return view.value
    # MLIR's integers have no sign.
    dtypes = (wanted, types.DTYPES[f"u{wanted}"] if wanted.family == "i" else wanted)
    if not (isinstance(type, Array) and type.dtype in dtypes and type.rank == len(port.shape)):
        message = f"{name} takes a {len(port.shape)}-D array of {wanted}, not a {type}"
        raise Refusal(message, "TypeError")
    if port.is_written:
        arrays.check_writable(type)
    for axis, (size, found) in enumerate(zip(port.shape, View.of(value).shape, strict=True)):
        if size is not None:
            message = f"{name} needs a size of {size} on axis {axis}, not {{0}}"
            b.require(b.compare("eq", found, b.integer(size)), "!ValueError", message, found)
    return value


def _get_strides(b: Builder, port: _Port, view: View) -> list[str]:
    if not port.strides:
        return [arrays.count_elements(b, view.shape[axis + 1 :]) for axis in range(len(view.shape))]
    if view.type.is_swapped:
        raise Refusal(f"%{port.name} cannot have its bytes swapped", "TypeError", port.node)
    strides, size = [], b.integer(port.dtype.size)
    for wanted, found, count in zip(port.strides, view.strides, view.shape, strict=True):
        strides.append(b.arith("divsi", found, size) if wanted is None else b.integer(wanted))
        fits = b.compare("eq", b.arith("muli", strides[-1], size), found)
        fits = b.arith("ori", fits, b.compare("sle", count, b.integer(1)), I1)
        b.require(fits, "!ValueError", f"%{port.name} cannot have a stride of {{0}} bytes", found)
    return strides


def _pass_scalar(b: Builder, port: _Port, value: Value) -> str:
    if len(value.parts) == 1:
        return value.name
    pair = b.op(f"llvm.mlir.poison : {port.lowered}")
    for index, half in enumerate(value.parts):
        pair = b.op(f"llvm.insertvalue {half}, {pair}[{index}] : {port.lowered}")
    return pair


def _extract(b: Builder, record: str, type: str, *path: int) -> str:
    return b.op(f"llvm.extractvalue {record}[{', '.join(map(str, path))}] : {type}")


def _read_result(b: Builder, port: _Port, name: str, kind: str) -> Value:
    dtype, extract = port.dtype, partial(_extract, b, name, port.lowered)
    if port.kind == _SCALAR:
        parts = (extract(0), extract(1)) if dtype.family == "c" else (name,)
        return Value(Element(types.NUMPY, dtype), parts)
    axes, size = range(len(port.shape)), b.integer(dtype.size)
    data = b.offset(extract(1), b.arith("muli", extract(2), size), "i8")
    shape = tuple(extract(3, axis) for axis in axes)
    strides = tuple(b.arith("muli", extract(4, axis), size) for axis in axes)
    # It may be an argument, or a constant of the code's.
    view = View(Array(kind, dtype, len(shape), is_dense=False), b.integer(0), data, shape, strides)
    return elementwise.copy(b, view.value).value
