"""What a session knows of one compiled frame."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from types import CodeType
from typing import TYPE_CHECKING, Any

from etymon._program import Program

if TYPE_CHECKING:
    from etymon._dynamo.guards import Guards
    from etymon._dynamo.store import PlanStore


@dataclass(frozen=True, eq=False, repr=False)
class CaptureResult:
    """One function, or the rest of one after a graph break, as Dynamo rewrote it."""

    original_code: CodeType
    dynamo_code: CodeType
    fn_globals: dict[str, Any]
    """The function's own globals, where Dynamo puts its graphs and resume functions."""
    graph_source: str | None
    """The FX graph as Python, or None if the frame has no graph."""
    graph_break_reason: str | None
    """``FILE:LINE:`` and why the graph ends there, or None if it reaches the return."""
    _guards: Guards
    _store: PlanStore | None

    def __repr__(self) -> str:
        return f"<etymon result for {self.function_name} at {self._place}>"

    @property
    def function_name(self) -> str:
        return self.original_code.co_name

    @property
    def decompiled_source(self) -> str:
        """``dynamo_code`` as Python; if that is not ``verified``, as a commented disassembly."""
        return self._decompiled[0]

    @property
    def verified(self) -> bool:
        """Whether ``decompiled_source`` was shown to do what the bytecode does."""
        return self._decompiled[1]

    @property
    def guards(self) -> list[str]:
        """The conditions under which Dynamo uses ``dynamo_code`` again."""
        return self._guards.read()

    @property
    def programs(self) -> list[Program]:
        """With Etymon's backend, a program for each compiled part and each shape so far."""
        return [] if self._store is None else self._store.list_programs()

    def summary(self) -> str:
        """Returns a few lines for people."""
        reason = (self.graph_break_reason or "none").splitlines()[0]
        facts = {
            "source": "verified" if self.verified else "not verified, so a disassembly",
            "graph": "none" if self.graph_source is None else "captured",
            "graph break": reason,
            "guards": len(self.guards),
        }
        if self._store is not None:
            facts["programs"] = ", ".join(f"{len(x.ops)} ops" for x in self.programs) or "none"
        lines = (f"  {name + ':':<13}{fact}" for name, fact in facts.items())
        return "\n".join([f"{self.function_name} at {self._place}", *lines])

    @property
    def _place(self) -> str:
        return f"{self.original_code.co_filename}:{self.original_code.co_firstlineno}"

    # On demand, so that recording adds little to a compile.
    @cached_property
    def _decompiled(self) -> tuple[str, bool]:
        from etymon._decompiler import decompile

        decompiled = decompile(self.dynamo_code)
        return decompiled.source, decompiled.verified
