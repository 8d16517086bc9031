"""The guards of a compiled frame, as text."""

from __future__ import annotations

from types import CodeType

from torch._dynamo.eval_frame import _debug_get_cache_entry_list
from torch._dynamo.output_graph import OutputGraph


class Guards:
    """The conditions under which Dynamo uses a compiled frame again.

    They are expressions, read from Dynamo's cache. If the frame has left the cache by then, each
    is only a kind of check and what it applies to.
    """

    def __init__(self, code: CodeType, output: OutputGraph | None) -> None:
        self._pending = (code, output.dynamo_compile_id) if output else None
        planned = output.guards if output else ()
        self._lines = [f"{guard.create_fn_name()} {guard.name}".strip() for guard in planned]

    def read(self) -> list[str]:
        if pending := self._pending:
            code, compile_id = pending
            for entry in _debug_get_cache_entry_list(code):
                if entry.compile_id == compile_id and entry.guard_manager.code_parts:
                    self._lines, self._pending = list(entry.guard_manager.code_parts), None
        return list(self._lines)

    def settle(self) -> None:
        """Reads them for the last time. After a reset, the id may be another frame's."""
        if self._pending:
            self.read()
            self._pending = None
