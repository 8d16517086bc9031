"""Vela's estimates for an Ethos-U, by module and line."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from etymon._display import quote_frame
from etymon._figures import (
    DEFAULT_THRESHOLD,
    Column,
    Figures,
    Row,
    get_source,
    pick,
    render_figures,
    render_table,
)
from etymon._npu.vela import split_npu
from etymon._origin import Op

KEYS = ("cycles", "macs", "weight_bytes")


@dataclass(frozen=True)
class LiveTensor:
    """A tensor in SRAM: the result of ``op``, an input that it reads, or a copy of its weights."""

    op: Op
    kind: Literal["result", "input", "weights"]
    bytes: int


class Estimate:
    """What Vela expects one call to take on an NPU. ``estimate`` makes one."""

    __module__ = "etymon"

    def __init__(
        self,
        npu: str,
        clock: float | None,
        figures: Figures,
        partitions: dict[int, tuple[int, int]],
        live: list[LiveTensor],
        notes: list[str],
    ) -> None:
        self._figures, self._clock = figures, clock
        self._ops: Sequence[Op] = [op for op, _ in figures.entries]
        self._borders: list[tuple[Op, int]] = []
        self.npu = npu
        self.cycles, self.macs, self.weight_bytes = (int(figures.sum(key)) for key in KEYS)
        self.seconds = self.cycles / clock if clock else None
        self.utilisation = self._find_utilisation({"cycles": self.cycles, "macs": self.macs})
        """The share of the NPU's multiply-adds that do work."""
        self.unattributed = self.cycles - sum(self.by_line().values())
        """The cycles that are on no line."""
        self.partitions = partitions
        """The cycles and the SRAM peak of each partition, by its number."""
        self.peak_sram = max(peak for _, peak in partitions.values())
        """In bytes. Partitions run one after another, and so share the SRAM."""
        self.live = sorted(live, key=lambda tensor: -tensor.bytes)
        """The tensors in SRAM when most of it is in use, largest first."""
        self.notes = notes
        """What the figures leave out."""

    def by_op(self) -> dict[int, float]:
        """Cycles by the index of the op, most first."""
        return pick(self._figures.by_op(), "cycles")

    def by_module(self, figure: str = "cycles") -> dict[str, float]:
        """By module path, submodules included. Also "macs", "weight_bytes" or "utilisation"."""
        return self._pick(self._figures.by_module(), figure)

    def by_line(self, figure: str = "cycles") -> dict[str, float]:
        """By ``FILE:LINE``, most cycles first. ``figure`` is as for ``by_module``."""
        return self._pick(self._figures.by_line(), figure)

    def __repr__(self) -> str:
        return f"<etymon.Estimate of {self.cycles:,} cycles on {self.npu}>"

    def __str__(self) -> str:
        return self._render(DEFAULT_THRESHOLD)

    def _pick(self, rows: dict[str, Row], figure: str) -> dict[str, float]:
        if figure == "utilisation":
            return {key: self._find_utilisation(row) for key, row in rows.items()}
        if figure not in KEYS:
            raise ValueError(f"the figure must be {', '.join(KEYS)} or utilisation, not {figure!r}")
        return pick(rows, figure)

    def _find_utilisation(self, row: Row) -> float:
        return row["macs"] / (row["cycles"] * split_npu(self.npu)[1]) if row["cycles"] else 0.0

    def _render(self, threshold: float) -> str:
        total = self.cycles or 1
        cycles = [
            Column("cycles", 12, lambda row: f"{row['cycles']:,}"),
            Column("%", 6, lambda row: f"{100 * row['cycles'] / total:.1f}"),
        ]
        columns = [
            *cycles,
            Column("MACs", 14, lambda row: f"{row['macs']:,}"),
            Column("use %", 6, lambda row: f"{100 * self._find_utilisation(row):.1f}"),
            Column("weight bytes", 13, lambda row: f"{row['weight_bytes']:,}"),
        ]
        time = (
            f", {self.cycles / self._clock * 1e3:.3g} ms at {self._clock / 1e6:g} MHz"
            if self._clock
            else ""
        )
        lines = [
            f"Vela's estimates for {self.npu}: {self.cycles:,} cycles{time}",
            f"{self.macs:,} MACs, which use {self.utilisation:.1%} of the NPU; "
            f"{self.weight_bytes:,} bytes of weights; {self.unattributed / total:.1%} on no line",
            *render_figures(self._figures, columns, total, threshold),
        ]
        size = Column("bytes", 12, lambda row: f"{row['bytes']:,}")
        if len(self.partitions) > 1:
            rows = [
                (str(number), {"cycles": each, "bytes": peak})
                for number, (each, peak) in self.partitions.items()
            ]
            lines += render_table("partition", rows, [*cycles, size._replace(heading="SRAM peak")])
        if self._borders:
            rows = [(_locate(op), {"cycles": each}) for op, each in self._borders]
            lines += render_table("of these, transposes for an op on the CPU", rows, cycles)
        rows = [(f"{x.kind} of {_locate(x.op)}", {"bytes": x.bytes}) for x in self.live]
        lines += render_table(f"live at the SRAM peak of {self.peak_sram:,} bytes", rows, [size])
        return "\n".join(lines)

    def _describe(self) -> dict[str, Any]:
        facts = ("npu", *KEYS, "seconds", "utilisation", "unattributed", "peak_sram", "notes")
        tables = {
            name: {
                key: {**row, "utilisation": self._find_utilisation(row)}
                for key, row in rows.items()
            }
            for name, rows in self._figures.describe().items()
        }
        return {
            "estimated_by": "Vela",
            **{key: getattr(self, key) for key in facts},
            "partitions": [
                {"number": number, "cycles": cycles, "peak_sram": peak}
                for number, (cycles, peak) in self.partitions.items()
            ],
            "live": [describe_op(x.op) | {"kind": x.kind, "bytes": x.bytes} for x in self.live],
            "borders": [describe_op(op) | {"cycles": cycles} for op, cycles in self._borders],
            **tables,
        }


def describe_op(op: Op) -> dict[str, Any]:
    source = get_source(op)
    return {
        "op": op.index,
        "module": op.origins[0].module if op.origins else None,
        "line": source and str(source),
        "text": source and source.text,
    }


def _locate(op: Op) -> str:
    module, source = op.origins[0].module if op.origins else None, get_source(op)
    return "  ".join(filter(None, [module or op.name, quote_frame(source) if source else ""]))
