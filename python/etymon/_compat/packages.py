"""The public callables of a Python package."""

from __future__ import annotations

import enum
import functools
import hashlib
import importlib
import inspect
import os
import pkgutil
import re
import shlex
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path
from types import ModuleType
from typing import Any

from etymon._compat.callables import drop_addresses, sort_sets, split_outside_brackets
from etymon._compat.entries import CALLABLE, Entry
from etymon._errors import EtymonError
from etymon._signatures import read_signature

# Other special methods come with a base class or a decorator more often than by design.
_SPECIAL_METHODS = frozenset(
    f"__{name}__" for name in ("call", "enter", "exit", "getitem", "setitem", "iter", "len")
)
_MAX_REPR = 200


def import_module(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # A script exits, and a test module skips itself.
        raise EtymonError(f"cannot import '{name}': {_describe(error)}") from error


def is_within(name: str, patterns: Collection[str]) -> bool:
    """Whether the dotted ``name``, or a module that holds it, matches one of the globs."""
    return any(fnmatchcase(name, x) or fnmatchcase(name, f"{x}.*") for x in patterns)


class PackageWalk:
    """``allowed`` has further public names by module, and ``skipped`` globs of modules."""

    def __init__(self, name: str, allowed: Mapping[str, list[str]], skipped: list[str]) -> None:
        self.entries: list[Entry] = []
        self.failures: dict[str, str] = {}
        self.unread = list(skipped)
        """The names and globs under which something may exist that is not in ``entries``."""
        self._top = name.partition(".")[0]
        self._allowed, self._skipped = allowed, skipped
        self._seen: set[str] = {name}
        self._folders: set[Path] = set()
        self._add_module(name, import_module(name), ())
        # A list of names is data, and has nothing imported.
        for module in allowed:
            if not is_within(module, [name]) or module in self._seen or is_within(module, skipped):
                continue
            if module in sys.modules:
                self._visit(module, ())
            else:
                advice = f"give --import {shlex.quote(module)}"
                self.failures[module] = f"cannot read '{module}', which is not imported: {advice}"
                self.unread.append(module)

    def _visit(self, name: str, outer: tuple[object, ...]) -> None:
        if name in self._seen or is_within(name, self._skipped):
            return
        self._seen.add(name)
        try:
            module = import_module(name)
        except EtymonError as error:
            self.failures[name] = str(error)
            self.unread.append(name)
        else:
            self._add_module(name, module, outer)

    def _add_module(self, name: str, module: ModuleType, outer: tuple[object, ...]) -> None:
        with self._reading(name):
            keys = dict.fromkeys([*self._list_public(module), *self._allowed.get(name, ())])
            children = self._find_children(module) if name == module.__name__ else []
            for key in keys:
                # `__all__` may name a submodule that is not imported yet.
                if key not in children or key in vars(module):
                    self._add_attribute(f"{name}.{key}", module, key, (*outer, module))
            for child in children:
                self._visit(f"{name}.{child}", (*outer, module))

    def _add_attribute(
        self, name: str, module: ModuleType, key: str, outer: tuple[object, ...]
    ) -> None:
        with self._reading(name):
            try:
                value = getattr(module, key)
            except AttributeError as error:  # It is gone, and so not unread.
                self.failures[name] = f"cannot read '{name}': {_describe(error)}"
            else:
                self._add(name, value, outer)

    @contextmanager
    def _reading(self, name: str) -> Iterator[None]:
        try:
            yield
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # A lazy name imports a module, which may exit.
            self.failures[name] = f"cannot read '{name}': {_describe(error)}"
            self.unread.append(name)

    def _list_public(self, module: ModuleType) -> list[str]:
        try:
            return list(module.__all__)
        except Exception:  # A module's `__getattr__` may raise anything for a name that it lacks.
            if vars(module).get("__all__") is not None:
                raise
        return [key for key, value in list(vars(module).items()) if self._owns(module, key, value)]

    def _owns(self, module: ModuleType, key: str, value: object) -> bool:
        """Without ``__all__``, what a module imports for its own use is not public."""
        if key.startswith("_") or not callable(value) or not self._is_ours(value):
            return False
        home = value.__module__
        return home == module.__name__ or hasattr(module, "__path__") or "._" in home

    def _is_ours(self, value: Any) -> bool:
        try:
            home = value.__name__ if inspect.ismodule(value) else value.__module__
        except Exception:  # A proxy raises its own error while it stands for nothing.
            return False
        return isinstance(home, str) and home.partition(".")[0] == self._top

    def _find_children(self, module: ModuleType) -> list[str]:
        """Unlike ``pkgutil``, this also finds folders without ``__init__.py``."""
        folders = {Path(path).resolve() for path in vars(module).get("__path__", ())}
        folders -= self._folders
        self._folders |= folders
        names = {found.name for found in pkgutil.iter_modules(map(str, folders))}
        for child in (child for folder in folders for child in folder.glob("*/")):
            if child.is_dir() and any(child.rglob("*.py")):
                names.add(child.name)
        return sorted(name for name in names if name.isidentifier() and name[0] != "_")

    def _add(self, name: str, value: Any, outer: tuple[object, ...]) -> None:
        if any(value is each for each in outer):
            return
        if inspect.ismodule(value):
            # A private module under a public name. A public one is found as a child.
            if self._is_ours(value) and "._" in value.__name__:
                self._add_module(name, value, outer)
        elif callable(value):
            self.entries.append(Entry(CALLABLE, name + _print_signature(value)))
            self._add_members(name, value, (*outer, value))

    def _add_members(self, name: str, owner: Any, outer: tuple[object, ...]) -> None:
        is_class = inspect.isclass(owner)
        members: dict[str, object] = {}
        for base in reversed((owner if is_class else type(owner)).__mro__):
            if base is owner or self._is_ours(base):
                members |= vars(base)
        for key, member in members.items():
            if key.startswith("_") and not (is_class and key in _SPECIAL_METHODS):
                continue
            if isinstance(member, functools.cached_property) or inspect.isdatadescriptor(member):
                self.entries.append(Entry(CALLABLE, f"{name}.{key}"))
            elif inspect.isroutine(member) or (callable(member) and self._is_ours(member)):
                self._add(f"{name}.{key}", getattr(owner, key, None), outer)


class _Text(str):
    """What ``inspect`` prints as it is."""

    __repr__ = str.__str__


def _print_signature(value: Any) -> str:
    if isinstance(value, enum.EnumType):
        return "(value)"  # What `inspect` says of it depends on Python's version.
    try:
        signature = read_signature(value)
    except (TypeError, ValueError):
        return "(...)"

    def print_annotation(annotation: Any) -> Any:
        if annotation is signature.empty:
            return annotation
        text = getattr(annotation, "__forward_arg__", annotation)
        text = text if isinstance(text, str) else inspect.formatannotation(annotation)
        return _keep_whole(text, annotation)

    parameters = [
        each.replace(
            annotation=print_annotation(each.annotation),
            default=each.default if each.default is each.empty else _print_default(each.default),
        )
        for each in signature.parameters.values()
    ]
    result = print_annotation(signature.return_annotation)
    return str(signature.replace(parameters=parameters, return_annotation=result))


def _print_default(value: Any, outer: tuple[int, ...] = ()) -> _Text:
    """Gives a text that is the same in each run and on each machine, as far as it can."""
    if isinstance(value, str | bytes):
        return _Text(drop_addresses(repr(value)))
    if id(value) in outer:
        return _Text("...")
    print_item = functools.partial(_print_default, outer=(*outer, id(value)))
    if type(value) in (tuple, list):
        return _Text(repr(type(value)(map(print_item, value))))
    if type(value) is dict:
        return _Text(repr({print_item(key): print_item(item) for key, item in value.items()}))
    if type(value) in (set, frozenset) and value:
        items = "{" + ", ".join(sorted(map(print_item, value))) + "}"
        return _Text(items if type(value) is set else f"frozenset({items})")
    if inspect.ismodule(value):
        return _Text(f"<module '{value.__name__}'>")
    if value is os.environ or hasattr(type(value), "fileno"):
        return _Text(f"<{type(value).__qualname__}>")
    text = repr(value)
    # An array's text leaves out the middle of it.
    if "..." in text and hasattr(type(value), "tolist"):
        with suppress(Exception):  # A tensor may have no data.
            return _abridge(text + repr(value.tolist()), value)
    return _abridge(text, value) if len(text) > _MAX_REPR else _keep_whole(text, value)


def _keep_whole(text: str, value: object) -> _Text:
    """Returns ``text``, or abridges it if it would not read back as one piece."""
    text = re.sub(r"\s*\n\s*", " ", drop_addresses(text))
    try:
        if text and all(len(split_outside_brackets(text, mark)) == 1 for mark in ",="):
            return _Text(text)
    except EtymonError:
        pass
    return _abridge(text, value)


def _abridge(text: str, value: object) -> _Text:
    """Gives the value's type and a digest of its text."""
    stable = sort_sets(drop_addresses(text)).encode(errors="backslashreplace")
    return _Text(f"<{type(value).__qualname__} #{hashlib.sha256(stable).hexdigest()[:12]}>")


def _describe(error: BaseException) -> str:
    return f"{type(error).__name__}: " + str(error).strip().partition("\n")[0]
