"""What a report takes from the measurements of a program."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from etymon._comparison.result import Comparison
from etymon._display import count
from etymon._errors import EtymonError
from etymon._figures import Figures, Row, get_source
from etymon._npu.estimate import Estimate
from etymon._origin import Frame, Op
from etymon._profile import Profile
from etymon._program_like import ProgramLike
from etymon._verdict import Verdict


@dataclass
class Heat:
    time: dict[int, float] | None = None
    """Seconds a call, by the index of the op."""
    total: float | None = None
    error: dict[int, float] | None = None
    """Multiples of the tolerance, by the index of the op."""
    verdict: str | None = None
    first_wrong: int | None = None
    figures: dict[str, dict[int, float]] = field(default_factory=dict)
    """The other kinds of heat in ``assets/heats.js``, by the index of the op."""
    chips: list[tuple[str, list[int]]] = field(default_factory=list)
    """Headlines, each with the ops that it selects."""
    facts: dict[int, list[tuple[str, str]]] = field(default_factory=dict)
    """What the details add for an op."""


def gather_heat(
    program: ProgramLike,
    profile: Profile | None = None,
    divergence: Verdict | None = None,
    estimate: Estimate | None = None,
    comparison: Comparison | None = None,
) -> Heat:
    """Refuses the measurements of another program, whose indices would mean other ops."""
    for name, given, kind in (
        ("Profile", profile, Profile),
        ("Divergence", divergence, Verdict),
        ("Estimate", estimate, Estimate),
        ("Comparison", comparison, Comparison),
    ):
        if given is not None and not isinstance(given, kind):
            raise EtymonError(f"{name.lower()} must be a {name}, not {type(given).__name__}")
    heat = Heat()
    if profile is not None:
        _check_ops(program, profile._ops, "profile")
        heat.time, heat.total = profile.by_op(), profile.total
    if estimate is not None:
        _check_ops(program, estimate._ops, "estimate")
        _add_estimate(heat, estimate)
    if comparison is not None:
        _add_comparison(heat, program, comparison)
    if divergence is not None:
        if divergence.program._ops != program._ops:
            raise EtymonError("the divergence is of another program; report on its .program")
        heat.error, heat.verdict = divergence.by_op(), state_verdict(divergence)
        if divergence.first and divergence.first.op:
            heat.first_wrong = divergence.first.op.index
    return heat


def _check_ops(program: ProgramLike, ops: Iterable[Op], name: str) -> None:
    if any(program._ops[op.index : op.index + 1] != (op,) for op in ops):
        raise EtymonError(f"the {name} is of another program")


def _add_estimate(heat: Heat, estimate: Estimate) -> None:
    sram = heat.figures["sram"] = {}
    for tensor in estimate.live:
        sram[tensor.op.index] = sram.get(tensor.op.index, 0) + tensor.bytes
    heat.figures["cycles"] = estimate.by_op()
    heat.chips.append((f"Vela's estimate for {estimate.npu}: {estimate.cycles:,} cycles", []))
    heat.chips.append((f"SRAM peak of {estimate.peak_sram:,} bytes", list(sram)))
    for index, row in estimate._figures.by_op().items():
        if row["macs"]:
            usage = estimate._find_utilisation(row)
            heat.facts.setdefault(index, []).extend(
                [
                    ("MACs", f"{row['macs']:,}, at {usage:.0%} of the NPU's rate"),
                    ("weight bytes", f"{row['weight_bytes']:,}"),
                ]
            )


def _add_comparison(heat: Heat, program: ProgramLike, comparison: Comparison) -> None:
    """A layer is a node of the float model, which is the last that an op's origin goes back to."""
    layers = {
        each.node: layer for layer in comparison.layers for each in (*layer.fused, layer.origin)
    }
    own: dict[int, float] = {}
    for op in program._ops:
        sources = op.origins[0].from_node if op.origins else ()
        if sources and (layer := layers.get(sources[-1][0])):
            own[op.index] = layer.local_sqnr
            heat.facts.setdefault(op.index, []).append(("SQNR so far", f"{layer.sqnr:.1f} dB"))
    if not own:
        raise EtymonError("the comparison is of another model: no op comes from one of its layers")
    heat.figures["sqnr"] = own
    heat.chips.append((f"SQNR of {comparison.sqnr:.1f} dB at the output", []))


def add_changes(
    heat: Heat, changes: Figures, names: Mapping[str, str], entries: Iterable[tuple[Op, Row]]
) -> None:
    """Puts the change of each line of a module on its op with most of the figure in ``entries``."""

    def locate(op: Op) -> list[tuple[Frame | None, str | None]]:
        return [(get_source(op), op.origins[0].module if op.origins else None)]

    rows = {place: row for place, row in changes.group(locate).items() if any(row.values())}
    key = next((x for x in changes.keys if any(row[x] for row in rows.values())), None)
    if key is None:
        heat.chips.append(("no line has changed", []))
        return
    ranked = sorted(entries, key=lambda entry: entry[1].get(key, 0))
    holders = {locate(op)[0]: op.index for op, _ in ranked}
    figures = heat.figures["change"] = {}
    for (source, module), row in rows.items():
        words = ", ".join(f"{value:+,} {names[x]}" for x, value in row.items() if value)
        if (index := holders.get((source, module))) is None:
            heat.chips.append((f"{source or module or 'no line'}: {words}", []))
        else:
            figures[index] = row[key]
            heat.facts.setdefault(index, []).append(("its line's change", words))
    heat.chips.append((f"{count(len(figures), 'change')}, coloured by {names[key]}", list(figures)))


def state_verdict(divergence: Verdict) -> str:
    first = divergence.first
    if first is None:
        compared = len(divergence.compared)
        return f"No divergence in {compared} of {compared + len(divergence.skipped)} values"
    what = {"wrong": "First wrong value", "nan": "First NaN", "fused": "Wrong when fused"}
    module = f" in {first.origin.module}" if first.origin.module else ""
    after = f", after {first.pass_name}" if first.pass_name else ""
    before = ", or a value before it that was not compared" if first._unseen else ""
    step = "" if first.step is None else f", in call {first.step}"
    return f"{what[first.kind]}: {first.origin.node}{module}{before}{step}{after}"
