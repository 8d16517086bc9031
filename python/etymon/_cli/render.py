"""Ops and origins as text for people, in the manner of a compiler's diagnostics."""

from __future__ import annotations

import dataclasses
import re

from etymon import Frame, Op, Origin

_BOLD, _DIM, _GREEN = "1", "2", "1;32"
# A shared constant may serve hundreds of nodes.
_MOST_FURTHER_ORIGINS = 8
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f]")
_INSTALLED = re.compile(r"^.*/(site|dist)-packages/")


class Renderer:
    def __init__(self, color: bool) -> None:
        self._color = color

    def op(self, op: Op) -> str:
        """Shows the primary origin in full and the others in short."""
        lines = [self._headline(op)]
        if not op.origins:
            return "\n".join([*lines, "  It has no origin."])
        lines += self._node(op.origins[0]) + self._place(op.origins[0])
        further = op.origins[1:]
        for origin in further[:_MOST_FURTHER_ORIGINS]:
            module = f" in {origin.module}" if origin.module else ""
            lines.append(self._paint(f"  also:   {_describe(origin)}{module}"))
            if origin.source:
                lines += self._frame(origin.source, None)
        if len(further) > _MOST_FURTHER_ORIGINS:
            lines.append(f"  and {len(further) - _MOST_FURTHER_ORIGINS} more; --json lists all")
        return "\n".join(lines)

    def origins(self, carriers: dict[Origin, list[Op]]) -> str:
        """Shows each origin under the ops that carry it, which are none if it is dead."""
        # One call becomes several nodes, and its stack is shown once for all of them.
        calls: dict[object, list[Origin]] = {}
        for origin, ops in carriers.items():
            key = (origin.frames, origin.module_stack, origin.call, bool(ops))
            calls.setdefault(key, []).append(origin)
        blocks = []
        for origins in calls.values():
            is_dead = not carriers[origins[0]]
            lines = [self._paint("no op: this has no path to an output", _BOLD)] if is_dead else []
            shown: set[int] = set()
            for origin in origins:
                ops = carriers[origin]
                # An origin that adds no op joins the lines above, which show its ops.
                if not shown.issuperset(op.index for op in ops):
                    lines += self._ops(ops)
                    shown = {op.index for op in ops}
                lines += self._node(origin)
            blocks.append("\n".join(lines + self._place(origins[0])))
        return "\n\n".join(blocks)

    def _ops(self, ops: list[Op]) -> list[str]:
        work = [op for op in ops if not op.name.startswith("tosa.const")] or ops
        lines = [self._headline(op) for op in work]
        if numbers := [str(op.index) for op in ops if op not in work]:
            lines.append(self._paint(f"  consts: op {', '.join(numbers)}", _DIM))
        return lines

    def _headline(self, op: Op) -> str:
        return self._paint(f"op {op.index}: {op.name}", _BOLD) + self._paint(f" : {op.type}")

    def _node(self, origin: Origin) -> list[str]:
        label = {"fx": "aten:", "parameter": "weight:", "location": "name:"}[origin.kind]
        return [self._paint(f"  {label:<8}{_describe(origin)}")] if origin.node else []

    def _place(self, origin: Origin) -> list[str]:
        lines = []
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
            lines += self._frame(frame if index == source else _shorten(frame), style)
            if index == source and frame.text:
                lines.append(
                    f"    {'':>6} | " + self._paint("^".ljust(len(frame.text), "~"), _GREEN)
                )
        return lines

    def _frame(self, frame: Frame, style: str | None) -> list[str]:
        function = f": in {frame.function}" if frame.function else ""
        lines = [f"{frame}{function}"]
        if frame.text:
            lines.append(f"{frame.line:>6} | {frame.text}")
        return ["    " + self._paint(line, style) for line in lines]

    def _paint(self, text: str, style: str | None = None) -> str:
        """Styles text from a file, which must not steer the terminal itself."""
        text = _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", text)
        return f"\033[{style}m{text}\033[0m" if self._color and style else text


def _shorten(frame: Frame) -> Frame:
    """Leaves out where a package is installed."""
    return dataclasses.replace(frame, file=_INSTALLED.sub(".../", frame.file))


def _describe(origin: Origin) -> str:
    if origin.target is None:
        return origin.node or "a location"
    return f"{origin.target} (node {origin.node})"
