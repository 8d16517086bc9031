"""The module of a snippet: one function for each helper and set of argument types.

Types flow forwards, but loops and recursion lead back. So the module is written again until
no loop has met a new type and no function has returned one.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from etymon import _core
from etymon._snippets import elementwise, prelude, types, variables
from etymon._snippets.builder import NOTHING, Builder, Dead
from etymon._snippets.errors import Limit, Place, Refusal
from etymon._snippets.inputs import Inputs
from etymon._snippets.scopes import Scope
from etymon._snippets.statements import Statements
from etymon._snippets.types import I1, I64, NEVER, POINTER, Array, Element, Type, Value
from etymon._snippets.units import Unit
from etymon._snippets.variables import Environment

MAX_PASSES = 200
MAX_FUNCTIONS = 2000
MAX_LINES = 50_000


@dataclass
class Instance:
    """A function for some types, and what the passes so far have learnt of it."""

    unit: Unit
    scope: Scope
    symbol: str
    result: Type = NEVER
    heads: dict[ast.AST, Environment] = field(default_factory=dict)
    is_long: bool = False


class Module:
    def __init__(self, inputs: Inputs, with_locations: bool = False) -> None:
        self.inputs = inputs
        # Whether the functions being written take the inputs' last axes to have no gaps.
        self.is_dense = True
        self._places: dict[tuple[Unit, ast.AST], str] | None = {} if with_locations else None
        self._instances: dict[object, Instance] = {}
        self._tags: dict[Type, int] = {}
        self._start_pass()

    def _start_pass(self) -> None:
        # Each is a unit's number, a line, a column, an exception and a message.
        self.sites: dict[tuple[int, int, int, str, str], int] = {}
        self.warnings: dict[tuple[int, int, int, str], None] = {}
        self.kernels: dict[str, int] = {}
        self.refusals: list[Refusal] = []
        self._texts: dict[str, str] = {}
        self._active: list[Instance] = []
        self._lines = 0
        self._has_changed = False

    def write(self, write_entry: Callable[[], None]) -> str:
        for _ in range(MAX_PASSES):
            self._start_pass()
            write_entry()
            if self._has_changed:
                continue
            if self.refusals:
                raise self.refusals[0]
            return "".join(self._texts.values())
        raise Limit(f"the types have not settled after {MAX_PASSES} passes")

    def force(self, b: Builder, value: Value) -> Value:
        return elementwise.force(b, value)

    def get_tag(self, type: Type) -> int:
        return self._tags.setdefault(type, len(self._tags))

    def get_location(self, unit: Unit, node: ast.AST) -> str:
        if self._places is None:
            return ""
        if (unit, node) not in self._places:
            self._places[unit, node] = _format_location(unit.locate(*unit.get_position(node)))
        return self._places[unit, node]

    def add_site(self, unit: Unit, node: ast.AST, kind: str, message: str) -> int:
        site = (self.inputs.units.index(unit), *unit.get_position(node), kind, message)
        return self.sites.setdefault(site, len(self.sites) + 1)

    def warn(self, unit: Unit, node: ast.AST, message: str) -> None:
        self.warnings[self.inputs.units.index(unit), *unit.get_position(node), message] = None

    def add_kernel(self, text: str) -> int:
        return self.kernels.setdefault(text, len(self.kernels))

    def declare(self, text: str) -> None:
        self._texts[text] = f"{text}\n"

    def define(self, b: Builder, symbol: str, header: str) -> None:
        self._lines += len(b.lines)
        if self._lines > MAX_LINES:
            raise Limit(f"the code needs more than {MAX_LINES} ops", node=b.node, unit=b.unit)
        self._texts[symbol] = "\n".join([f"func.func {header} {{", *b.prologue, *b.lines, "}\n"])

    def add_result(self, instance: Instance, type: Type) -> Type:
        joined = types.join([instance.result, type])
        self._has_changed |= joined != instance.result
        instance.result = joined
        return joined

    def assume(self, instance: Instance, loop: ast.AST, entry: Environment) -> Environment:
        """The types at the head of a loop."""
        return variables.merge([entry, instance.heads.get(loop, entry)])

    def revise(
        self, instance: Instance, loop: ast.AST, assumed: Environment, found: Environment
    ) -> None:
        instance.heads[loop] = variables.merge([assumed, found])
        self._has_changed |= instance.heads[loop] != assumed

    def load_input(self, b: Builder, index: int) -> Value:
        type, parts = self.inputs.types[index], []
        # The halves of a complex element lie side by side.
        step = type.dtype.size // 2 if isinstance(type, Element) else 8
        for number, part in enumerate(type.parts):
            byte = 8 * self.inputs.offsets[index] + step * number
            address = b.once(f"llvm.getelementptr %words[{byte}] : ({POINTER}) -> {POINTER}, i8")
            name = b.once(f"llvm.load {address} : {POINTER} -> {I64 if part == I1 else part}")
            parts.append(b.once(f"arith.trunci {name} : i64 to i1") if part == I1 else name)
        value = Value(type, tuple(parts))
        if isinstance(type, Array) and types.has_strides(value) and type.rank:
            return Value(replace(type, is_dense=self.is_dense), value.parts)
        return value

    def read_input(self, b: Builder, unit: Unit, name: str) -> Value:
        if isinstance(unit, prelude.LibraryUnit):
            return prelude.read_name(name)
        value = self.load_input(b, self.inputs.indices[unit, name])
        return variables.require_usable(b, value, name.removeprefix("="))

    def call_library(self, b: Builder, name: str, arguments: Sequence[Value]) -> Value:
        unit = prelude.get_unit(name)
        return self.call(b, unit, unit.scope, arguments)

    def call(self, b: Builder, unit: Unit, scope: Scope, arguments: Sequence[Value]) -> Value:
        # The library's errors are the caller's, so each call has a function of its own.
        context = (b.unit, b.node, b.checks) if isinstance(unit, prelude.LibraryUnit) else None
        key = (scope, tuple(value.type for value in arguments), context, self.is_dense)
        if key not in self._instances:
            if len(self._instances) == MAX_FUNCTIONS:
                raise Limit(f"the code needs more than {MAX_FUNCTIONS} functions")
            name = re.sub(r"\W", "", scope.name, flags=re.ASCII)
            self._instances[key] = Instance(unit, scope, f"@py_{name}_{len(self._instances)}")
        instance, depth = self._instances[key], "%depth"
        if instance in self._active:
            instance.is_long, depth = True, b.op(f"snippet.descend %depth site {b.site()}")
        elif instance.symbol not in self._texts:
            self._write_function(instance, b, arguments)
        b.long_steps += instance.is_long

        result = () if instance.result == NEVER else instance.result.parts
        names = [b.fresh() for _ in result]
        operands = ["%words", depth, *(part for value in arguments for part in value.parts)]
        parts = [POINTER, I64, *(part for value in arguments for part in value.type.parts)]
        b.emit(
            f"{', '.join(names)}{' = ' * bool(names)}func.call {instance.symbol}"
            f"({', '.join(operands)}) : ({', '.join(parts)}) -> ({', '.join(result)})"
        )
        if instance.result == NEVER:
            b.emit("llvm.unreachable")
            raise Dead
        return b.adopt(Value(instance.result, tuple(names)))

    def _write_function(self, instance: Instance, caller: Builder, given: Sequence[Value]) -> None:
        unit, scope = instance.unit, instance.scope
        if isinstance(unit, prelude.LibraryUnit):
            b = Builder(self, caller.unit, caller.node)
            b.checks, b.in_library = caller.checks, True
        else:
            b = Builder(self, unit, scope.node)
        body, parameters = Statements(b, instance), [f"%words: {POINTER}", "%depth: i64"]
        names = [*map(scope.get_variable, scope.parameters), *scope.captures]
        assigned = set(map(scope.get_variable, scope.assigned))
        for variable, argument in zip(names, given, strict=True):
            value = Value(argument.type, tuple(b.fresh() for _ in argument.parts))
            parameters += map("{}: {}".format, value.parts, value.type.parts)
            if variable in assigned:
                body.variables.store(variable, value)
            else:
                body.variables.fixed[variable] = value

        self._active.append(instance)
        try:
            _write_body(self, body)
        except Dead:
            pass
        finally:
            self._active.pop()
        result = () if instance.result == NEVER else instance.result.parts
        if instance.result != NEVER:
            returned = b.enter(body.exit, result)
            for slot in b.owners:
                b.release(slot)
            if b.warning:
                word = b.offset("%words", self.inputs.warning_word)
                b.store(b.arith("maxsi", b.load(word, I64), b.load(b.warning, I64)), word, I64)
            b.emit(f"return {', '.join(returned)} : {', '.join(result)}" if result else "return")
        instance.is_long |= b.long_steps > 0
        attributes = "llvm.linkage = #llvm.linkage<internal>"
        attributes += ", snippet.fast_math" * (unit.options.fast_math)
        signature = f"({', '.join(parameters)}) -> ({', '.join(result)})"
        self.define(
            b, instance.symbol, f"private {instance.symbol}{signature} attributes {{{attributes}}}"
        )


def _write_body(module: Module, body: Statements) -> None:
    unit, scope = body.unit, body.scope
    if isinstance(scope.node, ast.FunctionDef):
        body.run_all(scope.node.body)
        body.leave(NOTHING)
    for name in scope.assigned:
        if (index := module.inputs.indices.get((unit, name))) is not None:
            body.variables.store(scope.get_variable(name), module.load_input(body.b, index))
    body.run_all(scope.node.body)
    loaded = (body.variables.load(scope.get_variable(name)) for name in get_variables(scope))
    body.leave(types.pack(loaded, "variables"))


def get_variables(scope: Scope) -> list[str]:
    return [name for name in scope.assigned if name.isidentifier()]


def _format_location(place: Place) -> str:
    return f" loc({_core.quote(place.file)}:{place.line}:{place.column})"
