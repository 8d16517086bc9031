"""Chooses the names in the source, and remembers what each one stands for."""

import ast
import keyword
import math
import re
import unicodedata
from collections.abc import Hashable
from types import CodeType
from typing import Any

from etymon._decompiler import constants
from etymon._decompiler.nodes import Temporary
from etymon._decompiler.signature import all_code, needs_future_annotations

_BUILTINS = {
    id(value): value.__name__ for value in (iter, slice, tuple, AssertionError, NotImplementedError)
}
_MAX_INT_BITS = 2000
"""Python may be set to refuse literals of more than 640 digits."""


def is_identifier(name: str) -> bool:
    is_reserved = keyword.iskeyword(name) or name == "__debug__"
    return name.isidentifier() and not is_reserved and unicodedata.is_normalized("NFKC", name)


def _is_negative(number: float) -> bool:
    return math.copysign(1, number) < 0


class Names:
    def __init__(self, code: CodeType) -> None:
        self._taken: set[str] = set()
        for part in all_code(code):
            self._taken.update(part.co_names, part.co_varnames, part.co_cellvars, part.co_freevars)
        self._chosen: dict[Hashable, str] = {}
        self._numbers: dict[str, int] = {}
        self.aliases: dict[str, str] = {}
        """Names that are not identifiers."""
        self.globals: dict[str, str] = {}
        """Global names that a variable hides."""
        self.functions: dict[str, str] = {}
        """The own names of functions that are defined under another."""
        self.constants: dict[str, Any] = {}
        self.class_lines: list[int] = []
        """The first line of each class, in the order of the source."""
        self.has_future_annotations = needs_future_annotations(code)

    def annotation(self, written: ast.expr) -> ast.expr:
        """Under ``from __future__ import annotations``, the compiler adds the quotes."""
        match written:
            case ast.Constant(value=str(text)) if self.has_future_annotations:
                return ast.parse(text, mode="eval").body
        return written

    def fresh(self, hint: str, is_numbered: bool = False) -> str:
        stem = re.sub(r"\W|^(?=\d)", "_", hint, flags=re.ASCII)
        # In a class, two underscores would be mangled.
        name = stem = re.sub(r"^__+", "_", stem)
        while is_numbered or name in self._taken or not is_identifier(name):
            self._numbers[stem] = self._numbers.get(stem, 0) + 1
            name, is_numbered = f"{stem}{'_' * (stem != 't')}{self._numbers[stem]}", False
        self._taken.add(name)
        return name

    def _once(self, key: Hashable, hint: str, is_numbered: bool = False) -> str:
        if key not in self._chosen:
            self._chosen[key] = self.fresh(hint, is_numbered)
        return self._chosen[key]

    def identifier(self, name: str) -> str:
        if is_identifier(name):
            return name
        alias = self._once(("alias", name), name)
        self.aliases[alias] = name
        return alias

    def hidden_global(self, name: str) -> str:
        alias = self._once(("global", name), f"global_{name}")
        self.globals[alias] = name
        return alias

    def temporary(self, temporary: Temporary) -> str:
        return self._once(temporary, temporary.hint, temporary.hint == "t")

    def constant(self, value: Any) -> ast.expr:
        """A literal if there is one, or else a name."""
        kind = type(value)
        if kind is tuple and constants.leaves(value) is not None:
            return ast.Tuple([self.constant(item) for item in value])
        if (kind is int and value.bit_length() <= _MAX_INT_BITS) or (
            kind is float and value == value
        ):
            is_negative = value < 0 if kind is int else _is_negative(value)
            number = ast.Constant(abs(value))
            return ast.UnaryOp(ast.USub(), number) if is_negative else number
        if kind is complex and (literal := self._complex(value)):
            return literal
        if constants.is_scalar(value) and kind not in (int, float, complex):
            return ast.Constant(value)
        builtin = _BUILTINS.get(id(value))
        name = self._once(("constant", id(value)), builtin or "constant", builtin is None)
        self.constants[name] = value
        return ast.Name(name)

    def _complex(self, value: complex) -> ast.expr | None:
        if not math.isfinite(value.real) or not math.isfinite(value.imag):
            return None
        part = complex(0, abs(value.imag))
        imaginary, real = ast.Constant(part), self.constant(value.real)
        forms = [
            (part, imaginary),
            (-part, ast.UnaryOp(ast.USub(), imaginary)),
            (value.real + part, ast.BinOp(real, ast.Add(), imaginary)),
            (value.real - part, ast.BinOp(real, ast.Sub(), imaginary)),
        ]
        key = constants.key(value)
        return next((form for result, form in forms if constants.key(result) == key), None)

    def legend(self) -> list[str]:
        """Comments that explain the names which the source does not define."""
        lines = [f"{alias} stands for the name {name!r}" for alias, name in self.aliases.items()]
        lines += [f"{alias} stands for the global {name!r}" for alias, name in self.globals.items()]
        lines += [
            f"{name} stands for {constants.describe(v)}" for name, v in self.constants.items()
        ]
        return [constants.comment(line) for line in lines]
