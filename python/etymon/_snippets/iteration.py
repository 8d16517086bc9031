"""What ``for`` and unpacking can go through. Each is a run of consecutive ints."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

from etymon._snippets import arrays, numbers, operators, types
from etymon._snippets.arrays import View
from etymon._snippets.builder import Builder
from etymon._snippets.errors import Refusal
from etymon._snippets.numbers import make_int
from etymon._snippets.types import INT, Array, Record, Value


class Run(NamedTuple):
    first: str
    stop: str
    get_item: Callable[[str], Value]


def make_range(
    b: Builder, first: Value, second: Value | None = None, third: Value | None = None, /
) -> Value:
    given = (first, second) if second else (b.constant(0), first)
    start, stop, step = (numbers.widen(b, x, INT) for x in (*given, third or b.constant(1)))
    if not step.constant:
        b.require(numbers.is_nonzero(b, step).name, "ValueError", "the step of a range is 0")
    return types.pack([start, stop, step], "range")


def iterate(b: Builder, value: Value) -> Run:
    if types.is_record(value, "range") and value.constant and value.constant[2] == 1:
        return Run(value.parts[0], value.parts[1], make_int)
    return Run(b.integer(0), *_count(b, value))


def _count(b: Builder, value: Value) -> tuple[str, Callable[[str], Value]]:
    if isinstance(value.type, Array) and value.type.rank:
        view = View.of(value)

        def get_row(index: str) -> Value:
            rest = view.with_axes(b, range(1, view.type.rank))
            data = view.locate(b, [index])
            return arrays.read(b, View(rest.type, rest.owner, data, rest.shape, rest.strides))

        return view.shape[0], get_row

    kind = value.type.kind if isinstance(value.type, Record) else ""
    items = types.unpack(value) if kind else []
    if kind == "tuple":
        return b.integer(len(items)), lambda index: operators.pick(b, items, index)
    if kind == "range":
        start, _, step = value.parts
        return operators.count_range(b, value), lambda index: make_int(
            b.arith("addi", start, b.arith("muli", index, step))
        )
    if kind == "zip":
        counts = [_get_count(b, item) for item in items]
        count = reduce(lambda x, y: b.arith("minsi", x, y), counts)
        return count, lambda index: types.pack(_get_item(b, item, index) for item in items)
    if kind == "enumerate":
        return _get_count(b, items[0]), lambda index: types.pack(
            [operators.binary(b, "+", items[1], make_int(index)), _get_item(b, items[0], index)]
        )
    if kind == "reversed":
        count = _get_count(b, items[0])
        last = b.arith("subi", count, b.integer(1))
        return count, lambda index: _get_item(b, items[0], b.arith("subi", last, index))
    raise Refusal(f"{value.type} is not iterable", "TypeError")


def _get_count(b: Builder, value: Value) -> str:
    return b.dispatch(lambda member: make_int(_count(b, member)[0]), value).name


def _get_item(b: Builder, value: Value, index: str) -> Value:
    return b.dispatch(lambda member: _count(b, member)[1](index), value)


def iterate_any(b: Builder, value: Value) -> Run:
    if not isinstance(value.type, types.Union):
        return iterate(b, value)
    return Run(b.integer(0), _get_count(b, value), lambda index: _get_item(b, value, index))


def take(b: Builder, value: Value, count: int) -> Value:
    """Unpacks ``value`` into a tuple of ``count`` items."""
    if types.is_record(value):
        if (found := len(types.unpack(value))) != count:
            raise Refusal(f"expected {count} values to unpack, not {found}", "ValueError")
        return value
    size, get_item = _count(b, value)
    fits = b.compare("eq", size, b.integer(count))
    b.require(fits, "ValueError", f"expected {count} values to unpack, not {{0}}", size)
    return types.pack(get_item(b.integer(index)) for index in range(count))


def is_iterator(type: types.Type) -> bool:
    """Python uses these up, which a record cannot show."""
    return isinstance(type, Record) and type.kind in ("zip", "enumerate", "reversed")
