"""The entry point of a snippet, which reads its inputs from words and writes its result to them."""

from __future__ import annotations

import ast
import json
from collections.abc import Callable
from dataclasses import astuple
from typing import NamedTuple

from etymon._snippets import numbers, types, variables
from etymon._snippets.arrays import View
from etymon._snippets.builder import NOTHING, Builder, Dead
from etymon._snippets.errors import Refusal
from etymon._snippets.inputs import Inputs
from etymon._snippets.module import Module, get_variables
from etymon._snippets.types import I1, I64, POINTER, Array, Record, Scalar, Tag, Type, Value

Body = Callable[[Builder], Value]


class Generated(NamedTuple):
    text: str
    kernels: list[str]
    # JSON, for `variants.Record`.
    notes: str


def call_root(b: Builder) -> Value:
    """Calls the snippet or the function that the inputs belong to."""
    module, unit = b.module, b.unit
    arguments = []
    for index, name in enumerate(unit.scope.parameters):
        assert isinstance(unit.scope.node, ast.FunctionDef)
        b.node = next(n for n in ast.walk(unit.scope.node.args) if getattr(n, "arg", "") == name)
        try:
            arguments.append(variables.require_usable(b, module.load_input(b, index), name))
        except Refusal as refusal:
            refusal.node = b.node
            raise
    b.node = unit.scope.node
    return module.call(b, unit, unit.scope, arguments)


def generate(inputs: Inputs, body: Body = call_root, with_locations: bool = False) -> Generated:
    module = Module(inputs, with_locations)
    writer = _EntryWriter(module, body)
    text = module.write(writer.write)
    notes = {
        "sites": list(module.sites),
        "warnings": list(module.warnings),
        "kernels": list(module.kernels),
        "arrays": [astuple(type) for type in writer.arrays],
        "variables": get_variables(inputs.units[0].scope),
        "result_words": writer.result_words,
        "is_long": writer.b.long_steps > 0,
    }
    return Generated(text, list(module.kernels), json.dumps(notes))


def _count_words(type: Type) -> int:
    if isinstance(type, types.Union):
        return max(map(_count_words, type.members), default=0)
    if isinstance(type, Record):
        return 2 + sum(map(_count_words, type.items))
    return 3 + len(type.parts)


class _EntryWriter:
    def __init__(self, module: Module, body: Body) -> None:
        self.module, self.body = module, body

    def write(self) -> None:
        module, unit = self.module, self.module.inputs.units[0]
        b = self.b = Builder(module, unit, unit.scope.node)
        self.arrays: dict[Array, int] = {}
        self.result_words = 0
        b.prologue.append("  %depth = arith.constant 0 : i64")
        self.cursor = b.slot(I64, b.integer(module.inputs.results_word))

        # LLVM vectorises a loop only if it knows the stride, so that case gets code of its own.
        gapless = []
        for index in range(len(module.inputs.types)):
            value = module.load_input(b, index)
            if types.has_strides(value) and (view := View.of(value)).shape:
                fits = b.compare("eq", view.strides[-1], b.integer(view.type.dtype.size))
                is_lone = b.compare("sle", view.shape[-1], b.integer(1))
                gapless.append(b.arith("ori", fits, is_lone, I1))
        test = numbers.make_bool(b.all(gapless)) if gapless else b.constant(True)
        try:
            b.either(test, lambda: self._run(is_dense=True), lambda: self._run(is_dense=False))
            b.emit("return")
        except Dead:
            pass
        module.define(b, "@etymon_main", f"@etymon_main(%words: {POINTER})")

    def _run(self, is_dense: bool) -> Value:
        self.module.is_dense = is_dense
        result = self.body(self.b)
        self.result_words = max(self.result_words, _count_words(result.type))
        try:
            return self._write_value(result, may_skip=False)
        except Refusal as refusal:
            returns = (n for n in ast.walk(self.b.unit.scope.node) if isinstance(n, ast.Return))
            refusal.node = next(returns, None)
            self.module.refusals.append(refusal)
            raise Dead from None

    def _write_words(self, *words: int | tuple[str, str]) -> None:
        b = self.b
        cursor = b.load(self.cursor, I64)
        start = b.offset("%words", cursor)
        for index, word in enumerate(words):
            name, type = (b.integer(int(word)), I64) if isinstance(word, int) else word
            if type == I1:
                name, type = b.cast("extui", name, I1, I64), I64
            b.store(name, b.offset(start, index), type)
        b.store(b.arith("addi", cursor, b.integer(len(words))), self.cursor, I64)

    def _write_value(self, value: Value, may_skip: bool) -> Value:
        if numbers.is_uint64(value):
            self._write_words(Tag.UNSIGNED, (value.name, I64))
            return NOTHING
        value = numbers.extend(self.b, value)
        type, parts = value.type, list(zip(value.parts, value.type.parts, strict=True))
        if isinstance(type, types.Union):
            return self.b.dispatch(lambda member: self._write_value(member, may_skip), value)
        if isinstance(type, Scalar):
            self._write_words(type.tag, *parts)
        elif isinstance(type, Array):
            number = self.arrays.setdefault(type, len(self.arrays))
            self._write_words(Tag.ARRAY, number, type.rank, *parts)
        elif isinstance(type, Record) and type.kind in ("tuple", "variables"):
            is_tuple = type.kind == "tuple"
            self._write_words(*((Tag.TUPLE, len(type.items)) if is_tuple else (Tag.VARIABLES,)))
            for item in types.unpack(value):
                self._write_value(item, may_skip=not is_tuple)
        elif may_skip:
            self._write_words(Tag.UNBOUND)
        else:
            raise Refusal(f"a {type} cannot be returned from compiled code", "TypeError")
        return NOTHING
