"""Compiles a snippet or a function for the types of a call, or takes it from the cache."""

from __future__ import annotations

import builtins
import json
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from etymon import _core
from etymon._errors import EtymonError
from etymon._snippets import entry, errors, places, values
from etymon._snippets.foreign import ForeignUnit
from etymon._snippets.inputs import Inputs
from etymon._snippets.types import Array, Dtype
from etymon._snippets.units import Unit

# A function that is defined anew for each call must not pile up variants.
MAX_VARIANTS = 64


def _identify_front_end() -> str:
    """The extension's key covers its own build, but not these files as they were imported."""
    with os.scandir(os.path.dirname(__file__)) as entries:
        files = {entry.name: entry.stat() for entry in entries if entry.name.endswith(".py")}
    stamps = sorted((name, status.st_size, status.st_mtime_ns) for name, status in files.items())
    return f"{sys.version} {np.__version__} {stamps}"


_FRONT_END = _identify_front_end()


def warn(message: str, place: errors.Place | None = None) -> None:
    caller = places.get_caller()
    file, line = (caller.f_code.co_filename, caller.f_lineno) if caller else ("<snippet>", 0)
    file, line = place[:2] if place else (file, line)
    registry = caller.f_globals.setdefault("__warningregistry__", {}) if caller else None
    warnings.warn_explicit(message, RuntimeWarning, file, line, registry=registry)


class Record:
    """What the extension needs from Python when a variant's call ends."""

    warn = staticmethod(warn)

    def __init__(self, inputs: Inputs, notes: dict[str, Any]) -> None:
        self.units, self.statics = inputs.units, inputs.statics
        self.sites, self.variables = notes["sites"], notes["variables"]
        self.arrays = [Array(kind, Dtype(*dtype), *rest) for kind, dtype, *rest in notes["arrays"]]

    def make_array(self, number: int, owner: Any, fields: list[int]) -> Any:
        return values.make_array(self.arrays[number], owner, fields)

    def note_write(self, tensor: Any) -> None:
        sys.modules["torch"].autograd.graph.increment_version(tensor)

    def warn_at(self, site: int) -> None:
        """Does what ``np.errstate`` says for an element that wrapped or was divided by zero."""
        number, line, column, setting, message = self.sites[site - 1]
        action, unit = dict(np.geterr())[setting], self.units[number]
        if action == "ignore":
            return
        place = unit.locate(line, column)
        if action == "raise":
            raise errors.make_error(FloatingPointError, message, place, unit.name)
        warn(message + place.remark, place)

    def make_error(self, site: int, kind: str, message: str, *shown: int) -> Exception:
        """A site below 1 is the negated line of the user's MLIR. A kind after "!" is Etymon's."""
        number, line, column, own_kind, own_message = (
            self.sites[site - 1] if site > 0 else (0, max(-site, 1), 0, "", "")
        )
        unit = self.units[number]
        if own_kind:
            kind, message = own_kind, own_message.format(*shown)
        elif isinstance(unit, ForeignUnit) and not kind:
            return EtymonError(unit.place_message(message))
        is_ours = kind[:1] in ("", "!")
        error = errors.get_refusal_class(kind[1:]) if is_ours else getattr(builtins, kind)
        return errors.make_error(error, message, unit.locate(line, column), unit.name)


class Dispatcher(_core.Dispatcher):
    """The extension calls the variant that fits, and ``_specialize`` if there is none."""

    _unit: Unit

    def __init__(
        self,
        names: Sequence[str],
        positions: tuple[int, int] = (0, 0),
        defaults: dict[str, Any] | None = None,
        folder: bytes = b"",
    ) -> None:
        self._names, self._folder = tuple(names), folder
        self._variants: list[_core.Variant] = []
        super().__init__(self._names, *positions, defaults or {}, self._variants)

    def _generate(self, inputs: Inputs, with_locations: bool = False) -> entry.Generated:
        body = self._unit.call if isinstance(self._unit, ForeignUnit) else entry.call_root
        return entry.generate(inputs, body, with_locations)

    def _show(self, given: Sequence[Any]) -> str:
        unit = self._unit
        with unit.placing_errors():
            generated = self._generate(Inputs(unit, self._names, given), with_locations=True)
        kernels = [unit.text] if isinstance(unit, ForeignUnit) else generated.kernels
        nested = (f"module @kernel{n} {{\n{text}}}\n" for n, text in enumerate(kernels))
        return generated.text + "".join(nested)

    def _specialize(self, given: list[Any], quiet: bool, force: bool) -> _core.Variant:
        unit = self._unit
        foreign = unit.text if isinstance(unit, ForeignUnit) and not unit.is_kernel else ""

        def generate() -> tuple[str, str, bool, str]:
            text, _, notes = self._generate(inputs)
            return text, foreign, unit.options.checks, notes

        with unit.placing_errors():
            inputs = Inputs(unit, self._names, given)
            identity = _FRONT_END + inputs.describe()
            try:
                code = _core.compile_snippet(identity, self._folder, force, generate)
            except EtymonError as error:
                if isinstance(unit, ForeignUnit):
                    raise type(error)(unit.place_message(str(error))) from None
                raise
            finally:
                troubles = _core.take_cache_warnings()
        notes = json.loads(code.notes())
        code.set_kernels(notes["kernels"])
        variant = _core.Variant(
            code,
            inputs.signature,
            notes["result_words"],
            notes["is_long"],
            tuple(inputs.captured),
            Record(inputs, notes),
        )
        self._variants[:] = [variant, *self._variants[: MAX_VARIANTS - 1]]
        if not quiet:
            for message in troubles:
                warn(message)
            for number, line, column, message in notes["warnings"]:
                place = inputs.units[number].locate(line, column)
                warnings.warn_explicit(
                    message + place.remark, SyntaxWarning, place.file, place.line
                )
        return variant


class Snippet(Dispatcher):
    def __init__(self, unit: Unit, names: Sequence[str], folder: bytes = b"") -> None:
        super().__init__(names, folder=folder)
        self._unit = unit
