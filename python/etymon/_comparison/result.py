"""What ``compare`` found, as plain values. Every SQNR is in dB, and infinite without error."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from etymon._comparison import page
from etymon._comparison.faults import Fault, NotJoined
from etymon._comparison.finder import NodesFrom
from etymon._comparison.layers import Layer
from etymon._comparison.tables import format_decibels, locate, name_layer
from etymon._display import Table
from etymon._errors import EtymonError
from etymon._origin import Origin

MOST_ADVISED = 3


@dataclass(frozen=True)
class Cause:
    """A layer's weights or activations. ``sqnr`` is the output's if nothing else is quantized."""

    origin: Origin
    part: Literal["weights", "activations"]
    sqnr: float

    def _cells(self) -> dict[str, str]:
        return {">alone dB": format_decibels(self.sqnr), "part": self.part} | locate(self.origin)


@dataclass(frozen=True)
class Precision:
    activation_bits: int
    weight_bits: int
    per_channel: bool

    def __str__(self) -> str:
        """The configuration, as a call of a function of ExecuTorch's Arm quantizer."""
        kind = "a16w8_" if self.activation_bits == 16 else ""
        arguments = f"is_per_channel={self.per_channel}"
        if self.weight_bits != 8:
            most = 2 ** (self.weight_bits - 1) - 1
            arguments += f", weight_qmin={-most}, weight_qmax={most}"
        return f"get_symmetric_{kind}quantization_config({arguments})"


@dataclass(frozen=True)
class Setting:
    """How to quantize one module or node. Without a precision, it stays in float."""

    kind: Literal["module", "node", "origin"]
    """``origin`` is all that the node of this name in the float model became."""
    name: str
    precision: Precision | None

    def __str__(self) -> str:
        if self.kind == "origin":
            return f"quantizer.set_node_finder({self.precision}, {NodesFrom(self.name)})"
        return f"quantizer.set_{self.kind}_name({self.name!r}, {self.precision})"


@dataclass(frozen=True)
class Advice:
    """A change of recipe, and the output's SQNR with it."""

    causes: tuple[Cause, ...]
    remedy: Literal["float", "integer"]
    """``integer`` is 16 bits for activations, and 8 bits per channel for weights."""
    sqnr: float
    gain: float
    """Over the present recipe, on the same samples."""
    settings: tuple[Setting, ...]

    @property
    def configuration(self) -> str:
        """The lines that make ExecuTorch's Arm quantizer do it."""
        return "\n".join(map(str, self.settings))

    def _cells(self) -> dict[str, str]:
        wider = {"weights": "int8 per channel", "activations": "int16"}
        kinds = sorted({wider[cause.part] for cause in self.causes})
        return {
            ">output dB": format_decibels(self.sqnr),
            ">gain": format_decibels(self.gain, "+"),
            "with": "float" if self.remedy == "float" else ", ".join(kinds),
            "for": ", ".join(f"{name_layer(x.origin)} {x.part}" for x in self.causes),
        }


@dataclass(frozen=True)
class Change:
    """A layer in two comparisons. It is None in one that does not have it."""

    origin: Origin
    before: Layer | None
    after: Layer | None

    @property
    def gain(self) -> float | None:
        if self.before is None or self.after is None:
            return None
        return 0.0 if self.after.sqnr == self.before.sqnr else self.after.sqnr - self.before.sqnr

    def _cells(self) -> dict[str, str]:
        old, new = self.before, self.after
        return {
            ">own before": format_decibels(old.local_sqnr if old else None),
            ">own after": format_decibels(new.local_sqnr if new else None),
            ">total before": format_decibels(old.sqnr if old else None),
            ">total after": format_decibels(new.sqnr if new else None),
            ">gain": format_decibels(self.gain, "+"),
        } | locate(self.origin)


@dataclass(frozen=True)
class Difference:
    """What a change of recipe did: the output's SQNR before and after, and each layer's."""

    before: float
    after: float
    layers: Table[Change] = field(repr=False)

    def __str__(self) -> str:
        return f"{self._summarize()}\n\n{self.layers}"

    def _repr_html_(self) -> str:
        return f"<p>{self._summarize()}</p>{self.layers._repr_html_()}"

    def _summarize(self) -> str:
        return f"The output's SQNR went from {self.before:.1f} dB to {self.after:.1f} dB."


