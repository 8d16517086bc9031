"""Ops and origins as text for people, in the manner of a compiler's diagnostics."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress

from etymon import Frame, Op, Origin
from etymon._account import Account, describe_absence, describe_move
from etymon._display import escape_controls, shorten_frame

_BOLD, _DIM, _GREEN, _CYAN = "1", "2", "1;32", "36"
# A shared constant may serve hundreds of nodes.
_MOST_FURTHER_ORIGINS = 8
_MOST_MOVES = 3
_MOST_NAMES = 4
# Once it is lowered to loops, one line has thousands of ops.
_MOST_OPS = 40
_CONSTANTS = (".const", ".const_shape", ".constant")


class Renderer:
    def __init__(self, color: bool, places: Mapping[int, str] | None = None) -> None:
        """``places`` says where the ops of a deployment run."""
        self._color, self._places = color, places or {}

    def op(self, op: Op, accounts: list[Account]) -> str:
        """Shows the primary origin in full and the others in short."""
        lines = [self._headline(op)]
        if not op.origins:
            return "\n".join([*lines, "  It has no origin."])
        lines += self._node(op.origins[0]) + self._place(op.origins[0])
        further = accounts[1:]
        for account in further[:_MOST_FURTHER_ORIGINS]:
            origin = account.origin
            module = f" in {origin.module}" if origin.module else ""
            lines.append(self._paint(f"  also:   {_describe(origin)}{module}"))
            lines += self._fate(account)
            if origin.source:
                lines += self._frame(origin.source, None)
        if len(further) > _MOST_FURTHER_ORIGINS:
            lines.append(f"  and {len(further) - _MOST_FURTHER_ORIGINS} more; --json lists all")
        return "\n".join(lines)

    def origins(self, accounts: list[Account]) -> str:
        """Shows each origin under the ops that carry it, or says why there are none."""
        # One call becomes several nodes, and its stack is shown once for all of them.
        calls: dict[object, list[Account]] = {}
        for account in accounts:
            origin = account.origin
            key = (origin.frames, origin.module_stack, origin.call, describe_absence(account))
            calls.setdefault(key, []).append(account)
        blocks = []
        for call in calls.values():
            absence = describe_absence(call[0])
            lines = [self._paint(absence, _BOLD)] if absence else []
            shown: set[int] = set()
            for account in call:
                # An origin that adds no op joins the lines above, which show its ops.
                if not shown.issuperset(op.index for op in account.ops):
                    lines += self._ops(account.ops)
                    shown = {op.index for op in account.ops}
                lines += self._node(account.origin) + self._fate(account)
            blocks.append("\n".join(lines + self._place(call[0].origin)))
        return "\n\n".join(blocks)

    def folded(self, origin: Origin, into: str | None, ops: Sequence[Op]) -> str:
        """Shows a node of the float model that has no op, and the ops that do its work."""
        fate = f"quantization folded this into {into}" if into else "this is not in the program"
        lines = [self._paint(f"no op of its own: {fate}", _BOLD), *self._ops(ops)]
        return "\n".join(lines + self._node(origin) + self._place(origin))

    def value(self, op: Op | None, origin: Origin, error: list[str]) -> str:
        """Shows the op and the origin of a wrong value, with some lines on its error."""
        lines = ([self._headline(op)] if op else []) + self._node(origin)
        for index, line in enumerate(error):
            lines.append(self._paint(f"  {'' if index else 'error:':<8}{line}", _CYAN))
        return "\n".join(lines + self._place(origin))

    def _fate(self, account: Account) -> list[str]:
        lines = _shorten_list([describe_move(move) for move in account.moves], _MOST_MOVES)
        if account.other_ops:
            lines.insert(0, f"held by {', '.join(_shorten_list(account.other_ops, _MOST_NAMES))}")
        if account.removed_by:
            lines.append(f"removed by {account.removed_by}")
        return [self._paint(f"{'':10}{line}", _CYAN) for line in lines]

    def _ops(self, ops: Sequence[Op]) -> list[str]:
        work = [op for op in ops if not op.name.endswith(_CONSTANTS)] or ops
        lines = [self._headline(op) for op in work[:_MOST_OPS]]
        if len(work) > _MOST_OPS:
            lines.append(f"and {len(work) - _MOST_OPS} more ops; --json lists all")
        shown = {op.index for op in work}
        if numbers := _shorten_list(
            [str(op.index) for op in ops if op.index not in shown], _MOST_OPS
        ):
            lines.append(self._paint(f"  consts: op {', '.join(numbers)}", _DIM))
        return lines

    def _headline(self, op: Op) -> str:
        kind = f" : {op.type}" if op.type else ""
        place = f"  ({self._places[op.index]})" if op.index in self._places else ""
        return self._paint(f"op {op.index}: {op.name}", _BOLD) + self._paint(kind + place)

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
            lines += self._frame(frame if index == source else shorten_frame(frame), style)
            if index == source and frame.text:
                lines.append(
                    f"    {'':>6} | " + self._paint("^".ljust(len(frame.text), "~"), _GREEN)
                )
            elif index == source and len(origin.frames) > 1:
                lines[-1] += self._paint("  <- the source", _GREEN)
        return lines

    def _frame(self, frame: Frame, style: str | None) -> list[str]:
        function = f": in {frame.function}" if frame.function else ""
        lines = [f"{frame}{function}"]
        if frame.text:
            lines.append(f"{frame.line:>6} | {frame.text}")
        return ["    " + self._paint(line, style) for line in lines]

    def _paint(self, text: str, style: str | None = None) -> str:
        """Styles text from a file, which must not steer the terminal itself."""
        text = escape_controls(text)
        return f"\033[{style}m{text}\033[0m" if self._color and style else text


def show(text: str) -> None:
    """Prints a verdict. Its status must outlast a reader, such as ``head``, that leaves early."""
    with suppress(BrokenPipeError):
        print(text)


def join_command(words: Sequence[str]) -> str:
    """Quotes a command for the shell. Bytes that a terminal would not show are spelled out."""

    def spell(word: str) -> str:
        return "$'" + "".join(f"\\x{byte:02x}" for byte in os.fsencode(word)) + "'"

    return " ".join(shlex.quote(word) if word.isprintable() else spell(word) for word in words)


def _shorten_list(items: Sequence[str], most: int) -> list[str]:
    return [*items] if len(items) <= most + 1 else [*items[:most], f"and {len(items) - most} more"]


def _describe(origin: Origin) -> str:
    if origin.target is None:
        return origin.node or "a location"
    return f"{origin.target} (node {origin.node})"
