"""Gives one effect to all the ways of making one call."""

from etymon._decompiler.check.objects import METHODS, Objects
from etymon._decompiler.check.values import NULL, Constant, Effect, Value
from etymon._decompiler.limits import Unconfirmed
from etymon._decompiler.ops import NULL_IS_ABOVE_CALLEE, Op


def _without_null(values: list[Value]) -> list[Value]:
    """The callee and its arguments."""
    if values[NULL_IS_ABOVE_CALLEE] is NULL:
        del values[NULL_IS_ABOVE_CALLEE]
    if any(value is NULL or getattr(value, "may_be_unbound", False) for value in values):
        raise Unconfirmed("NULL is used as a value")
    return values


def call(objects: Objects, op: Op) -> Effect | None:
    frame = objects.frame
    if op.name == "CALL_SUPER":
        return _plain(objects, frame.top(3), (), 3)
    if op.name == "CALL":
        count, names = op.arg
        return _plain(objects, _without_null(frame.top(count + 2)), names, count + 2)
    if op.name == "CALL_KW":
        *values, last = frame.top(op.arg + 3)
        if not isinstance(last, Constant):
            raise Unconfirmed("the keywords of a call are not constant")
        return _plain(objects, _without_null(values), last.value, op.arg + 3)

    pops = 3 + (op.arg & 1)
    callee, packed, *mapping = _without_null(frame.top(pops))
    positional = objects.sequence(packed)
    named = objects.keywords(mapping[0]) if mapping else {}
    if positional is not None and named is not None:
        return _plain(objects, [callee, *positional, *named.values()], tuple(named), pops)
    # A call copies what it unpacks, so the kind and identity of a known container do not count.
    shape = (None if positional is None else len(positional), named and tuple(named))
    operands = [callee, *([packed] if positional is None else positional)]
    operands += mapping if named is None else named.values()
    return Effect("CALL_FUNCTION_EX", shape, operands, pops, (None,))


def _plain(
    objects: Objects, values: list[Value], names: tuple[str, ...], pops: int
) -> Effect | None:
    """A call, or the op that a builtin or a method of a builtin container stands for."""
    frame, (callee, *arguments) = objects.frame, values
    if not names and (method := frame.items(callee, "method")):
        owner, name = method
        assert isinstance(name, Constant)
        growth = METHODS.get((owner.kind or "", name.value))
        if growth is None:
            is_join = owner is objects.constant("") and len(arguments) == 1
            if is_join and (parts := objects.sequence(arguments[0])) is not None:
                return Effect("BUILD_STRING", len(parts), list(parts), pops, (None,))
        elif len(arguments) == 1 + (growth == "MAP_ADD"):
            effect = objects.grow(growth, owner, arguments, pops, growth.startswith("LIST_EX"))
            if effect:
                effect.results = ("None",)
            else:
                frame.stack.append(objects.constant(None))
            return effect
    if not names and isinstance(callee, Constant):
        if callee.value is slice and len(arguments) in (2, 3):
            frame.replace_top(pops, objects.make("slice", arguments))
            return None
        if callee.value is iter and len(arguments) == 1:
            return Effect("GET_ITER", None, arguments, pops, (None,))
        if callee.value is tuple and len(arguments) == 1 and arguments[0].kind == "list":
            return objects.to_tuple(arguments[0], pops)
    return Effect("CALL", names, values, pops, (None,))
