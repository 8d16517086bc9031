"""Ops on lists, tuples, dicts, sets and functions.

Work on an object that no other code has seen is no effect: it may happen earlier or later, or in
another way. Each function here either does its op and gives None, or changes nothing and gives the
op's effect.
"""

from typing import Any

from etymon._decompiler import constants
from etymon._decompiler.check.values import NULL, Constant, Constants, Effect, Frame, Private, Value
from etymon._decompiler.limits import Budget, Unconfirmed
from etymon._decompiler.ops import FUNCTION_PARTS, Op

METHODS = {
    ("list", "append"): "LIST_APPEND",
    ("list", "extend"): "LIST_EXTEND",
    ("set", "add"): "SET_ADD",
    ("set", "update"): "SET_UPDATE",
    ("dict", "__setitem__"): "MAP_ADD",
}
GROWTH = {*METHODS.values(), "DICT_UPDATE", "DICT_MERGE"}


def is_plain(value: Value) -> bool:
    return isinstance(value, Constant) and constants.is_plain(value.value)


class Objects:
    def __init__(self, frame: Frame, constant: Constants, budget: Budget) -> None:
        self.frame, self.constant, self.budget = frame, constant, budget

    def sequence(self, value: Value) -> tuple[Value, ...] | None:
        """The items of a list or tuple, if they are known."""
        if isinstance(value, Constant) and type(value.value) is tuple:
            items: tuple[Value, ...] | None = tuple(map(self.constant, value.value))
        else:
            items = self.frame.items(value, "list", "tuple")
        self.budget.spend(len(items or ()))
        return items

    def keywords(self, value: Value) -> dict[str, Value] | None:
        """The entries of a private dict whose keys are distinct strings."""
        items = self.frame.items(value, "dict")
        if items is None:
            return None
        entries = {
            key.value: entry
            for key, entry in zip(items[::2], items[1::2], strict=True)
            if isinstance(key, Constant) and type(key.value) is str
        }
        return entries if 2 * len(entries) == len(items) else None

    def make(self, kind: str, items: list[Value] | tuple[Value, ...]) -> Value:
        if any(item is NULL for item in items):
            raise Unconfirmed("NULL is used as a value")
        if kind == "tuple":
            known = [item.value for item in items if isinstance(item, Constant)]
            if len(known) == len(items):
                self.budget.spend(len(items))
                return self.constant(tuple(known))
        if kind == "slice":
            items = (*items, self.constant(None))[:3]
        return self.frame.new(kind, items)

    def grow(
        self, name: str, into: Value, added: list[Value], pops: int, may_hide: bool = True
    ) -> Effect | None:
        """Adds to a container. A dict or set is a list of insertions, with their repeats."""
        frame = self.frame
        kind = {"LIST": "list", "SET": "set"}.get(name.split("_")[0], "dict")
        old = frame.items(into, kind)
        new: tuple[Value, ...] | None = tuple(added)
        if name in ("LIST_EXTEND", "SET_UPDATE"):
            new = self.sequence(added[0])
        elif name == "DICT_UPDATE":
            new = frame.items(added[0], "dict")
        elif name == "DICT_MERGE":
            mine, theirs = self.keywords(into), self.keywords(added[0])
            are_apart = mine is not None and theirs is not None and mine.keys().isdisjoint(theirs)
            new = frame.items(added[0], "dict") if are_apart else None
        if old is not None and new is not None and may_hide:
            hashed = {"list": (), "set": new, "dict": new[::2]}[kind]
            if all(map(is_plain, hashed)):
                assert isinstance(into, Private)
                self.budget.spend(len(old) // 16)
                frame.heap[into] = old + new
                frame.replace_top(pops)
                return None
        return Effect(name, None, [into, *added], pops)

    def _index(self, value: Value) -> Any:
        """An int or a slice of ints, if the value is known to be one."""
        parts = self.frame.items(value, "slice")
        known = [part.value for part in parts or [value] if isinstance(part, Constant)]
        if parts is None:
            return known[0] if known and type(known[0]) is int else None
        if len(known) == 3 and all(part is None or type(part) is int for part in known):
            return slice(*known) if known[2] is None else None
        return None

    def subscript(self, op: Op) -> Effect | None:
        frame, is_load = self.frame, op.name == "BINARY_SUBSCR"
        operands = frame.top(3 if op.name == "STORE_SUBSCR" else 2)
        effect = Effect(op.name, None, operands, len(operands), (None,) if is_load else ())
        owner, index = operands[-2], self._index(operands[-1])
        known = self.sequence(owner) if is_load else frame.items(owner, "list")
        if known is None or index is None:
            return effect
        items = list(known)
        if type(index) is int and not -len(items) <= index < len(items):
            return effect
        if is_load:
            if type(index) is int:
                frame.replace_top(2, items[index])
            elif owner.kind == "list":
                frame.replace_top(2, frame.new("list", items[index]))
            else:
                return effect
            return None
        if op.name == "DELETE_SUBSCR":
            del items[index]
        elif type(index) is int:
            items[index] = operands[0]
        elif (inserted := self.sequence(operands[0])) is not None:
            items[index] = inserted
        else:
            return effect
        assert isinstance(owner, Private)
        frame.heap[owner] = tuple(items)
        frame.replace_top(len(operands))
        return None

    def unpack(self, op: Op) -> Effect | None:
        (source,) = self.frame.top(1)
        count = op.arg if op.name == "UNPACK_SEQUENCE" else (op.arg & 255) + 1 + (op.arg >> 8)
        self.budget.spend(count)
        items = self.sequence(source)
        if op.name == "UNPACK_SEQUENCE" and items is not None and len(items) == count:
            self.frame.replace_top(1, *reversed(items))
            return None
        return Effect(op.name, op.arg, [source], 1, (None,) * count)

    def to_tuple(self, source: Value, pops: int) -> Effect | None:
        if (items := self.frame.items(source, "list")) is None:
            return Effect("LIST_TO_TUPLE", None, [source], pops, ("tuple",))
        self.frame.replace_top(pops, self.make("tuple", items))
        return None

    def make_function(self, flags: int) -> None:
        """Its items are the code, and one for each of FUNCTION_PARTS."""
        count = flags.bit_count() + 1
        *parts, code = self.frame.top(count)
        items = [parts.pop(0) if flags & bit else self.constant(None) for bit in FUNCTION_PARTS]
        self.frame.replace_top(count, self.frame.new("function", [code, *items]))

    def attribute(self, name: str) -> Effect | None:
        frame = self.frame
        (owner,) = frame.top(1)
        if (owner.kind, name) in METHODS or (name == "join" and owner is self.constant("")):
            frame.replace_top(1, frame.new("method", [owner, self.constant(name)]))
        elif name == "__closure__" and (function := frame.items(owner, "function")):
            frame.replace_top(1, function[-1])
        else:
            return Effect("LOAD_ATTR", name, [owner], 1, (None,))
        return None
