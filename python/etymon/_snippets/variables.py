"""The variables of a function. Each has a slot for every type that it takes, and a tag."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import TypeAlias

from etymon._snippets import types
from etymon._snippets.builder import Builder
from etymon._snippets.errors import Refusal
from etymon._snippets.types import I64, UNBOUND, Opaque, Type, Union, Value

# The types that each variable may have at some point of a function.
Environment: TypeAlias = dict[str, Type]


def merge(environments: Iterable[Environment]) -> Environment:
    first, *others = environments
    merged = dict(first)
    for other in others:
        for name in {**merged, **other}:
            ours, theirs = merged.get(name, UNBOUND), other.get(name, UNBOUND)
            merged[name] = ours if ours is theirs else types.join([ours, theirs])
    return merged


class Variables:
    def __init__(self, b: Builder) -> None:
        self.b = b
        self.environment: Environment = {}
        # Those that the function never assigns need no slots.
        self.fixed: dict[str, Value] = {}
        self._slots: dict[tuple[str, Hashable], list[str]] = {}
        self._tags: dict[str, str] = {}

    def load(self, variable: str) -> Value:
        """The variable as it is, even if unbound."""
        if variable in self.fixed:
            return self.fixed[variable]
        type = self.environment.get(variable, UNBOUND)
        slots = [self._get_tag(variable)] if isinstance(type, Union) else []
        for member in types.get_places(type).values():
            slots += self._get_slots(variable, member)
        return Value(type, tuple(map(self.b.load, slots, type.parts)))

    def store(self, variable: str, value: Value) -> None:
        b = self.b
        b.retain(value)
        b.store(b.get_tag(value), self._get_tag(variable), I64)
        for member in types.split(value):
            slots = self._get_slots(variable, member.type)
            owners = types.get_owners(Value(member.type, tuple(slots)))
            for slot, part, type in zip(slots, member.parts, member.type.parts, strict=True):
                if slot in owners:
                    b.release(slot, part)
                else:
                    b.store(part, slot, type)
        self.environment[variable] = value.type

    def _get_tag(self, variable: str) -> str:
        if variable not in self._tags:
            self._tags[variable] = self.b.slot(I64, self.b.get_tag(Value(UNBOUND)))
        return self._tags[variable]

    def _get_slots(self, variable: str, type: Type) -> list[str]:
        key = variable, types.get_place(type)
        if key not in self._slots:
            slots = [self.b.slot(part, self.b.zero(part)) for part in type.parts]
            self.b.owners += types.get_owners(Value(type, tuple(slots)))
            self._slots[key] = slots
        return self._slots[key]


def require_usable(b: Builder, value: Value, name: str) -> Value:
    """Raises if what ``name`` holds is unbound, or of no type of the language."""
    problems: dict[Type, tuple[str, str]] = {}
    for member in types.get_members(value.type):
        if member == UNBOUND:
            problems[member] = "UnboundLocalError", f"'{name}' is read before it is assigned"
        elif isinstance(member, Opaque):
            problems[member] = member.error, f"'{name}' {member.reason}"
    usable = [member for member in types.get_members(value.type) if member not in problems]
    for member, (kind, message) in reversed(problems.items()):
        if not usable:
            raise Refusal(message, kind)
        tag = b.get_tag(Value(member))
        b.require(b.compare("ne", value.name, tag), f"!{kind}", message)
    return b.convert(value, types.join(usable))
