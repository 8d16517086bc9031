"""What ``diverge`` found, as plain values."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from etymon._errors import EtymonError
from etymon._origin import Op, Origin
from etymon._program_like import ProgramLike


@dataclass(frozen=True)
class Value:
    """One result of an ATen node, or a weight."""

    origin: Origin
    result: int
    """Which of the node's results it is."""


@dataclass(frozen=True)
class Skipped(Value):
    """A value that could not be compared. Its ops are judged with the next one that can."""

    reason: str


@dataclass(frozen=True)
class Comparison(Value):
    """A value of the program beside what its node gives on the program's own inputs."""

    is_view: bool
    op: Op | None
    """The op to look at first. An input that is returned as it is has none."""
    ops: tuple[Op, ...] = field(repr=False)
    """All ops since the values that were compared before it."""
    max_abs_error: float
    ratio: float
    """The largest error as a multiple of its tolerance: above 1 is wrong, and a NaN is inf."""
    drift: float
    """The largest difference from eager, with all that accumulated before."""


@dataclass(frozen=True)
class Finding(Comparison):
    """A value that is wrong."""

    kind: Literal["wrong", "nan", "fused"]
    """With "fused" every op is right by itself, and an output of the normal build is not."""
    index: tuple[int, ...]
    """The worst element, in PyTorch's layout; ``actual`` and ``expected`` are its values."""
    actual: float
    expected: float
    wrong_elements: int
    elements: int
    pass_name: str | None = None
    """The pass that made it wrong, and which of the passes that ran it was, from 1."""
    pass_number: int | None = None
    step: int | None = None
    """Which of the ``calls`` it was found in, from 0."""
    _unseen: int = field(default=0, repr=False)
    """How many values before it were not compared, and may hold the fault as well."""


@dataclass(frozen=True, repr=False)
class Verdict:
    """All of a ``Divergence`` but the type of its program, which lies above the report."""

    program: ProgramLike
    compared: list[Comparison]
    skipped: list[Skipped]
    findings: list[Finding]
    _reproduce: Callable[[Path], list[str]] | None = None
    steps: int = 1
    """How many calls were judged. The lists are those of the last."""

    def __repr__(self) -> str:
        counts = f"{len(self.compared)} compared, {len(self.skipped)} skipped"
        if self.first is None:
            return f"<etymon.Divergence: ok; {counts}>"
        origin = self.first.origin
        place = f"{origin.node} in {origin.module or 'the model'}"
        place += "" if self.first.step is None else f", in call {self.first.step}"
        return f"<etymon.Divergence: {self.first.kind} at {place}; {counts}>"

    @property
    def ok(self) -> bool:
        return not self.findings

    @property
    def first(self) -> Finding | None:
        return self.findings[0] if self.findings else None

    def by_op(self) -> dict[int, float]:
        """Returns the error of each op that was judged, as a multiple of its tolerance.

        The keys are indices into ``program.ops``. The ops that make one value share its error.
        """
        errors: dict[int, float] = {}
        for each in (*self.compared, *self.findings):
            for op in each.ops:
                # One constant may serve every layer.
                if op is each.op or not op.name.startswith("tosa.const"):
                    errors[op.index] = max(errors.get(op.index, 0.0), each.ratio)
        return dict(sorted(errors.items()))

    def save_reproducer(self, folder: str | os.PathLike[str]) -> list[str]:
        """Writes the ops of the first finding with their inputs and the right result.

        Returns the command that runs them, which writes ``actual.npy`` beside ``expected.npy``.
        """
        if self._reproduce is None:
            raise EtymonError("nothing was found, so there is nothing to reproduce")
        return self._reproduce(make_folder(folder))


def make_folder(folder: str | os.PathLike[str]) -> Path:
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise EtymonError(f"cannot make the folder '{os.fspath(folder)}': {reason}") from error
    return Path(folder)
