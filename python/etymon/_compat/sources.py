"""Where current signatures come from, and taking a snapshot of them."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from etymon._compat.entries import CALLABLE, OPERATOR, Entry, Malformed
from etymon._compat.packages import PackageWalk, import_module, is_within
from etymon._compat.registry import print_schema
from etymon._compat.releases import Release, Releases
from etymon._compat.text import at_line, read_members, read_text
from etymon._errors import EtymonError


@dataclass
class Snapshot:
    entries: list[Entry]
    covers: Callable[[Entry], bool]
    """Whether an entry of a baseline would be among ``entries`` if it still existed."""
    failures: dict[str, str] = field(default_factory=dict)
    """Why each module or name could not be read."""
    malformed: list[Malformed] = field(default_factory=list)


@dataclass
class Sources:
    """The fields are the command's flags, and the keys in a snapshot's header."""

    ops: list[str] = field(default_factory=list)
    yaml: list[str] = field(default_factory=list)
    packages: list[str] = field(default_factory=list)
    imports: list[str] = field(default_factory=list)
    allow: list[str] = field(default_factory=list)
    skip: list[str] = field(default_factory=list)

    @staticmethod
    def infer(entries: list[Entry]) -> Sources:
        """The namespaces and packages that the entries are of."""
        return Sources(
            ops=sorted({x.namespace or "aten" for x in entries if x.kind == OPERATOR}),
            packages=sorted({x.name.partition(".")[0] for x in entries if x.kind == CALLABLE}),
        )

    def __add__(self, other: Sources) -> Sources:
        return Sources(**{name: x + getattr(other, name) for name, x in vars(self).items()})

    def extend(self, given: Sources) -> Sources:
        """Adds what the ``given`` sources bring in, as opposed to what they stand in for."""
        packages = [name for name in given.packages if not is_within(name, self.packages)]
        return self + Sources(
            ops=[] if self.yaml else given.ops,
            yaml=[] if self.yaml or self.ops else given.yaml,
            packages=packages,
            imports=given.imports,
            allow=given.allow,
            skip=given.skip if packages else [],
        )

    def has_entries(self) -> bool:
        return bool(self.ops or self.yaml or self.packages)

    def with_paths(self, change: Callable[[str], str]) -> Sources:
        yaml, allow = list(map(change, self.yaml)), list(map(change, self.allow))
        return dataclasses.replace(self, yaml=yaml, allow=allow)

    def take_snapshot(self, release: Release | None) -> Snapshot:
        """The entries of YAML files keep their releases. ``release`` is for the allow lists."""
        allowed: dict[str, list[str]] = {}
        for path in self.allow:
            _read_allow_list(Path(path), release, allowed)
        files = [read_yaml(Path(path)) for path in self.yaml]
        entries = [entry for listed, _ in files for entry in listed]
        malformed = [each for _, listed in files for each in listed]
        for name in self.imports:
            import_module(name)
        failures: dict[str, str] = {}
        unread: list[str] = []
        # Packages come before operators, which they may register.
        for name in self.packages:
            walk = PackageWalk(name, allowed, self.skip)
            entries += walk.entries
            failures |= walk.failures
            unread += walk.unread
        entries += _list_registered(self.ops) if self.ops else []

        def covers(entry: Entry) -> bool:
            if entry.kind == OPERATOR:
                is_listed = self.yaml or (self.ops and entry.namespace in ("", *self.ops))
                return bool(is_listed) and not entry.is_method
            return is_within(entry.name, self.packages) and not is_within(entry.name, unread)

        return Snapshot(sorted(entries, key=lambda entry: entry.key), covers, failures, malformed)


def read_yaml(path: Path) -> tuple[list[Entry], list[Malformed]]:
    # PyYAML takes a while to import, and every command imports this module.
    from etymon._compat import native_functions

    return native_functions.read(path)


def _list_registered(namespaces: list[str]) -> list[Entry]:
    entries = []
    for schema in import_module("torch")._C._jit_get_all_schemas():
        if schema.name.partition("::")[0] in namespaces:
            try:
                entries.append(Entry(OPERATOR, print_schema(schema)))
            except EtymonError as error:
                raise EtymonError(f"cannot read the schema of {schema.name}: {error}") from None
    return entries


def _read_allow_list(path: Path, release: Release | None, allowed: dict[str, list[str]]) -> None:
    """Each module has a list of names, or, as in torch_npu, such a list for each version."""
    for line, module, value, _ in read_members(path, read_text(path)):
        if module == "being_migrated":  # PyTorch's own list has renamed modules there.
            continue
        with at_line(path, line):
            lists = value if isinstance(value, dict) else {"all_version": value}
            for label, names in lists.items():
                if not isinstance(names, list) or not all(isinstance(x, str) for x in names):
                    raise EtymonError(f"expected a list of names for '{module}'")
                if Releases.read([label]).holds_for(release):
                    allowed.setdefault(module, []).extend(names)
