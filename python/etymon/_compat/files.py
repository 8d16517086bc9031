"""Files of signatures: torch_npu's JSON, one schema a line, and native_functions YAML."""

from __future__ import annotations

import json
import os
import re
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from etymon import _core
from etymon._compat.entries import (
    CALLABLE,
    OPERATOR,
    Entry,
    Malformed,
    find_releases,
    require_entries,
)
from etymon._compat.releases import Release, Releases
from etymon._compat.sources import Sources, read_yaml
from etymon._compat.text import Member, at_line, read_members, read_text, split_comment
from etymon._errors import EtymonError
from etymon._paths import encode_path

FORMAT = 1
_HEADER = "etymon"
_KIND = re.compile(rf"^({OPERATOR}|{CALLABLE}):\s*")
# torch_npu's C++ functions and environment variables.
_OTHER_KINDS = ("torch_c_func:", "torch_npu_public_env:")

# The line that an entry had, its key and its value.
_Printed = tuple[int, str, dict[str, Any]]


@dataclass
class SignatureFile:
    path: Path
    form: Literal["json", "lines", "yaml"]
    entries: list[Entry] = field(default_factory=list)
    sources: Sources | None = None
    """What a snapshot of ours was taken from."""
    lines: list[str] = field(default_factory=list)
    """The text of the form ``lines``, whose comments an update keeps."""
    malformed: list[Malformed] = field(default_factory=list)
    others: list[Member] = field(default_factory=list)
    """The members of the form ``json`` that are no entries, which an update keeps as they are."""

    @staticmethod
    def read(path: Path) -> SignatureFile:
        if path.suffix.lower() in (".yaml", ".yml"):
            entries, malformed = read_yaml(path)
            return SignatureFile(path, "yaml", entries, malformed=malformed)
        text = read_text(path)
        if path.suffix.lower() == ".json" or text.lstrip().startswith(("{", "[")):
            file = SignatureFile(path, "json")
            for member in read_members(path, text):
                file._read_member(member)
        else:
            file = SignatureFile(path, "lines", lines=text.rstrip("\n").split("\n") if text else [])
            for line, schema in enumerate(file.lines, 1):
                file._read_line(line, schema)
        require_entries(file.entries, file.malformed)
        return file

    def _read_line(self, line: int, schema: str) -> None:
        try:
            if schema.strip()[:1] not in ("", "#"):
                self.entries.append(Entry(OPERATOR, schema, line=line))
        except EtymonError as error:
            self.malformed.append(Malformed(self.path, line, schema.strip(), str(error)))

    def _read_member(self, member: Member) -> None:
        if member.key == _HEADER:
            with at_line(self.path, member.line):
                recorded = _read_header(member.value)
            self.sources = recorded.with_paths(lambda x: str(self.path.parent / x))
            return
        try:
            if entry := _read_entry(member):
                self.entries.append(entry)
                return
        except EtymonError as error:
            text = _KIND.sub("", member.key)
            self.malformed.append(Malformed(self.path, member.line, text, str(error)))
        self.others.append(member)

    def has_releases(self, asked: Release | None) -> bool:
        """Whether an update keeps the entries of releases apart."""
        is_versioned = bool(asked or find_releases(self.entries))
        return self.form == "json" and is_versioned and not self._is_by_name()

    def _is_by_name(self) -> bool:
        """Whether the keys are names, with the rest under "signature". These have no releases."""
        return bool(self.entries) and all(_is_by_name(entry.fields) for entry in self.entries)

    def covers(self, entry: Entry) -> bool:
        return self.form == "json" or entry.kind == OPERATOR

    def write(self, entries: list[Entry]) -> None:
        """An entry takes the place of the one that had its ``line``, and others come last."""
        text = self._print_json(entries) if self.form == "json" else self._print_lines(entries)
        _core.write_files([(encode_path(self.path), text.encode(errors="backslashreplace"))])

    def _print_lines(self, entries: list[Entry]) -> str:
        if any(entry.kind != OPERATOR for entry in entries):
            raise EtymonError(f"'{self.path}' has one schema a line, and cannot hold callables")
        placed: dict[int, str | None] = {entry.line: None for entry in self.entries}
        for entry in entries:
            if entry.line:
                placed[entry.line] = entry.text + split_comment(self.lines[entry.line - 1])[1]
        kept = (placed.get(number, line) for number, line in enumerate(self.lines, 1))
        added = (entry.text for entry in entries if not entry.line)
        return "".join(f"{line}\n" for line in (*kept, *added) if line is not None)

    def _print_json(self, entries: list[Entry]) -> str:
        members = []
        if self.sources:
            sources = self.sources.with_paths(lambda x: os.path.relpath(x, self.path.parent))
            named = {key: list(dict.fromkeys(x)) for key, x in vars(sources).items() if x}
            members.append(_print_member(_HEADER, {"format": FORMAT, **named}))
        others = deque(self.others)
        for line, key, fields in (_list_by_name if self._is_by_name() else _list_by_text)(entries):
            while others and others[0].line < line:
                members.append(others.popleft().text)
            members.append(_print_member(key, fields))
        members += (other.text for other in others)
        return "{\n" + ",\n".join(f"  {member}" for member in members) + "\n}\n"


