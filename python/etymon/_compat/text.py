"""Reading the text of a file, with errors that name their line."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from etymon import _core
from etymon._errors import EtymonError

MAX_BYTES = 64 << 20

_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_PUNCTUATION = re.compile(r"\s*[{:,]?\s*")
_SCHEMA = re.compile(r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^#])*""")


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise EtymonError(f"cannot read '{path}': {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise EtymonError(f"cannot read '{path}': it is larger than {MAX_BYTES >> 20} MiB")
    try:
        text = re.sub("\r\n?", "\n", _core.decode_text(data))
    except EtymonError as error:
        raise EtymonError(f"cannot read '{path}': {error}") from None
    if stray := _STRAY_BYTE.search(text):
        line = text.count("\n", 0, stray.start()) + 1
        raise EtymonError(f"{path}:{line}: the text is not valid utf-8")
    return text


def split_comment(text: str) -> tuple[str, str]:
    """Gives a valid schema, and the comment behind it with the blanks in between."""
    schema = next(_SCHEMA.finditer(text))[0].rstrip()
    return schema, text[len(schema) :].rstrip()


@contextmanager
def at_line(path: Path, line: int) -> Iterator[None]:
    try:
        yield
    except EtymonError as error:
        raise EtymonError(f"{path}:{line}: {error}") from None


class Member(NamedTuple):
    line: int
    key: str
    value: Any
    text: str
    """The key and the value as the file has them."""


def read_members(path: Path, text: str) -> Iterator[Member]:
    """Gives each member of a JSON object, those with a repeated key included."""
    try:
        is_object = isinstance(json.loads(text), dict)
    except json.JSONDecodeError as error:
        raise EtymonError(
            f"{path}:{error.lineno}: column {error.colno}: {_explain(error)}"
        ) from None
    except (RecursionError, ValueError):
        raise EtymonError(f"{path}: the JSON nests too deeply, or a number is too long") from None
    if not is_object:
        raise EtymonError(f"{path}:1: expected a JSON object")

    def skip(offset: int) -> int:
        return next(_PUNCTUATION.finditer(text, offset)).end()

    decode = json.JSONDecoder().raw_decode
    line, counted, start = 1, 0, skip(0)
    while text[start] != "}":
        line, counted = line + text.count("\n", counted, start), start
        key, end = decode(text, start)
        value, end = decode(text, skip(end))
        yield Member(line, key, value, text[start:end])
        start = skip(end)


def _explain(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not (before or after):
        return "the file is empty"
    if after.startswith(("//", "/*", "#")):
        return "JSON has no comments"
    if before.endswith(",") and after.startswith(("}", "]")):
        return f"JSON allows no comma before '{after[0]}'"
    return (
        f"{error.msg}, found {after[:10]!r}"
        if error.msg.startswith("Expecting") and after
        else error.msg
    )
