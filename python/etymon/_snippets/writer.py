"""Writes the blocks and ops of one function of the py dialect."""

from __future__ import annotations

import ast
import struct
from collections.abc import Callable, Iterable
from typing import Any

from etymon._core import quote


def quote_all(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(quote, texts))}]"


class Writer:
    """A value is its name in the text. Code that is never reached is written too."""

    def __init__(self, locate: Callable[[ast.AST], str]) -> None:
        self._locate = locate
        self.location = ""
        # The label of the block that an exception goes to.
        self.handler = ""
        self.declarations: list[str] = []
        self.lines: list[str] = []
        self._count = 0

    def at(self, node: ast.AST) -> None:
        self.location = self._locate(node)

    def fresh(self, prefix: str = "%") -> str:
        self._count += 1
        return f"{prefix}{self._count}"

    def emit(self, text: str) -> None:
        self.lines.append(f"  {text}{self.location}")

    def op(self, text: str) -> str:
        name = self.fresh()
        self.emit(f"{name} = py.{text}")
        return name

    def apply(self, kind: str, name: str, *operands: str, attributes: str = "") -> str:
        braces = f" {{{attributes}}}" if attributes else ""
        return self.op(f"{kind} {quote(name)}({', '.join(operands)}){braces}")

    def operate(self, name: str, *operands: str) -> str:
        return self.apply("operator", name, *operands)

    def intrinsic(self, name: str, *operands: str) -> str:
        return self.apply("intrinsic", name, *operands)

    def call(self, *operands: str, method: str = "", keywords: Iterable[str] = ()) -> str:
        attributes = f"keywords = {quote_all(keywords)}" if keywords else ""
        return self.apply("call", method, *operands, attributes=attributes)

    def known(self, path: str) -> str:
        return self.op(f"known {quote(path)}")

    def constant(self, value: Any) -> str:
        if value is Ellipsis:
            return self.known("builtins.Ellipsis")
        if value is None or isinstance(value, bool):
            text = "unit" if value is None else str(value).lower()
        elif isinstance(value, int) and -(1 << 63) <= value < 1 << 63:
            text = str(value)
        elif isinstance(value, float):
            text = f"{_write_float(value)} : f64"
        elif isinstance(value, complex):
            text = f"array<f64: {_write_float(value.real)}, {_write_float(value.imag)}>"
        elif isinstance(value, str) and value.isprintable():
            text = quote(value)
        else:
            literal = hex(value) if isinstance(value, int) else ascii(value)
            return self.op(f"extern {quote(f'literal:{literal}')}")
        return self.op(f"constant({text})")

    def label(self) -> str:
        return self.fresh("^")

    def terminate(self, text: str, following: str = "") -> None:
        """Ends the block, and starts that of the label ``following`` or one that is not reached."""
        self.emit(f"py.{text} unwind {self.handler}" if self.handler else f"py.{text}")
        self.lines.append(f"{following or self.label()}:")

    def jump(self, target: str, following: str = "") -> None:
        self.terminate(f"jump {target}", following)

    def switch(self, handler: str) -> None:
        """From here on, exceptions go to ``handler``."""
        label = self.label()
        self.jump(label, label)
        self.handler = handler


def _write_float(value: float) -> str:
    return f"{value:.17e}" if value - value == 0 else "0x" + struct.pack(">d", value).hex()
