"""Ops and their origins, as plain values."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Frame:
    """One entry of a Python stack. ``text`` is the line as it was at capture."""

    file: str
    line: int
    function: str | None
    text: str | None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True)
class Origin:
    """Where an op came from. ``graph`` and ``node`` identify it; a missing fact is None."""

    kind: Literal["fx", "parameter", "location"]
    graph: str | None = field(repr=False)
    node: str | None
    target: str | None
    """The ATen operator, or the qualified name of a parameter."""
    module: str | None
    """The path of the innermost module; the model itself is ``""``."""
    module_class: str | None = field(repr=False)
    call: int | None
    """Which call of that module it was, from 0."""
    torch_fn: tuple[str, str] | None = field(repr=False)
    """PyTorch's name of the call, and the qualified name of the function."""
    source: Frame | None
    """The innermost frame outside torch, else the innermost frame."""
    frames: tuple[Frame, ...] = field(repr=False)
    """Outermost first."""
    module_stack: tuple[tuple[str, str | None], ...] = field(repr=False)
    """The path and class of each enclosing module, outermost first."""
    from_node: tuple[tuple[str | None, str | None], ...] = field(repr=False)
    """The name and target of the nodes of earlier graphs that became this one."""


@dataclass(frozen=True)
class Op:
    """One TOSA op of a program."""

    index: int
    name: str
    type: str
    """The MLIR type of its result."""
    origins: tuple[Origin, ...] = field(repr=False)
    """The primary origin first."""


def make_origin(fields: dict[str, Any]) -> Origin:
    """Builds an origin from the extension's description of it."""
    frames = tuple(Frame(*frame) for frame in fields["frames"])
    module, module_class = fields["modules"][-1] if fields["modules"] else (None, None)
    return Origin(
        kind=fields["kind"],
        graph=fields["graph"],
        node=fields["node"],
        target=fields["target"],
        module=module,
        module_class=module_class,
        call=fields["call"],
        torch_fn=fields["torch_fn"] or None,
        source=None if fields["source"] is None else frames[fields["source"]],
        frames=frames,
        module_stack=fields["modules"],
        from_node=fields["from_node"],
    )
