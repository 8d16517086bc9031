"""Gathers all that a call reads: its values, and the free names of the functions it reaches."""

from __future__ import annotations

from collections.abc import Sequence
from types import ModuleType
from typing import Any

from etymon import _core
from etymon._snippets import types, values
from etymon._snippets.errors import Refusal
from etymon._snippets.types import Static, Type
from etymon._snippets.units import FunctionUnit, Unit

# A snippet may use these without an import.
_IMPLIED = {"math": "math", "np": "numpy"}


class Inputs:
    """The inputs in the order in which the extension passes them."""

    def __init__(self, root: Unit, names: Sequence[str], given: Sequence[Any]) -> None:
        self.units = [root]
        self.types: list[Type] = []
        # The first word of each input, and last of what follows them.
        self.offsets = [0]
        self.indices: dict[tuple[Unit, str], int] = {}
        self.signature = b""
        # Where the extension finds each input after the given ones.
        self.captured: list[tuple[Any, str]] = []
        # The signature has the addresses of these.
        self.statics: list[Any] = []
        self.has_namespaces = self.has_tensors = False
        # That of torch, which the token of each tensor has.
        self.default_dtype = types.FLOAT32
        self._pending: list[tuple[Unit, str, Any, str]] = []
        self._called: set[Unit] = set()

        if isinstance(root, FunctionUnit):
            self._add_free_names(root)
        for name, value in zip(names, given, strict=True):
            self._add(root, name, value)
        for unit, name, holder, key in self._pending:
            self.captured.append((holder, key))
            self._add(unit, name, values.look_up(key, holder))
        # As the extension's `Variant::run` lays them out: the site of a warning, a mark for
        # writes to the snippet's own tensors and one for each input, and the results.
        self.warning_word = self.offsets[-1]
        self.marks_word = self.warning_word + 1
        self.results_word = self.marks_word + 1 + len(self.types)

    def describe(self) -> str:
        """All that the code depends on, and nothing that differs between processes."""
        numbers = {unit: number for number, unit in enumerate(self.units)}

        def describe_type(type: Type) -> object:
            if isinstance(type, Static) and isinstance(type.what, Unit):
                return numbers[type.what]
            return type

        units = [(type(u).__name__, u.text, u.options, u.keeps_unread) for u in self.units]
        names = [(numbers[unit], name, index) for (unit, name), index in self.indices.items()]
        return ascii(
            (units, names, self.offsets, self.default_dtype, list(map(describe_type, self.types)))
        )

    def _add_free_names(self, unit: FunctionUnit) -> None:
        self._pending += [(unit, name, unit.get_holder(name), name) for name in unit.free]

    def _add(self, unit: Unit, name: str, value: Any) -> None:
        token, words = _core.get_token(value)
        type = values.get_type(value, token)
        if token.startswith(types.TORCH.encode()):
            self.has_tensors = True
            self.default_dtype = values.DTYPES_BY_CODE[token[5:]]
        if token.startswith(b"s"):
            self.statics.append(value)
        if type is types.UNBOUND and name in unit.free:
            if name not in _IMPLIED:
                raise Refusal(f"name '{name}' is not defined", "NameError", unit.free[name], unit)
            type = Static("module", _IMPLIED[name])
        elif isinstance(getattr(value, "_unit", None) if token[:1] == b"s" else None, Unit):
            type = Static("function", self._add_function(value._unit))
        elif isinstance(value, ModuleType) and not isinstance(type, Static):
            type = Static("namespace", (unit, name))
            self._add_members(unit, name, value)
        self.indices[unit, name] = len(self.types)
        self.types.append(type)
        self.signature += token
        self.offsets.append(self.offsets[-1] + words)

    def _add_function(self, unit: FunctionUnit) -> Unit:
        if unit not in self.units:
            self.units.append(unit)
            self._add_free_names(unit)
        if unit not in self._called:
            self._called.add(unit)
            self._pending += [(unit, f"={name}", unit.defaults, name) for name in unit.defaults]
        return unit

    def _add_members(self, unit: Unit, name: str, module: ModuleType) -> None:
        self.has_namespaces = True
        prefix = tuple(name.split("."))
        paths = {path for scope in unit.scope.walk() for path in scope.paths}
        for path in sorted(path for path in paths if path[:-1] == prefix):
            self._pending.append((unit, ".".join(path), vars(module), path[-1]))
