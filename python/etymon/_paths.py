"""Paths as the extension takes them."""

from __future__ import annotations

import os

from etymon._errors import EtymonError


def encode_path(path: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(path)
    if not encoded:
        raise EtymonError("the path is empty")
    if b"\0" in encoded:
        raise EtymonError(f"the path {os.fspath(path)!r} holds a null character")
    return encoded


def encode_optional_path(path: str | os.PathLike[str] | None) -> bytes:
    return b"" if path is None else encode_path(path)
