"""Operators, subscripts and attributes on values of any type."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from etymon._snippets import (
    arrays,
    elements,
    elementwise,
    matmul,
    numbers,
    promotion,
    types,
    values,
)
from etymon._snippets.arrays import View
from etymon._snippets.builder import Builder
from etymon._snippets.errors import Refusal
from etymon._snippets.numbers import make_int
from etymon._snippets.types import Array, Element, Static, Value


def as_operand(b: Builder, value: Value) -> Value:
    """An array without axes counts as its element."""
    is_lone = isinstance(value.type, Array) and not value.type.rank
    return View.of(value).load(b, []) if is_lone else value


def _has_dtype(*operands: Value) -> bool:
    """Whether an operator is that of NumPy or torch, and not Python's."""
    kinds = [value.type for value in operands]
    if not all(map(types.is_number, kinds)):
        return any(map(types.is_array, operands))
    # A float64 is a float too, so a complex number takes it as one.
    is_float = kinds == [types.COMPLEX, Element(types.NUMPY, types.FLOAT64)]
    return any(isinstance(kind, Element) for kind in kinds) and not is_float


def unary(b: Builder, op: str, value: Value) -> Value:
    value = as_operand(b, value)
    if _has_dtype(value):
        return elementwise.operate(b, {"-": "neg", "+": "pos"}.get(op, op), value)
    return numbers.unary(b, op, value)


def binary(b: Builder, op: str, left: Value, right: Value) -> Value:
    if op == "@":
        return matmul.multiply(b, left, right)
    if _has_dtype(left, right):
        return elementwise.operate(b, op, as_operand(b, left), as_operand(b, right))
    left, right = numbers.extend(b, left), numbers.extend(b, right)
    return (numbers.compare if op in numbers.COMPARISONS else numbers.binary)(b, op, left, right)


def update(b: Builder, op: str, left: Value, right: Value) -> Value:
    """``left op= right``, which changes an array in place."""
    type, result = left.type, binary(b, op, left, right)
    if isinstance(type, Element) and type.kind == types.TORCH and isinstance(result.type, Element):
        keeps_dtype = promotion.can_update(type, result.type.dtype)
        return elements.cast(b, result, type) if keeps_dtype else result
    if not (isinstance(type, Array) and types.is_array(left)):
        if isinstance(type, Array):
            raise Refusal(f"{op}= on a {type} is not supported in compiled code", "TypeError")
        return result
    # torch has no `@=`, and no operator in place that takes NumPy's arrays.
    has_array = isinstance(right.type, Array) and right.type.kind != types.TORCH
    if type.kind == types.TORCH and (op == "@" or has_array):
        return elementwise.force(b, result)
    dtype = promotion.get_dtype(result.type)
    if not promotion.can_update(type.element, dtype):
        shown = dtype if dtype.number == type.dtype.number else dtype.number
        raise Refusal(f"cannot store the {shown} result of {op}= in a {type}", "TypeError")
    if isinstance(result.type, Element):
        result = elements.cast(b, result, type.element)
    elementwise.assign(b, View.of(left), result, may_stretch=op != "@")
    return left


def compare(b: Builder, op: str, left: Value, right: Value) -> Value:
    if op in numbers.COMPARISONS and _has_dtype(left, right):
        return binary(b, op, left, right)
    if op in ("is not", "not in", "!="):
        positive = {"is not": "is", "not in": "in", "!=": "=="}[op]
        return numbers.invert(b, compare(b, positive, left, right))
    if op == "is" or (op == "==" and types.NONE in (left.type, right.type)):
        if left.type == right.type == types.BOOL:
            return numbers.compare(b, "==", left, right)
        if not {types.NONE, types.BOOL} & {left.type, right.type}:
            raise Refusal("'is' compares only with None, True and False in compiled code")
        return b.constant(left.type == right.type)
    if op == "in":
        return b.call_library("contains", elementwise.force(b, right), elementwise.force(b, left))
    if op == "==" and types.is_record(left) and types.is_record(right):
        return b.call_library("are_equal", left, right)
    return binary(b, op, left, right)


def get_truth(b: Builder, value: Value) -> Value:
    value = as_operand(b, value)
    if types.is_number(value.type):
        return numbers.is_nonzero(b, value)
    if value.type == types.NONE:
        return b.constant(False)
    if types.is_array(value):
        raise Refusal("the truth of an array is ambiguous; use any() or all()", "ValueError")
    return numbers.is_nonzero(b, get_length(b, value))


def get_length(b: Builder, value: Value) -> Value:
    if isinstance(value.type, Array) and value.type.rank:
        return make_int(elementwise.get_tree(value).shape[0])
    if types.is_record(value):
        return b.constant(len(types.unpack(value)))
    if types.is_record(value, "range"):
        return make_int(count_range(b, value))
    raise Refusal(f"{value.type} has no length", "TypeError")


