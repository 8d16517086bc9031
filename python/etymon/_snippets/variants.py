"""Compiles a snippet or a function for the types of a call, or takes it from the cache."""

from __future__ import annotations

import json
import os
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from etymon import _core
from etymon._errors import EtymonError
from etymon._snippets.errors import Refusal
from etymon._snippets.explanation import Explanation
from etymon._snippets.foreign import ForeignUnit
from etymon._snippets.inputs import Inputs
from etymon._snippets.module import write_module
from etymon._snippets.records import Compiler, Record, warn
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


class Dispatcher(_core.Dispatcher):
    """The extension calls the variant that fits, and ``_specialize`` if there is none."""

    _unit: Unit
    _compiler: Compiler | None = None

    def __init__(
        self,
        names: Sequence[str],
        positions: tuple[int, int] = (0, 0),
        defaults: dict[str, Any] | None = None,
        folder: bytes = b"",
    ) -> None:
        self._names, self._folder = tuple(names), folder
        self._variants: list[_core.Variant] = []
        super().__init__(self._names, *positions, defaults, self._variants)

    @contextmanager
    def _reading(self, given: Sequence[Any]) -> Iterator[Inputs]:
        """Gives each error of the compiler its place in the user's file."""
        unit = self._unit
        with unit.placing_errors():
            inputs = Inputs(unit, self._names, given)
            try:
                yield inputs
            except EtymonError as error:
                if found := re.match(r"<(\d+)>:(\d+):(\d+): (.*)", str(error)):
                    position = int(found[2]), int(found[3]) - 1
                    raise Refusal(found[4], "", position, inputs.units[int(found[1])]) from None
                if isinstance(unit, ForeignUnit):
                    raise type(error)(unit.place_message(str(error))) from None
                raise

    def _show(self, given: Sequence[Any]) -> str:
        with self._reading(given) as inputs:
            text, notes = _core.show_snippet(write_module(inputs, is_shown=True)[0])
        unit = self._unit
        kernels = [unit.text] if isinstance(unit, ForeignUnit) else json.loads(notes)["kernels"]
        return "\n".join([text, *(f"module @kernel{n} {{\n{x}}}\n" for n, x in enumerate(kernels))])

    def _explain(self, given: Sequence[Any]) -> Explanation:
        with self._reading(given) as inputs:
            text = write_module(inputs)[0]
            notes = json.loads(_core.show_snippet(text)[1])
        return Explanation(inputs.units, notes["objects"], text)

    def _specialize(self, given: list[Any], quiet: bool, force: bool) -> _core.Variant:
        unit = self._unit
        foreign = unit.text if isinstance(unit, ForeignUnit) and not unit.is_kernel else ""
        with self._reading(given) as inputs:
            try:
                code = _core.compile_snippet(
                    _FRONT_END + inputs.describe(),
                    self._folder,
                    force,
                    lambda: (write_module(inputs)[0], foreign, unit.options.checks),
                )
            finally:
                troubles = _core.take_cache_warnings()
            record = Record(inputs, json.loads(code.notes()), self._compiler)
        variant = _core.Variant(code, record)
        self._variants[:] = [variant, *self._variants[: MAX_VARIANTS - 1]]
        if not quiet:
            for message in troubles:
                warn(message)
            for each in inputs.units:
                for place in each.find_dead_code():
                    message = f"this code never runs{place.remark}"
                    warnings.warn_explicit(message, SyntaxWarning, place.file, place.line)
        return variant
