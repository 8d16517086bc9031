"""Runs a function on objects that log all that is done to them, and answer at random."""

import contextlib
import random
import sys
import types

MAX_EVENTS = 200


class Odd(Exception):
    pass


class Enough(BaseException):
    """Raised by every effect from some point on, so that each loop ends."""


class Trace:
    def __init__(self, seed):
        self.random, self.events = random.Random(seed), []

    def note(self, name, *operands):
        """Logs an effect, which sometimes raises."""
        if len(self.events) >= MAX_EVENTS:
            raise Enough
        self.events.append((name, show(operands), type(sys.exception()).__name__))
        if self.random.random() < 0.04:
            raise self.random.choice([KeyError, Odd, ValueError])

    def new(self):
        return Probe(self, len(self.events))


def show(value):
    if isinstance(value, Probe):
        return f"#{value._number}"
    if isinstance(value, slice):
        return show((value.start, value.stop, value.step))
    if isinstance(value, dict):
        return "dict", show(list(value.items()))
    if isinstance(value, list | tuple | set):
        return type(value).__name__, [show(item) for item in value]
    if isinstance(value, types.FunctionType):
        return value.__qualname__, show(value.__defaults__), show(value())
    return value if isinstance(value, str | int | None | type) else type(value).__name__


def _method(name, result=lambda probe: probe._trace.new()):
    def method(self, *operands, **named):
        self._trace.note(name, self, *operands, named)
        return result(self)

    return method


def _coin(probe):
    return probe._trace.random.random() < 0.5


def _items(probe):
    for _ in range(probe._trace.random.choice([0, 1, 2, 2, 2, 2])):
        probe._trace.note("next", probe)
        yield probe._trace.new()


async def _async_items(probe):
    for item in _items(probe):
        yield item


class Probe:
    def __init__(self, trace, number):
        vars(self).update(_trace=trace, _number=number)

    def keys(self):
        self._trace.note("keys", self)
        return ["u"]

    __bool__, __contains__ = _method("bool", _coin), _method("contains", _coin)
    __exit__, __iter__ = _method("exit", _coin), _method("iter", _items)
    __await__, __aiter__ = _method("await", _items), _method("aiter", _async_items)
    __repr__, __format__ = _method("repr", show), _method("format", show)
    __hash__ = _method("hash", lambda probe: probe._number)


_OTHERS = "add iadd imul isub lt le gt ge neg call enter aenter aexit"
_OTHERS += " getattr setattr getitem setitem delitem"
for _name in _OTHERS.split():
    setattr(Probe, f"__{_name}__", _method(_name))


def trace(code, seed):
    """All that a function of three arguments does, until it has done too much."""
    log = Trace(seed)
    function = types.FunctionType(code, {"g": Probe(log, -1), "Odd": Odd})
    try:
        result = function(Probe(log, -2), Probe(log, -3), Probe(log, -4))
        if isinstance(result, types.GeneratorType | types.CoroutineType):
            while True:
                log.events.append(("yield", show(result.send(None))))
                if len(log.events) > 2 * MAX_EVENTS:
                    break
        log.events.append(("return", show(result)))
    except StopIteration as end:
        with contextlib.suppress(Exception, Enough):
            log.events.append(("return", show(end.value)))
    except (Exception, Enough) as error:
        log.events.append(("raise", type(error), type(error.__context__)))
    return log.events[:MAX_EVENTS]