def count_range(b: Builder, value: Value) -> str:
    """No loop gets further than the largest int, so the count stops there."""
    start, stop, step = value.parts
    zero, one = b.integer(0), b.integer(1)
    rises = b.compare("sgt", step, zero)
    low, high = b.select(rises, start, stop), b.select(rises, stop, start)
    pace = b.select(rises, step, b.arith("subi", zero, step))
    last = b.arith("divui", b.arith("subi", b.arith("subi", high, low), one), pace)
    count = b.arith("addi", b.arith("minui", last, b.integer((1 << 63) - 2)), one)
    return b.select(b.compare("slt", low, high), count, zero)


def get_indices(index: Value) -> list[Value]:
    return types.unpack(index) if types.is_record(index) else [index]


def _get_part(b: Builder, whole: View, *indices: Value) -> Value:
    view = arrays.select(b, whole, indices)
    if view.type.kind == types.BUFFER and any(types.is_record(x, "slice") for x in indices):
        view = elementwise.copy(b, view.value)
        view = replace(view, type=replace(view.type, kind=types.BUFFER))
    return arrays.read(b, view)


def get_item(b: Builder, whole: Value, index: Value) -> Value:
    if isinstance(whole.type, Array):
        return b.dispatch(partial(_get_part, b, View.of(whole)), *get_indices(index))
    if not types.is_record(whole):
        raise Refusal(f"{whole.type} cannot be indexed", "TypeError")
    items = types.unpack(whole)
    if types.is_record(index, "slice"):
        bounds = types.unpack(index)
        if any(x.type not in (types.NONE, types.INT) for x in bounds) or index.constant[2] == 0:
            raise Refusal("a slice takes ints, and a step other than 0", "TypeError")
        if any(x.type == types.INT and x.constant is None for x in bounds):
            raise Refusal("a tuple can be sliced only by literals in compiled code")
        return types.pack(items[slice(*index.constant)])
    if isinstance(index.constant, int) and -len(items) <= index.constant < len(items):
        return items[index.constant]
    site = b.site("IndexError", "tuple index out of range")
    with b.unchecked():
        position = arrays.get_position(b, index, b.integer(len(items)))
    zero, fits = b.integer(0), b.compare("ult", position, b.integer(len(items)))
    b.emit(f"snippet.check {fits}({zero}, {zero}) site {site}")
    return pick(b, items, position)


def pick(b: Builder, items: Sequence[Value], position: str) -> Value:
    if not items:
        raise b.stop("IndexError", "tuple index out of range")
    tests = (partial(b.compare, "eq", position, b.integer(n)) for n in range(len(items)))
    return b.choose([(test, partial(items.__getitem__, n)) for n, test in enumerate(tests)])


def set_item(b: Builder, whole: Value, index: Value, value: Value) -> Value:
    if not isinstance(whole.type, Array):
        raise Refusal(f"the items of {whole.type} cannot be assigned", "TypeError")
    arrays.check_writable(whole.type)
    view = View.of(whole)
    return b.dispatch(
        lambda *indices: elementwise.assign(b, arrays.select(b, view, indices), value),
        *get_indices(index),
    )


def get_attribute(b: Builder, value: Value, name: str) -> Value:
    type = value.type
    if isinstance(type, Static) and type.kind == "module":
        return get_known(b, f"{type.what}.{name}")
    if isinstance(type, Static) and isinstance(type.what, tuple):
        unit, prefix = type.what
        if (unit, f"{prefix}.{name}") in b.module.inputs.indices:
            return b.module.read_input(b, unit, f"{prefix}.{name}")
    if types.is_number(type) and name in ("real", "imag"):
        return arrays.get_real_part(b, value, name == "imag")
    if isinstance(type, Element) and name == "dtype":
        return Value(Static("string", str(type.dtype)))
    if isinstance(type, Array) and types.has_strides(value):
        view = View.of(value)
        match name:
            case "shape":
                return types.pack(map(make_int, view.shape))
            case "ndim":
                return b.constant(type.rank)
            case "size" if type.kind == types.NUMPY:
                return make_int(arrays.count_elements(b, view.shape))
            case "dtype":
                return Value(Static("string", str(type.dtype)))
            case "T":
                return view.with_axes(b, range(type.rank)[::-1]).value
    raise Refusal(f"'{name}' of {type} is not supported in compiled code", "AttributeError")


def get_known(b: Builder, path: str) -> Value:
    """A module of the language, or one of its members."""
    module, _, name = path.partition(".")
    if not name:
        return Value(Static("module", module))
    member = vars(values.KNOWN_MODULES[module]).get(name, values.MISSING)
    if member is None or isinstance(member, float):
        return b.constant(member)
    if static := values.identify(member):
        return Value(static)
    raise Refusal(f"'{path}' is not supported in compiled code", "AttributeError")


def is_true(b: Builder, value: Value) -> Value:
    return b.dispatch(partial(get_truth, b), value)
