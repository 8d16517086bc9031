"""Gathers all that a call reads: its values, and the free names of the functions it reaches."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from types import ModuleType
from typing import Any

from etymon import _core
from etymon._snippets import values
from etymon._snippets.errors import Refusal
from etymon._snippets.units import FunctionUnit, Unit

# A snippet may use these without an import.
IMPLIED = {"math": "math", "np": "numpy"}
_NOTHING = '!py.record<"tuple">'


class Inputs:
    """The inputs in the order in which the extension passes them."""

    def __init__(self, root: Unit, names: Sequence[str], given: Sequence[Any]) -> None:
        self.units = [root]
        self.indices: dict[tuple[Unit, str], int] = {}
        # Where the extension finds each input after the given ones.
        self.captured: list[tuple[Any, str]] = []
        # The paths of the inputs that are `math`, NumPy, or members of those or of the builtins.
        self.known: dict[tuple[Unit, str], str] = {}
        self._values: list[Any] = []
        self._pending: list[tuple[Unit, str, Any, str]] = []
        self._called: set[Unit] = set()

        if isinstance(root, FunctionUnit):
            self._add_free_names(root)
        for name, value in zip(names, given, strict=True):
            self._add(root, name, value)
        for unit, name, holder, key in self._pending:
            self.captured.append((holder, key))
            self._add(unit, name, values.look_up(key, holder))

        tokens = _core.get_tokens(self._values)
        self.signature = b"".join(token for token, _, _ in tokens)
        # The signature has the addresses of these.
        self.statics = [
            x for x, (t, _, _) in zip(self._values, tokens, strict=True) if t[:1] == b"s"
        ]
        # For each list, the token of its items.
        self.lists = {index: items for index, (_, _, items) in enumerate(tokens) if items}
        self._is_aliased = root.is_timed or any(token == b"a" for token, _, _ in tokens)
        defaults = (token[5:] for token, _, _ in tokens if token.startswith(b"T"))
        self.torch_default = values.DTYPES_BY_CODE.get(next(defaults, b""), "float32")
        # Each as the attribute `py.inputs` has it.
        self.attributes = [
            self._describe(key, index, *tokens[index]) for key, index in self.indices.items()
        ]
        del self._values

    def describe(self) -> str:
        """All that the code depends on, and nothing that differs between processes."""
        units = [unit.describe() for unit in self.units]
        owners = [self.units.index(unit) for unit, _ in self.indices]
        return ascii((units, owners, self.attributes, self.torch_default))

    def _add_free_names(self, unit: FunctionUnit) -> None:
        self._pending += [(unit, name, unit.get_holder(name), name) for name in unit.free]

    def _add(self, unit: Unit, name: str, value: Any) -> None:
        self.indices[unit, name] = len(self._values)
        self._values.append(value)
        if value is values.MISSING and name in IMPLIED and name in unit.free:
            self.known[unit, name] = IMPLIED[name]
        elif path := values.identify(value):
            self.known[unit, name] = path
        elif isinstance(value, ModuleType):
            self._pending += _list_members(unit, name, value)
        elif callee := _get_unit(value):
            if callee not in self.units:
                self.units.append(callee)
                self._add_free_names(callee)
            if callee not in self._called:
                self._called.add(callee)
                self._pending += [(callee, f"={x}", callee.defaults, x) for x in callee.defaults]

    def _describe(
        self, key: tuple[Unit, str], index: int, token: bytes, word: int, items: bytes
    ) -> str:
        value, name, more = self._values[index], key[1].removeprefix("="), ""
        if token == values.FREED:
            reads = (x for x in ast.walk(key[0].node) if getattr(x, "id", "") == name)
            why = f"'{name}' has no memory for its elements, since its storage was shrunk"
            raise Refusal(why, "ValueError", next(reads, None), key[0])
        if key in self.known:
            type: str | None = f'!py.known<"{self.known[key]}">'
        elif callee := _get_unit(value):
            type = f'!py.closure<"unit{self.units.index(callee)}", {_NOTHING}, {_NOTHING}>'
        elif items and (item := values.get_item_type(items)):
            type, more = f"!py.list<{index}, {item}>", ", aliased" * self._is_aliased
            more += f", items = {values.get_type(items)}" * (items != b"e")
        else:
            type = None if items else values.get_type(token)
        if type is None:
            why = f"'{name}' {values.explain(value)}"
            type, more = "!py.object", f", why = {_core.quote(why)}"
        return f"{{name = {_core.quote(name)}, type = {type}, word = {word}{more}}}"


def _get_unit(value: Any) -> FunctionUnit | None:
    """That of a jitted function which compiled code can call."""
    unit = getattr(value, "_unit", None) if isinstance(value, _core.Dispatcher) else None
    return unit if isinstance(unit, FunctionUnit) and unit.is_plain else None


def get_path(node: ast.expr) -> str:
    """The text of a name with attributes, which starts with a dot if it is anything else."""
    if isinstance(node, ast.Attribute):
        return f"{get_path(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def _list_members(
    unit: Unit, name: str, module: ModuleType
) -> Iterator[tuple[Unit, str, Any, str]]:
    """The members of a module that are read when the call starts, as globals are.

    Those are its jitted functions, and its numbers and arrays if nothing else of it is used.
    """
    nodes = list(ast.walk(unit.node))
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    unexplained = sum(isinstance(node, ast.Name) and node.id == name for node in nodes)
    owners, data, functions = {name: module}, {}, {}
    # The innermost attributes come last.
    for node in reversed(attributes):
        if (owner := owners.get(get_path(node.value))) is None:
            continue
        path, value = get_path(node), vars(owner).get(node.attr, values.MISSING)
        if isinstance(value, ModuleType):
            owners[path] = value
        elif isinstance(node.ctx, ast.Load) and _get_unit(value):
            functions[path] = unit, path, vars(owner), node.attr
            unexplained -= 1
        elif isinstance(node.ctx, ast.Load) and _is_data(value):
            data[path] = unit, path, vars(owner), node.attr
            unexplained -= 1
    yield from (functions if unexplained else functions | data).values()


def _is_data(value: Any) -> bool:
    ((token, _, _),) = _core.get_tokens([value])
    return value is not values.MISSING and values.get_type(token) is not None
