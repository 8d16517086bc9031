"""Files of signatures: torch_npu's JSON, one schema a line, and native_functions YAML."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from etymon import _core
from etymon._compat.entries import CALLABLE, OPERATOR, Entry
from etymon._compat.releases import Releases
from etymon._compat.sources import Sources, read_yaml
from etymon._compat.text import at_line, read_members, read_text, split_comment
from etymon._errors import EtymonError
from etymon._program import encode_path

FORMAT = 1
_HEADER = "etymon"


@dataclass
class SignatureFile:
    path: Path
    form: Literal["json", "lines", "yaml"]
    entries: list[Entry] = field(default_factory=list)
    sources: Sources | None = None
    """What a snapshot of ours was taken from."""
    lines: list[str] = field(default_factory=list)
    """The text of the form ``lines``, whose comments an update keeps."""

    @staticmethod
    def read(path: Path) -> SignatureFile:
        if path.suffix.lower() in (".yaml", ".yml"):
            return SignatureFile(path, "yaml", read_yaml(path))
        text = read_text(path)
        if path.suffix.lower() == ".json" or text.lstrip().startswith(("{", "[")):
            file = SignatureFile(path, "json")
            for line, key, value in read_members(path, text):
                with at_line(path, line):
                    file._read_member(line, key, value)
            return file
        file = SignatureFile(path, "lines", lines=text.rstrip("\n").split("\n") if text else [])
        for line, schema in enumerate(file.lines, 1):
            if schema.strip() and not schema.lstrip().startswith("#"):
                with at_line(path, line):
                    file.entries.append(Entry(OPERATOR, schema, line=line))
        return file

    def _read_member(self, line: int, key: str, value: Any) -> None:
        kind, colon, signature = key.partition(":")
        if key != _HEADER and not (colon and kind in (OPERATOR, CALLABLE)):
            raise EtymonError(f"expected a key that begins 'func: ' or 'op_api: ', not {key!r:.60}")
        if not isinstance(value, dict):
            raise EtymonError("expected an object as the value")
        if key == _HEADER:
            self.sources = _read_header(value).with_paths(lambda x: str(self.path.parent / x))
        else:
            releases = Releases.read(value.get("version"))
            self.entries.append(Entry(kind, signature.strip(), releases, line, value))

    def covers(self, entry: Entry) -> bool:
        return self.form == "json" or entry.kind == OPERATOR

    def write(self) -> None:
        """An entry takes the place of the one that had its ``line``, and others come last."""
        text = self._print_json() if self.form == "json" else self._print_lines()
        _core.write_files([(encode_path(self.path), text.encode(errors="backslashreplace"))])

    def _print_lines(self) -> str:
        if any(entry.kind != OPERATOR for entry in self.entries):
            raise EtymonError(f"'{self.path}' has one schema a line, and cannot hold callables")
        placed = {
            entry.line: entry.text + split_comment(self.lines[entry.line - 1])[1]
            for entry in self.entries
            if entry.line
        }
        kept = (
            placed.get(number, line if line.strip()[:1] in ("", "#") else None)
            for number, line in enumerate(self.lines, 1)
        )
        added = (entry.text for entry in self.entries if not entry.line)
        return "".join(f"{line}\n" for line in (*kept, *added) if line is not None)

    def _print_json(self) -> str:
        members: dict[str, dict[str, Any]] = {}
        if self.sources:
            sources = self.sources.with_paths(lambda x: os.path.relpath(x, self.path.parent))
            named = {key: list(dict.fromkeys(x)) for key, x in vars(sources).items() if x}
            members[_HEADER] = {"format": FORMAT, **named}
        for entry in self.entries:
            fields = members.setdefault(f"{entry.kind}: {entry.text}", dict(entry.fields))
            written = Releases.read(fields["version"]) if "version" in fields else None
            if written != entry.releases:
                fields["version"] = (entry.releases | (written or Releases())).write()
        listed = (f"  {_dump(key)}: {_print_object(value)}" for key, value in members.items())
        return "{\n" + ",\n".join(listed) + "\n}\n"


def _read_header(header: dict[str, Any]) -> Sources:
    fields = dict(header)
    if (version := fields.pop("format", None)) != FORMAT:
        raise EtymonError(f"the snapshot has format {version!r:.20}, and Etymon reads {FORMAT}")
    for name, items in fields.items():
        if name not in vars(Sources()):
            raise EtymonError(f"the header has the unknown key {name!r:.40}")
        if not isinstance(items, list) or not all(isinstance(x, str) and x for x in items):
            raise EtymonError(f"the header's '{name}' must be a list of names")
    return Sources(**fields)


def _dump(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _print_object(fields: Mapping[str, Any]) -> str:
    """In torch_npu's layout, so that updating its file changes few lines."""
    return "{\n" + ",\n".join(f"    {_dump(k)}: {_dump(v)}" for k, v in fields.items()) + "\n  }"
