"""One signature of a baseline or a snapshot."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from etymon import _core
from etymon._compat.callables import PythonSignature
from etymon._compat.registry import restore_lists
from etymon._compat.releases import EVERY_RELEASE, Release, Releases
from etymon._compat.text import split_comment
from etymon._errors import EtymonError

# The two kinds, by torch_npu's names for them.
OPERATOR, CALLABLE = "func", "op_api"

_METHOD = re.compile(r"\w+\(__torch__\.[\w.]+ _0\b")
_NAME = re.compile(r"\s*(\w+(?:(?:::|\.)\w+)*)\s*(?:\(|$)")


@dataclass(eq=False)
class Entry:
    kind: str
    text: str
    releases: Releases = EVERY_RELEASE
    line: int = 0
    fields: dict[str, Any] = field(default_factory=dict)
    """What a JSON file holds for the entry, which an update keeps."""

    def __post_init__(self) -> None:
        parse = _core.Schema if self.kind == OPERATOR else PythonSignature
        try:
            self.text.encode()
        except UnicodeError:
            raise EtymonError("the signature is not valid Unicode") from None
        self._signature: Any = parse(self.text)
        if self.kind == OPERATOR:
            lines = split_comment(self.text)[0].replace("\r", "\n").split("\n")
            self.text = " ".join(line.strip() for line in lines)
        self.text = self.text.strip()
        self.name: str = self._signature.name()

    @property
    def key(self) -> tuple[str, str]:
        return self.kind, self.name

    @property
    def namespace(self) -> str:
        """Of an operator, or empty if its name has none."""
        return self.name.rpartition("::")[0]

    @property
    def is_method(self) -> bool:
        """Of a custom class. PyTorch's dump of its schemas has these beside the operators."""
        return self.kind == OPERATOR and bool(_METHOD.match(self.text))

    def move_to(self, namespace: str) -> Entry:
        bare = self.text.partition("::")[2] if self.namespace else self.text
        return Entry(self.kind, f"{namespace}::{bare}" if namespace else bare, self.releases)

    def find_breaks(self, after: Entry) -> list[str]:
        if self.kind == CALLABLE:
            return list(self._signature.find_breaks(after._signature))
        old, new = restore_lists(self.text, after.text)
        return _core.Schema(old).find_breaks(_core.Schema(new))

    def find_notes(self, after: Entry) -> list[str]:
        if self.kind == OPERATOR:
            return []
        return list(self._signature.find_notes(after._signature))


class Malformed(NamedTuple):
    """An entry of a file that cannot be read."""

    path: Path
    line: int
    text: str
    """Its signature, or what stands in that place."""
    error: str

    @property
    def name(self) -> str | None:
        match = _NAME.match(self.text)
        return match[1] if match else None

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.error}"


def require_entries(entries: list[Entry], malformed: list[Malformed]) -> None:
    """A file in which nothing can be read is some other file, and no damaged baseline."""
    if malformed and not entries:
        raise EtymonError(str(malformed[0]))


def find_releases(entries: Iterable[Entry]) -> set[Release]:
    return {release for entry in entries for release in entry.releases.get_mentioned()}


def select(entries: Iterable[Entry], release: Release | None) -> list[Entry]:
    return [entry for entry in entries if entry.releases.holds_for(release)]
