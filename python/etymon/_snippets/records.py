"""What the extension needs from Python for the code of one set of types."""

from __future__ import annotations

import builtins
import os
import sys
import warnings
from collections.abc import Callable
from functools import cached_property, partial
from types import CellType, FunctionType
from typing import Any, NamedTuple

import numpy as np

from etymon import _core
from etymon._errors import EtymonError
from etymon._snippets import errors, externals, places, values
from etymon._snippets.foreign import ForeignUnit
from etymon._snippets.inputs import IMPLIED, Inputs
from etymon._snippets.module import write_module
from etymon._snippets.pieces import Piece, list_codes

# Compiles a function that a snippet has made, given the piece that it comes from.
Compiler = Callable[[FunctionType, Piece], Any]


def warn(message: str, place: errors.Place | None = None) -> None:
    caller = places.get_caller()
    file, line = (caller.f_code.co_filename, caller.f_lineno) if caller else ("<snippet>", 0)
    file, line = place[:2] if place else (file, line)
    registry = caller.f_globals.setdefault("__warningregistry__", {}) if caller else None
    warnings.warn_explicit(message, RuntimeWarning, file, line, registry=registry)


class _Deferred(NamedTuple):
    """A function among the variables of a result, which is made once they are all there."""

    number: int
    defaults: tuple[Any, ...]


class Record:
    warn = staticmethod(warn)

    def __init__(self, inputs: Inputs, notes: dict[str, Any], compiler: Compiler | None) -> None:
        self._inputs, self._sites, self._compiler = inputs, notes["sites"], compiler
        self._pieces: dict[int, Any] = {}
        self._frames: dict[object, tuple[bytes, str, int]] = {}
        self.signature, self.captured = inputs.signature, tuple(inputs.captured)
        self.is_long, self.uses_objects = notes["is_long"], notes["uses_objects"]
        self.object_inputs = [i for i, is_object in enumerate(notes["object_inputs"]) if is_object]
        # A list that is an object only by its use may hold anything.
        self.lists = {
            index: token
            for index, token in inputs.lists.items()
            if index not in self.object_inputs or token == b"o"
        }
        self.constants = tuple(self._resolve(*text.split(":", 1)) for text in notes["constants"])
        self.defines_functions = bool(self._pieces and compiler)

    def note_write(self, tensor: Any) -> None:
        sys.modules["torch"].autograd.graph.increment_version(tensor)

    def warn_at(self, site: int) -> None:
        """Does what ``np.errstate`` says for an element that wrapped or was divided by zero."""
        number, line, column, _, setting, message = self._sites[site - 1]
        action = dict(np.geterr())[setting]
        if action == "ignore":
            return
        place = self._inputs.units[number].locate(line, column - 1)
        if action == "raise":
            raise FloatingPointError(place.add_to(message))
        warn(message + place.remark, place)

    def make_error(self, site: int, kind: str, message: str, is_caught: bool, *shown: int) -> Any:
        """One that the snippet catches is as Python has it. Any other starts with its place."""
        number, line, column, _, own_kind, own_message = self._get_site(site)
        unit = self._inputs.units[number]
        if own_kind:
            kind, message = own_kind, own_message
            for index, value in enumerate(shown):
                message = message.replace(f"{{{index}}}", str(value))
        elif isinstance(unit, ForeignUnit) and not kind:
            return EtymonError(unit.place_message(message))
        if is_caught and kind == "ZeroDivisionError" and own_message and not own_kind:
            message = _word_error(own_message)
        if is_caught and kind.strip("!"):
            return getattr(builtins, kind.strip("!"))(*filter(None, [message]))
        # A kind after "!" is a mistake that the types alone show.
        is_ours = kind[:1] in ("", "!")
        error = errors.get_refusal_class(kind[1:]) if is_ours else getattr(builtins, kind)
        message = message or "the assertion failed" * (kind == "AssertionError")
        return error(unit.locate(max(line, 1), max(column - 1, 0)).add_to(message))

    def locate(self, site: int) -> tuple[bytes, str, int]:
        """The file, the function and the line of a site, for a traceback."""
        caller = places.get_caller()
        key = site, caller and (caller.f_code.co_filename, caller.f_lineno)
        if key not in self._frames:
            number, line, _, function, _, _ = self._get_site(site)
            file, shift = self._inputs.units[number].place_lines(line := max(line, 1))
            self._frames[key] = os.fsencode(file), function, line + shift
        return self._frames[key]

    def make_namespace(self, given: tuple[Any, ...]) -> dict[str, Any]:
        """The globals of the code that CPython runs for a snippet: the values of its free names."""
        namespace: dict[str, Any] = {"__name__": "__snippet__", "__builtins__": builtins}
        root = self._inputs.units[0]
        for (unit, name), value in zip(self._inputs.indices, given, strict=True):
            if unit is root and value is not values.MISSING:
                namespace[name] = value
            elif unit is root and name in IMPLIED:
                namespace[name] = values.KNOWN_MODULES[IMPLIED[name]]
        return namespace

    def finish(self, result: Any, namespace: dict[str, Any]) -> Any:
        """Makes and compiles the functions that a snippet returns."""
        if type(result) is not dict:
            return self._compile(result)
        cells = {name: CellType(value) for name, value in result.items()}
        for name, value in result.items():
            if type(value) is _Deferred:
                code, _, _, _ = self._pieces[value.number]
                closure = tuple(cells.setdefault(x, CellType()) for x in code.co_freevars)
                value = FunctionType(code, namespace, closure=closure)(*value.defaults)
                cells[name].cell_contents = value
            if type(value) is FunctionType:
                result[name] = self._compile(value)
        return result

    @cached_property
    def _walked(self) -> list[Piece]:
        return write_module(self._inputs)[1].pieces

    def _compile(self, value: Any) -> Any:
        if type(value) is FunctionType and self._compiler:
            for number, (code, _, _, _) in self._pieces.items():
                if any(each is value.__code__ for each in list_codes(code)):
                    return self._compiler(value, self._walked[number])
        return value

    def _get_site(self, site: int) -> tuple[int, int, int, str, str, str]:
        """A site below 1 is the negated line of the user's MLIR."""
        name = self._inputs.units[0].name
        return tuple(self._sites[site - 1]) if site > 0 else (0, -site, 0, name, "", "")

    def _resolve(self, kind: str, text: str) -> Any:
        if kind == "function":
            unit = self._inputs.units[int(text)]
            jitted = (x for x in self._inputs.statics if isinstance(x, _core.Dispatcher))
            return next(each for each in jitted if getattr(each, "_unit", None) is unit)
        if kind not in ("code", "deferred"):
            return externals.resolve(kind, text)
        number = int(text.removeprefix("code:"))
        if number not in self._pieces:
            self._pieces[number] = self._walked[number].compile()
        return self._pieces[number] if kind == "code" else partial(_Deferred, number)


def _word_error(example: str) -> str:
    """Each version of Python has its own words for each kind of division."""
    try:
        return str(eval(example))
    except ZeroDivisionError as error:
        return str(error)
