"""Where an integer program is not faithful to the quantized model, as plain values."""

from __future__ import annotations

from dataclasses import dataclass

from etymon._origin import Op, Origin


@dataclass(frozen=True)
class Fault:
    """A value of the program that is too far from the quantized model's, on the same inputs."""

    op: Op | None
    origin: Origin
    steps: int
    """The largest difference, in steps of the value's scale."""


@dataclass(frozen=True)
class NotJoined:
    """A layer whose two values could not be matched, so that it was not compared."""

    origin: Origin
    reason: str
