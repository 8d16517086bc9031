"""What ``compare`` measured at one layer. Every SQNR is in dB."""

from __future__ import annotations

import statistics
from dataclasses import dataclass, field

from etymon._comparison.tables import format_decibels, format_share, locate
from etymon._origin import Origin


@dataclass(frozen=True)
class Histogram:
    """The values that a quantizer got. The middle third of the bins is its range.

    The outermost bins also have all that lies beyond them. With a scale for each channel, ``low``
    and ``high`` are in steps.
    """

    counts: tuple[int, ...]
    low: float
    high: float


@dataclass(frozen=True)
class Layer:
    """A call in the float model, with the norm and the ReLU that are fused into it."""

    origin: Origin
    fused: tuple[Origin, ...] = field(repr=False)
    local_sqnr: float
    """Its own error: that of its weights and its result's rounding, on the float model's inputs."""
    sqnr: float
    """The error of its result in the quantized model, with all that earlier layers added."""
    channel_sqnrs: tuple[float, ...] = field(repr=False)
    clipped: float | None
    """The share of its values beyond its quantizer's range. None without a fixed range."""
    range_used: float | None
    """The share of the integers between its least and its greatest value."""
    histogram: Histogram | None = field(repr=False)

    def _cells(self) -> dict[str, str]:
        return {
            ">own dB": format_decibels(self.local_sqnr),
            ">total dB": format_decibels(self.sqnr),
            ">median channel": format_decibels(statistics.median_low(self.channel_sqnrs)),
            ">clipped": format_share(self.clipped, 2),
            ">range used": format_share(self.range_used, 0),
        } | locate(self.origin)