def _is_by_name(fields: Mapping[str, Any]) -> bool:
    return "version" not in fields and isinstance(fields.get("signature"), str)


def _read_entry(member: Member) -> Entry | None:
    """Returns None for what torch_npu lists beside its signatures."""
    line, key, fields, _ = member
    prefix = _KIND.match(key)
    kind, signature = prefix[1] if prefix else CALLABLE, _KIND.sub("", key).strip()
    if key.startswith(_OTHER_KINDS):
        return None
    if isinstance(fields, dict) and _is_by_name(fields):
        if kind == OPERATOR and not fields["signature"]:
            return None
        return Entry(kind, signature + fields["signature"], line=line, fields=fields)
    if not prefix:
        raise EtymonError("expected a key that begins 'func: ' or 'op_api: '")
    if not isinstance(fields, dict):
        raise EtymonError("expected an object as the value")
    return Entry(kind, signature, Releases.read_fields(fields), line, fields)


def _list_by_text(entries: list[Entry]) -> Iterable[_Printed]:
    members: dict[str, _Printed] = {}
    for entry in entries:
        key = f"{entry.kind}: {entry.text}"
        _, _, fields = members.setdefault(key, (entry.line, key, dict(entry.fields)))
        written = Releases.read_fields(fields) if "version" in fields else None
        if written != entry.releases:
            fields |= (entry.releases | (written or Releases())).write_fields()
    return members.values()


def _list_by_name(entries: list[Entry]) -> Iterable[_Printed]:
    for entry in entries:
        name, bracket, rest = entry.text.partition("(")
        key = f"{OPERATOR}: {name}" if entry.kind == OPERATOR else name
        yield entry.line, key, entry.fields | {"signature": bracket + rest}


def _read_header(header: object) -> Sources:
    if not isinstance(header, dict):
        raise EtymonError("expected an object as the value")
    fields = dict(header)
    if (version := fields.pop("format", None)) != FORMAT:
        raise EtymonError(f"the snapshot has format {version!r:.20}, and Etymon reads {FORMAT}")
    for name, items in fields.items():
        if name not in vars(Sources()):
            raise EtymonError(f"the header has the unknown key {name!r:.40}")
        if not isinstance(items, list) or not all(map(_is_argument, items)):
            raise EtymonError(f"the header's '{name}' must be a list of names")
    return Sources(**fields)


def _is_argument(name: object) -> bool:
    """Whether a command line could hold it."""
    return isinstance(name, str) and bool(re.fullmatch("[^\0\ud800-\udc7f\udd00-\udfff]+", name))


def _dump(value: object) -> str:
    try:
        return json.dumps(value, ensure_ascii=False)
    except RecursionError:
        raise EtymonError("cannot write the baseline: its JSON nests too deeply") from None


def _print_member(key: str, fields: Mapping[str, Any]) -> str:
    """In torch_npu's layout, so that updating its file changes few lines."""
    listed = ",\n".join(f"    {_dump(name)}: {_dump(value)}" for name, value in fields.items())
    return f"{_dump(key)}: {{\n{listed}\n  }}"
