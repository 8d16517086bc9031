"""The steps of a deployment: its partitions, and the ops on the CPU."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from etymon._figures import get_source
from etymon._origin import Frame, Op, Origin
from etymon._program import Program


@dataclass(frozen=True, eq=False)
class Partition:
    """One call of a delegate."""

    number: int
    backend: str
    options: Mapping[str, str] = field(repr=False)
    """The compile options that the ``.pte`` records."""
    op: Op = field(repr=False)
    """What stands for it in ``deployment.ops``."""
    ops: tuple[Op, ...] = field(repr=False)
    """Its TOSA ops there. Without the TOSA, the nodes that the ETRecord gives it."""
    nodes: int | None
    """How many nodes it took, as ExecuTorch counts them. None without the ETRecord."""
    input_bytes: int
    output_bytes: int
    blob_bytes: int
    file: str | None = field(repr=False)
    """The file that holds its TOSA, which may be the ``.pte``."""
    _open: Callable[[], Program] = field(repr=False)

    @cached_property
    def program(self) -> Program | None:
        """Reads its TOSA, with the weights. None where that is not at hand."""
        return self._open() if self.file else None

    @cached_property
    def lines(self) -> list[Frame]:
        """The lines that its ops come from, in the order of the ops."""
        return list(dict.fromkeys(filter(None, map(get_source, self.ops))))


@dataclass(frozen=True)
class Fallback:
    """An op that runs on the CPU."""

    target: str
    origin: Origin | None
    """None without the ETRecord. A conversion has that of the op which it serves."""
    reason: str | None
    """Why the partitioner refused it, if that is known."""
    converts: bool
    """Whether it only quantizes or dequantizes."""
    op: Op = field(repr=False)
    input_bytes: int = field(repr=False)
    output_bytes: int = field(repr=False)
    caused: tuple[Op, ...] = field(repr=False)
    """The conversions, and the transposes inside partitions, that are there because of it."""