@dataclass(frozen=True)
class _Note:
    origin: Origin
    heading: str
    text: str

    def _cells(self) -> dict[str, str]:
        return locate(self.origin) | {self.heading: self.text}


class Experiments(Protocol):
    def rank(self, count: int) -> list[Cause]: ...
    def advise(self, count: int) -> list[Advice]: ...


class Comparison:
    """The result of ``compare``. It holds both models and a few samples, for the experiments."""

    __module__ = "etymon"

    def __init__(
        self,
        *,
        sqnr: float,
        samples: int,
        layers: list[Layer],
        skipped: list[NotJoined],
        faults: list[Fault],
        experiments: Experiments,
        reproduce: Callable[[Any], list[str]] | None,
    ) -> None:
        self.sqnr, self.samples, self.layers = sqnr, samples, Table(layers)
        self.skipped, self.faults = skipped, faults
        self._experiments, self._reproduce = experiments, reproduce

    def worst(self, n: int = 5) -> Table[Cause]:
        """Turns on one quantizer at a time, and returns the ``n`` that cost the output most."""
        return Table(self._experiments.rank(_check_count(n)))

    def advice(self, n: int = MOST_ADVISED) -> Table[Advice]:
        """Measures remedies for the ``n`` worst causes, alone and then together."""
        return Table(self._experiments.advise(_check_count(n)))

    def diff(self, after: Comparison) -> Difference:
        """Sets this beside a comparison of the same float model under another recipe."""
        if not isinstance(after, Comparison):
            raise EtymonError(f"expected a Comparison, not {type(after).__name__}")
        old, new = (
            {(x.origin.node, x.origin.module): x for x in each.layers} for each in (self, after)
        )
        if 2 * len(old.keys() & new.keys()) < min(len(old), len(new)):
            raise EtymonError("the two comparisons are not of the same float model")
        changes = (Change(x.origin, old.get(key), new.get(key)) for key, x in (old | new).items())
        return Difference(self.sqnr, after.sqnr, Table(changes))

    def report(self, path: str | os.PathLike[str], *, worst: int = 5) -> None:
        """Writes one HTML page. With ``worst=0`` it has no causes, and runs no experiments."""
        page.check_path(path)
        sections = self._list_sections()
        sections[1:1] = self._list_experiments(worst)
        page.write_page(path, self.layers, sections)

    def save_reproducer(self, folder: str | os.PathLike[str]) -> list[str]:
        """Writes a reproducer of the first fault, and returns the command that runs it."""
        if not self.faults or self._reproduce is None:
            raise EtymonError("there is no fault to reproduce")
        return self._reproduce(folder)

    def __repr__(self) -> str:
        counts = (
            f"{len(self.layers)} layers, {len(self.skipped)} skipped, {len(self.faults)} faults"
        )
        return f"<Comparison: {self.sqnr:.1f} dB, {counts}>"

    def __str__(self) -> str:
        return "\n\n".join(f"{title}\n{table}" for title, table in self._list_sections())

    def _repr_html_(self) -> str:
        return "".join(f"<p>{title}</p>{x._repr_html_()}" for title, x in self._list_sections())

    def _list_experiments(self, count: int) -> list[tuple[str, Table[Any]]]:
        if not _check_count(count):
            return []
        return [
            ("The output's SQNR with one quantizer on, and all others off:", self.worst(count)),
            ("The output's SQNR with a change of recipe:", self.advice(min(count, MOST_ADVISED))),
        ]

    def _list_sections(self) -> list[tuple[str, Table[Any]]]:
        samples = f"{self.samples} sample{'s' * (self.samples != 1)}"
        sections: list[tuple[str, Table[Any]]] = [
            (f"The output has an SQNR of {self.sqnr:.1f} dB over {samples}.", self.layers)
        ]
        if self.skipped:
            notes = Table(_Note(each.origin, "reason", each.reason) for each in self.skipped)
            sections.append(("Not compared:", notes))
        if self.faults:
            notes = Table(_Note(x.origin, "fault", _describe_fault(x)) for x in self.faults)
            sections.append(("The program is not faithful to the quantized model:", notes))
        return sections


def _describe_fault(fault: Fault) -> str:
    op = f"op {fault.op.index}: {fault.op.name} is " if fault.op else ""
    return f"{op}off by {fault.steps} steps"


def _check_count(count: object) -> int:
    if not isinstance(count, int) or count < 0:
        raise EtymonError(f"n must be a number of causes, not {count!r}")
    return count
