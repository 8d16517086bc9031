"""Writes the MLIR text of one function."""

from __future__ import annotations

import ast
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from etymon._snippets import types
from etymon._snippets.errors import Limit, Refusal
from etymon._snippets.types import I1, I64, POINTER, Type, Union, Value
from etymon._snippets.units import Unit

if TYPE_CHECKING:
    from etymon._snippets.module import Module

NOTHING = Value(types.NONE)


class Dead(Exception):
    """The block has ended, and nothing follows it."""


class Builder:
    """Constants and stack slots go to the first block, so they can be used anywhere."""

    def __init__(self, module: Module, unit: Unit, node: ast.AST) -> None:
        self.module = module
        # Where errors are reported. In the library, that stays the user's call.
        self.unit, self.node = unit, node
        self.checks = unit.options.checks
        self.in_library = False
        self.prologue: list[str] = []
        self.lines: list[str] = []
        # Slots with references, all of which are given up when the function returns.
        self.owners: list[str] = []
        # Those of them that the end of the statement gives up.
        self.temporaries: list[str] = []
        # Counts the loops and calls, whose time has no bound.
        self.long_steps = 0
        # A slot with the site of the last warning, which goes to the caller on return.
        self.warning = ""
        self._constants: dict[str, str] = {}
        self._count = 0

    def fresh(self, prefix: str = "%v") -> str:
        self._count += 1
        return f"{prefix}{self._count}"

    def emit(self, text: str) -> None:
        self.lines.append(f"  {text}{self.module.get_location(self.unit, self.node)}")

    def op(self, text: str) -> str:
        name = self.fresh()
        self.emit(f"{name} = {text}")
        return name

    def arith(self, name: str, left: str, right: str, type: str = I64) -> str:
        return self.op(f"arith.{name} {left}, {right} : {type}")

    def compare(self, predicate: str, left: str, right: str) -> str:
        return self.op(f"arith.cmpi {predicate}, {left}, {right} : i64")

    def select(self, condition: str, yes: str, no: str, type: str = I64) -> str:
        return self.op(f"arith.select {condition}, {yes}, {no} : {type}")

    def cast(self, name: str, value: str, source: str, target: str) -> str:
        if source == target:
            return value
        return self.op(f"{name if '.' in name else 'arith.' + name} {value} : {source} to {target}")

    def all(self, conditions: Sequence[str]) -> str:
        result = self.constant(True).name
        for index, condition in enumerate(conditions):
            result = self.arith("andi", result, condition, I1) if index else condition
        return result

    def once(self, text: str) -> str:
        """Emits an op without effects at the start of the function."""
        if text not in self._constants:
            self._constants[text] = self.fresh()
            self.prologue.append(f"  {self._constants[text]} = {text}")
        return self._constants[text]

    def integer(self, value: int) -> str:
        return self.once(f"arith.constant {value} : i64")

    def real(self, value: float) -> str:
        text = f"{value:.17e}" if value - value == 0 else "0x" + struct.pack(">d", value).hex()
        return self.once(f"arith.constant {text} : f64")

    def zero(self, type: str) -> str:
        if type == POINTER:
            return self.once(f"llvm.mlir.zero : {POINTER}")
        literal = "0" if type.startswith("i") else "0.0"
        return self.once(f"arith.constant {literal} : {type}")

    def constant(self, value: Any) -> Value:
        if isinstance(value, bool):
            return Value(types.BOOL, (self.once(f"arith.constant {str(value).lower()}"),), value)
        if isinstance(value, int):
            if not -(1 << 63) <= value < 1 << 63:
                raise Refusal("the number does not fit a 64-bit int", "OverflowError")
            return Value(types.INT, (self.integer(value),), value)
        if isinstance(value, float):
            return Value(types.FLOAT, (self.real(value),), value)
        if isinstance(value, complex):
            return Value(types.COMPLEX, (self.real(value.real), self.real(value.imag)))
        return NOTHING

    def slot(self, type: str, initial: str | None = None, count: int = 1) -> str:
        size, name = self.integer(count), self.fresh()
        self.prologue.append(f"  {name} = llvm.alloca {size} x {type} : (i64) -> {POINTER}")
        if initial:
            self.prologue.append(f"  llvm.store {initial}, {name} : {type}, {POINTER}")
        return name

    def load(self, address: str, type: str, attributes: str = "") -> str:
        return self.op(f"llvm.load {address}{attributes} : {POINTER} -> {type}")

    def store(self, value: str, address: str, type: str, attributes: str = "") -> None:
        self.emit(f"llvm.store {value}, {address}{attributes} : {type}, {POINTER}")

    def offset(self, base: str, index: str | int, type: str = I64) -> str:
        operands = POINTER if isinstance(index, int) else f"{POINTER}, i64"
        return self.op(f"llvm.getelementptr {base}[{index}] : ({operands}) -> {POINTER}, {type}")

    def site(self, kind: str = "", message: str = "") -> int:
        return self.module.add_site(self.unit, self.node, kind, message)

    def checked(self) -> str:
        """The clause that makes an op of the snippet dialect raise as Python does."""
        return f" site {self.site()}" if self.checks else ""

    @contextmanager
    def unchecked(self) -> Iterator[None]:
        checks, self.checks = self.checks, False
        try:
            yield
        finally:
            self.checks = checks

    def require(self, ok: str, kind: str, message: str, *shown: str) -> None:
        """Raises ``kind`` unless ``ok``. Up to two ints replace ``{0}`` and ``{1}``."""
        first, second, *_ = *shown, self.integer(0), self.integer(0)
        if not shown:
            message = message.replace("{", "{{").replace("}", "}}")
        self.emit(f"snippet.check {ok}({first}, {second}) site {self.site(kind, message)}")

    def warn_if(self, condition: str, setting: str, message: str) -> None:
        """Has the call warn once it ends, as that ``setting`` of ``np.errstate`` says."""
        self.warning = self.warning or self.slot(I64, self.integer(0))
        site, last = self.integer(self.site(setting, message)), self.load(self.warning, I64)
        self.store(self.select(condition, site, last), self.warning, I64)

    def stop(self, kind: str, message: str) -> Dead:
        self.require(self.constant(False).name, kind, message)
        self.emit("llvm.unreachable")
        return Dead()

    def retain(self, value: Value) -> None:
        for owner in types.get_owners(value):
            self.emit(f"snippet.reference {owner} by 1")

    def release(self, slot: str, replacement: str | None = None) -> None:
        self.emit(f"snippet.reference {self.load(slot, I64)} by -1")
        self.store(replacement or self.integer(0), slot, I64)

    def adopt(self, value: Value) -> Value:
        """Takes over one reference to each array in ``value``, until the statement ends."""
        for owner in types.get_owners(value):
            slot = self.slot(I64, self.integer(0))
            self.owners.append(slot)
            self.temporaries.append(slot)
            self.release(slot, owner)
        return value

    def hold(self, value: Value) -> Value:
        self.retain(value)
        return self.adopt(value)

    def label(self) -> str:
        return self.fresh("^b")

    def enter(self, label: str, parts: Sequence[str] = ()) -> tuple[str, ...]:
        names = tuple(self.fresh() for _ in parts)
        arguments = ", ".join(map("{}: {}".format, names, parts))
        self.lines.append(f"{label}({arguments}):" if parts else f"{label}:")
        return names

    def jump(self, label: str, names: Sequence[str] = (), parts: Sequence[str] = ()) -> None:
        operands = f"({', '.join(names)} : {', '.join(parts)})" if names else ""
        self.emit(f"cf.br {label}{operands}")

    def branch(self, condition: str) -> tuple[str, str]:
        yes, no = self.label(), self.label()
        self.emit(f"cf.cond_br {condition}, {yes}, {no}")
        return yes, no

    @contextmanager
    def loop(self, count: str) -> Iterator[str]:
        """Runs the body for each index below ``count``."""
        self.long_steps += 1
        head = self.label()
        self.jump(head, [self.integer(0)], [I64])
        (index,) = self.enter(head, [I64])
        body, done = self.branch(self.compare("slt", index, count))
        self.enter(body)
        yield index
        self.jump(head, [self.increment(index)], [I64])
        self.enter(done)

    def increment(self, index: str) -> str:
        return self.op(f"arith.addi {index}, {self.integer(1)} overflow<nsw> : i64")

    def get_tag(self, value: Value) -> str:
        is_union = isinstance(value.type, Union)
        return value.name if is_union else self.integer(self.module.get_tag(value.type))

    def has_type(self, value: Value, type: Type) -> str:
        return self.compare("eq", self.get_tag(value), self.integer(self.module.get_tag(type)))

    def convert(self, value: Value, type: Type) -> Value:
        """Gives ``value`` more members, or drops those that it is known not to be."""
        if value.type == type:
            return value
        present = {types.get_place(member.type): member.parts for member in types.split(value)}
        parts = [self.get_tag(value)] if isinstance(type, Union) else []
        for place, member in types.get_places(type).items():
            parts += present.get(place) or map(self.zero, member.parts)
        return Value(type, tuple(parts))

    def either(self, test: Value, yes: Callable[[], Value], no: Callable[[], Value]) -> Value:
        if test.constant is not None:
            return yes() if test.constant else no()
        return self.choose([(lambda: test.name, yes), (str, no)])

    def choose(self, arms: Sequence[tuple[Callable[[], str], Callable[[], Value]]]) -> Value:
        """Runs the first arm whose condition holds, or else the last, and merges their values."""
        ends: list[tuple[int, Value]] = []
        for index, (condition, body) in enumerate(arms):
            rest = None
            if index < len(arms) - 1:
                taken, rest = self.branch(condition())
                self.enter(taken)
            try:
                value = self.module.force(self, body())
                ends.append((len(self.lines), value))
                self.lines.append("")
            except Dead:
                pass
            if rest:
                self.enter(rest)
        if not ends:
            raise Dead
        type, merge = types.join(value.type for _, value in ends), self.label()
        for line, value in ends:
            self.jump(merge, self.convert(value, type).parts, type.parts)
            self.lines[line] = self.lines.pop()
        return Value(type, self.enter(merge, type.parts))

    def dispatch(self, action: Callable[..., Value], *values: Value) -> Value:
        """Runs ``action`` on the members that ``values`` have at run time.

        A member that it refuses raises only if it occurs, unless it refuses them all.
        """
        index = next((i for i, v in enumerate(values) if isinstance(v.type, Union)), None)
        if index is None:
            return action(*values)
        members, node = types.split(values[index]), self.node
        refusals: list[Refusal] = []

        def attempt(member: Value) -> Value:
            mark, self.node = len(self.lines), node
            try:
                chosen = (*values[:index], member, *values[index + 1 :])
                return self.module.force(self, self.dispatch(action, *chosen))
            except Limit:
                raise
            except Refusal as refusal:
                refusals.append(refusal)
                if len(refusals) == len(members):
                    raise refusals[0] from None
                del self.lines[mark:]
                raise self.stop(f"!{refusal.kind}", refusal.message) from None

        tests = (partial(self.has_type, values[index], member.type) for member in members)
        return self.choose([(t, partial(attempt, m)) for t, m in zip(tests, members, strict=True)])

    def call_library(self, name: str, *arguments: Value) -> Value:
        return self.module.call_library(self, name, arguments)
