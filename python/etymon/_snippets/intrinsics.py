"""The functions of the builtins, ``math`` and NumPy that the language has."""

from __future__ import annotations

import inspect
from functools import cache, partial, reduce

from etymon._snippets import (
    creation,
    elements,
    elementwise,
    iteration,
    mathematics,
    matmul,
    numbers,
    operators,
    reductions,
    types,
)
from etymon._snippets.builder import NOTHING, Builder
from etymon._snippets.errors import Refusal
from etymon._snippets.mathematics import Action
from etymon._snippets.types import COMPLEX, FLOAT, INT, Array, Record, Type, Value

_UFUNCS = {
    **{name: name for name in (*elements.FUNCTIONS, "maximum", "minimum", "where")},
    **{"absolute": "abs", "negative": "neg", "add": "+", "subtract": "-", "multiply": "*"},
    **{"divide": "/", "power": "**"},
}


def require_lasting(type: Type, may_capture: bool = False) -> None:
    """Refuses a value that would not behave as in Python if it were kept."""
    if iteration.is_iterator(type):
        raise Refusal(f"{type}() can be used only directly, as in a 'for', in compiled code")
    if isinstance(type, Record) and type.kind == "function":
        if type.items and not may_capture:
            raise Refusal("a helper that reads outer variables can only be called or passed on")
    elif isinstance(type, Record | types.Union):
        for item in type.items if isinstance(type, Record) else type.members:
            require_lasting(item, may_capture)


def _complex(b: Builder, real: Value, imag: Value | None = None) -> Value:
    if imag is None:
        return numbers.widen(b, real, COMPLEX)
    return Value(COMPLEX, tuple(numbers.widen(b, part, FLOAT).name for part in (real, imag)))


def _enumerate(b: Builder, iterable: Value, start: Value | None = None) -> Value:
    return types.pack([iterable, numbers.widen(b, start or b.constant(0), INT)], "enumerate")


def _extreme(op: str, b: Builder, first: Value, /, *rest: Value) -> Value:
    if not rest:
        return b.call_library("find_extreme", first, b.constant(op == ">"))

    def choose(best: Value, other: Value) -> Value:
        wins = operators.get_truth(b, operators.binary(b, op, other, best))
        return numbers.select(b, wins, other, best)

    return reduce(partial(b.dispatch, choose), rest, first)


def _reduce(
    name: str,
    b: Builder,
    array: Value,
    /,
    axis: Value = NOTHING,
    *,
    dim: Value | None = None,
    keepdims: Value | None = None,
    keepdim: Value | None = None,
) -> Value:
    return reductions.reduce(b, name, array, dim or axis, keepdims or keepdim or b.constant(False))


def _ufunc(op: str, b: Builder, *operands: Value) -> Value:
    is_binary = op in ("arctan2", "hypot", "maximum", "minimum") or not op.isalnum()
    if len(operands) != (count := 3 if op == "where" else 1 + is_binary):
        raise Refusal(f"expected {count} arguments, not {len(operands)}", "TypeError")
    return elementwise.apply(b, op, *operands)


def _dot(b: Builder, left: Value, right: Value, /) -> Value:
    if isinstance(right.type, Array) and right.type.rank > 2:
        raise Refusal("dot() with more than two axes is not supported in compiled code; use '@'")
    return matmul.multiply(b, left, right)


def _divmod(b: Builder, x: Value, y: Value, /) -> Value:
    return types.pack(elementwise.force(b, operators.binary(b, op, x, y)) for op in ("//", "%"))


_BUILTINS: dict[str, Action] = {
    "abs": lambda b, x, /: operators.unary(b, "abs", x),
    "all": mathematics.from_library("are_all", None),
    "any": mathematics.from_library("is_any", None),
    "bool": operators.get_truth,
    "complex": _complex,
    "divmod": _divmod,
    "enumerate": _enumerate,
    "float": lambda b, x, /: numbers.widen(b, x, FLOAT),
    "int": lambda b, x, /: numbers.to_int(b, x),
    "len": operators.get_length,
    "max": partial(_extreme, ">"),
    "min": partial(_extreme, "<"),
    "pow": lambda b, base, exp: operators.binary(b, "**", base, exp),
    "range": iteration.make_range,
    "reversed": lambda b, items, /: types.pack([items], "reversed"),
    "round": partial(mathematics.round_with, "roundeven"),
    "sum": partial(mathematics.accumulate, "add_all"),
    "zip": lambda b, first, /, *rest: types.pack([first, *rest], "zip"),
}
_REDUCTIONS: dict[str, Action] = {name: partial(_reduce, name) for name in reductions.NAMES}
_NUMPY: dict[str, Action] = {
    **{name: partial(_ufunc, op) for name, op in _UFUNCS.items()},
    **_REDUCTIONS,
    **creation.FUNCTIONS,
    "dot": _dot,
    "matmul": matmul.multiply,
}
_METHODS: dict[str, Action] = {**_REDUCTIONS, **creation.METHODS, "dot": _dot}
_MODULES = {"builtins": _BUILTINS, "math": mathematics.FUNCTIONS, "numpy": _NUMPY}
# These take an array that is not computed yet, and fuse it with their own work.
_FUSING = {*_UFUNCS, *_REDUCTIONS}
# A call of one of these, after a dot, is taken to change no array.
PURE_ATTRIBUTES = {*_UFUNCS, *_REDUCTIONS, "abs"}

_get_signature = cache(inspect.signature)


def _apply(
    b: Builder, name: str, action: Action, arguments: list[Value], keywords: dict[str, Value]
) -> Value:
    try:
        _get_signature(action).bind(b, *arguments, **keywords)
    except TypeError as error:
        raise Refusal(f"{name}() in compiled code: {error}", "TypeError") from None

    def run(*values: Value) -> Value:
        if action is mathematics.FUNCTIONS.get(name) or name in (
            "complex",
            "float",
            "int",
            "range",
            "round",
        ):
            values = tuple(operators.as_operand(b, x) for x in values)
        named = dict(zip(keywords, values[len(arguments) :], strict=True))
        return action(b, *values[: len(arguments)], **named)

    fuses = (
        name in _FUSING
        and action is not _BUILTINS.get(name)
        and action is not mathematics.FUNCTIONS.get(name)
    )
    values = [*arguments, *keywords.values()]
    return b.dispatch(run, *(x if fuses else elementwise.force(b, x) for x in values))


def call(b: Builder, path: str, arguments: list[Value], keywords: dict[str, Value]) -> Value:
    module, _, name = path.partition(".")
    action = _MODULES[module].get(name)
    if action is None:
        raise Refusal(f"{path.removeprefix('builtins.')}() is not supported in compiled code")
    return _apply(b, name, action, arguments, keywords)


def call_method(
    b: Builder, target: Value, name: str, arguments: list[Value], keywords: dict[str, Value]
) -> Value:
    if types.is_number(target.type) and not (arguments or keywords):
        if name == "item":
            return numbers.get_number(b, target)
        if name == "conjugate" and len(target.parts) == 2:
            negated = b.op(f"arith.negf {target.parts[1]} : {target.type.parts[1]}")
            return Value(target.type, (target.name, negated))
    if not types.is_array(target) or name not in _METHODS:
        raise Refusal(f"{name}() of {target.type} is not supported in compiled code")
    return _apply(b, name, _METHODS[name], [target, *arguments], keywords)
