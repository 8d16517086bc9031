"""Makes the search finite: where paths meet, their states become one that covers them all."""

from collections.abc import Callable, Hashable, Iterator

from etymon._decompiler.check.program import Program
from etymon._decompiler.check.values import NULL, Constant, Frame, Private, Symbol, Value
from etymon._decompiler.limits import Budget
from etymon._decompiler.ops import Variable

Pair = tuple[Frame, Frame]


def _may_be_unbound(value: Value) -> bool:
    return value is NULL or (isinstance(value, Symbol) and value.may_be_unbound)


def _covers(general: list[Value], specific: list[Value]) -> bool:
    """Whether some choice of values for the symbols of the first gives the second."""
    chosen: dict[Value, Value] = {}
    for old, new in zip(general, specific, strict=True):
        if chosen.setdefault(old, old if isinstance(old, Constant) else new) is not new:
            return False
        if old.kind not in (None, new.kind) or _may_be_unbound(new) > _may_be_unbound(old):
            return False
    return True


def _generalize(first: list[Value], second: list[Value]) -> Iterator[Value]:
    """Places are equal in the result only if they are equal in both lists."""
    symbols: dict[tuple[Value, Value], Value] = {}
    for old, new in zip(first, second, strict=True):
        if old is new:
            yield old
        else:
            kind = old.kind if old.kind == new.kind else None
            made = Symbol(kind, _may_be_unbound(old) or _may_be_unbound(new))
            yield symbols.setdefault((old, new), made)


class Joins:
    """The most general state so far of each pair of places, and shape of private objects."""

    def __init__(self, programs: tuple[Program, Program], budget: Budget) -> None:
        self._programs, self._budget = programs, budget
        self._variables = [sorted(program.variables) for program in programs]
        self._known: dict[Hashable, list[Value]] = {}

    def add(self, pair: Pair) -> tuple[Hashable, Pair] | None:
        """Gives the place and the state from which to go on, or None if it is covered."""
        shape: list[Hashable] = []
        leaves: list[Value] = []

        def record(value: Value) -> Value:
            leaves.append(value)
            return value

        pair = self._map(pair, record, shape)
        self._budget.spend(len(shape))
        place = tuple(shape)
        if (known := self._known.get(place)) is not None:
            if _covers(known, leaves):
                return None
            leaves = list(_generalize(known, leaves))
            general = iter(leaves)
            pair = self._map(pair, lambda _: next(general), [])
        self._known[place] = leaves
        return place, pair

    def _map(self, pair: Pair, change: Callable[[Value], Value], shape: list[Hashable]) -> Pair:
        first, second = (
            _map_frame(frame, program, variables, change, shape)
            for frame, program, variables in zip(pair, self._programs, self._variables, strict=True)
        )
        return first, second


def _map_frame(
    frame: Frame,
    program: Program,
    variables: list[Variable],
    change: Callable[[Value], Value],
    shape: list[Hashable],
) -> Frame:
    """Copies what is live, with each constant and symbol changed. Notes all else in ``shape``."""
    result = Frame(frame.index, {})
    numbers: dict[Private, int] = {}

    def visit(value: Value) -> Value:
        value = frame.resolve(value)
        if not isinstance(value, Private):
            shape.append(None)
            return change(value)
        if value in numbers:
            shape.append(numbers[value])
            return value
        numbers[value] = len(numbers)
        items = frame.items(value, value.kind) or ()
        # These hold constants that give the object its meaning.
        labels = {"method": items[1:], "function": items[:1], "dict": items[::2], "set": items}
        shape.append((value.kind, len(items), labels.get(value.kind)))
        result.heap[value] = tuple(map(visit, items))
        return value

    shape.append((frame.index, tuple(value is NULL for value in frame.stack)))
    result.stack = [visit(value) for value in frame.stack]
    result.handling = visit(frame.handling)
    for variable in variables:
        if not program.is_dead(variable, frame.index):
            value = frame.variables.get(variable, NULL)
            result.variables[variable] = visit(value)
            # A flag of the source says which way the original has taken, so it must stay known.
            if variable in program.flags and isinstance(value, Constant):
                shape.append((variable, value))
    return result
