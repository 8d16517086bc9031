"""Ops and origins as text for people, in the manner of a compiler's diagnostics."""

from __future__ import annotations

import re

from etymon import Frame, Op, Origin

_BOLD, _DIM, _GREEN = "1", "2", "1;32"
# A shared constant may serve hundreds of nodes.
_MOST_FURTHER_ORIGINS = 8
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f]")


class Renderer:
    def __init__(self, color: bool) -> None:
        self._color = color

    def op(self, op: Op) -> str:
        """Shows the primary origin in full and the others in short."""
        lines = [self._headline(op)]
        if not op.origins:
            return "\n".join([*lines, "  It has no origin."])
        lines += self._details(op.origins[0])
        further = op.origins[1:]
        for origin in further[:_MOST_FURTHER_ORIGINS]:
            module = f" in {origin.module}" if origin.module else ""
            lines.append(self._paint(f"  also:   {_node(origin)}{module}"))
            if origin.source:
                lines += self._frame(origin.source, "    ", None)
        if len(further) > _MOST_FURTHER_ORIGINS:
            lines.append(f"  and {len(further) - _MOST_FURTHER_ORIGINS} more; --json lists all")
        return "\n".join(lines)

    def origin(self, origin: Origin, ops: list[Op]) -> str:
        """Shows one origin with the ops that carry it, which are none if it is dead."""
        constants = [op for op in ops if op.name.startswith("tosa.const")]
        if len(constants) == len(ops):
            constants = []
        lines = [self._headline(op) for op in ops if op not in constants]
        if not ops:
            lines.append(self._paint("no op: this has no path to an output", _BOLD))
        if constants:
            numbers = ", ".join(str(op.index) for op in constants)
            lines.append(self._paint(f"  with the constants: op {numbers}", _DIM))
        return "\n".join(lines + self._details(origin))

    def _headline(self, op: Op) -> str:
        return self._paint(f"op {op.index}: {op.name}", _BOLD) + self._paint(f" : {op.type}")

    def _details(self, origin: Origin) -> list[str]:
        label = {"fx": "aten:", "parameter": "weight:", "location": "name:"}[origin.kind]
        lines = [self._paint(f"  {label:<8}{_node(origin)}")] if origin.node else []
        if origin.module is not None:
            kind = f" ({origin.module_class})" if origin.module_class else ""
            call = f", call {origin.call + 1}" if origin.call else ""
            lines.append(self._paint(f"  module: {origin.module or 'the model'}{kind}{call}"))
        if origin.frames:
            lines.append("  stack, most recent call last:")
        elif origin.kind == "fx":
            lines.append("  No stack was recorded.")
        # A recursive model has equal frames, and the source is the innermost of them.
        source = max((i for i, f in enumerate(origin.frames) if f == origin.source), default=0)
        for index, frame in enumerate(origin.frames):
            style = _BOLD if index == source else _DIM if index > source else None
            lines += self._frame(frame, "    ", style)
            if index == source and frame.text:
                lines.append(
                    f"    {'':>6} | " + self._paint("^".ljust(len(frame.text), "~"), _GREEN)
                )
        return lines

    def _frame(self, frame: Frame, indent: str, style: str | None) -> list[str]:
        function = f": in {frame.function}" if frame.function else ""
        lines = [f"{frame}{function}"]
        if frame.text:
            lines.append(f"{frame.line:>6} | {frame.text}")
        return [indent + self._paint(line, style) for line in lines]

    def _paint(self, text: str, style: str | None = None) -> str:
        """Styles text from a file, which must not steer the terminal itself."""
        text = _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", text)
        return f"\033[{style}m{text}\033[0m" if self._color and style else text


def _node(origin: Origin) -> str:
    if origin.target is None:
        return origin.node or "a location"
    return f"{origin.target} (node {origin.node})"
