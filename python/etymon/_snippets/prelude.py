"""Reads the functions of ``library.py`` as units."""

from __future__ import annotations

import ast
import builtins
import math
from functools import cache
from pathlib import Path

import numpy as np

from etymon._snippets import values
from etymon._snippets.types import Static, Value
from etymon._snippets.units import FunctionUnit, Options, Unit


class LibraryUnit(FunctionUnit):
    def __init__(self, node: ast.FunctionDef) -> None:
        Unit.__init__(self, "", Options(), node.name)
        self._analyse(node)


@cache
def _read_library() -> dict[str, str]:
    """Parsing all of it would take longer than compiling a small snippet."""
    text = Path(__file__).with_name("library.py").read_text(encoding="utf-8")
    return {piece.partition("(")[0]: f"def {piece}" for piece in text.split("\ndef ")[1:]}


@cache
def get_unit(name: str) -> LibraryUnit:
    (node,) = ast.parse(_read_library()[name]).body
    assert isinstance(node, ast.FunctionDef)
    return LibraryUnit(node)


def read_name(name: str) -> Value:
    if name in _read_library():
        return Value(Static("function", get_unit(name)))
    static = values.identify({"math": math, "np": np}.get(name) or getattr(builtins, name))
    assert static
    return Value(static)
