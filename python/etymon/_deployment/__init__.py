"""What ExecuTorch ships: partitions for delegates, with ops on the CPU between them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from etymon import _core
from etymon._comparison.result import Comparison
from etymon._deployment import listing, timings
from etymon._deployment.steps import Fallback, Partition
from etymon._display import count
from etymon._errors import EtymonError
from etymon._npu import Job, Request, estimate_partitions
from etymon._npu.estimate import Estimate
from etymon._origin import Op
from etymon._profile import Profile
from etymon._program import Program

if TYPE_CHECKING:
    from etymon._report.heat import Heat


class Deployment:
    """One method of a ``.pte`` file, with the origins of its ops. ``load`` makes one."""

    __module__ = "etymon"

    def __init__(self, core: _core.Deployment, has_record: bool) -> None:
        self._core, self._has_record = core, has_record
        self._outline = Program(core.outline())
        self.method = core.method()
        self.arena_bytes = core.arena_bytes()
        """The memory that ExecuTorch has planned for the tensors between the steps."""
        self.partitions: list[Partition] = []
        self.fallbacks: list[Fallback] = []
        """The ops on the CPU, those that quantize and dequantize included."""
        self._steps = tuple(self._add_step(*each) for each in enumerate(core.steps()))
        self.steps = list(self._steps)
        """The partitions and the fallbacks, in the order in which they run."""
        self.notes = [*self._list_notes(), *self._ask_for_reasons()]
        """What is not known, and how to have it."""

    @property
    def ops(self) -> list[Op]:
        """The ops on the CPU, and each partition followed by its own."""
        return self._outline.ops

    def find(
        self, *, line: str | None = None, module: str | None = None, node: str | None = None
    ) -> list[Op]:
        """As ``Program.find``, in all partitions and on the CPU."""
        return self._outline.find(line=line, module=module, node=node)

    def estimate(
        self,
        npu: str | None = None,
        *,
        vela_options: Sequence[str] = (),
        vela_output: str | os.PathLike[str] | None = None,
    ) -> Estimate:
        """As ``Program.estimate``, for all partitions. The ``.pte`` has an NPU and its options."""
        jobs = [
            Job(index, x.number, f"partition {x.number}", x.file or "", x.options)
            for index, x in self._list_tosa("an estimate")
        ]
        if any(
            op.type.endswith(("f32>", "f16>")) for x in self.partitions if x.file for op in x.ops
        ):
            raise EtymonError(
                "the partitions compute in floating point, and an Ethos-U only in integers: "
                "quantize the model first"
            )
        notes = self._list_omissions()
        request, ops = Request(npu, vela_options, vela_output), self._outline._ops
        estimate = estimate_partitions(self._core, jobs, ops.__getitem__, request, notes)
        cycles = estimate.by_op()
        for fallback in self.fallbacks:
            if caused := sum(cycles.get(op.index, 0) for op in fallback.caused):
                estimate._borders.append((fallback.op, int(caused)))
        return estimate

    def read_etdump(self, path: str | os.PathLike[str], *, clock: float = 1e9) -> Profile:
        """Reads the times that ExecuTorch's runtime took for this ``.pte``.

        The file counts in ticks. ``clock`` is their number in a second: nanoseconds by default.
        """
        return timings.read_etdump(self._core, self._steps, path, clock)

    def report(
        self,
        path: str | os.PathLike[str],
        *,
        profile: Profile | None = None,
        estimate: Estimate | None = None,
        comparison: Comparison | None = None,
        title: str | None = None,
        model_explorer: str | os.PathLike[str] | None = None,
        sources: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] = (),
    ) -> None:
        """As ``Program.report``, with all partitions and the ops on the CPU on one page."""
        from etymon._report import resolve_sources, write_report
        from etymon._report.heat import gather_heat

        heat = self._mark_steps(gather_heat(self._outline, profile, None, estimate, comparison))
        write_report(self._outline, path, heat, title, model_explorer, resolve_sources(sources))

    def __repr__(self) -> str:
        counts = (
            f"{count(len(self.partitions), 'partition')} and {count(len(self.fallbacks), 'op')}"
        )
        return f"<etymon.Deployment of {counts} on the CPU>"

    def __str__(self) -> str:
        return listing.render_steps(self.method, self._steps, self.arena_bytes)

    def _describe(self) -> dict[str, Any]:
        described = listing.describe_steps(self.method, self._steps, self.arena_bytes)
        return described | {"notes": self.notes}

    def _add_step(self, index: int, fields: dict[str, Any]) -> Partition | Fallback:
        ops = self._outline._ops
        op, end = ops[fields.pop("op")], fields.pop("end")
        if "backend" in fields:
            inner, opener = ops[op.index + 1 : end], partial(_open, self._core, index)
            self.partitions.append(
                Partition(len(self.partitions), op=op, ops=inner, _open=opener, **fields)
            )
            return self.partitions[-1]
        fields["caused"] = tuple(ops[each] for each in fields["caused"])
        fields["reason"] = fields["reason"] or None
        self.fallbacks.append(Fallback(op.name, next(iter(op.origins), None), op=op, **fields))
        return self.fallbacks[-1]

    def _list_notes(self) -> Iterable[str]:
        refused = [each for each in self.fallbacks if not each.converts]
        unplaced = [each for each in self.partitions if not each.lines]
        if not self._has_record and (refused or unplaced):
            yield (
                "for the lines of ops on the CPU and of every partition, give --etrecord FILE; "
                "to_edge_transform_and_lower makes one with generate_etrecord=True"
            )
        if missing := self._list_missing():
            yield f"for the TOSA ops of partitions, and their cycles, {_ask_for_folder(missing[0])}"
        if any(x.file and not any(_is_placed(op) for op in x.ops) for x in self.partitions):
            yield (
                "some TOSA ops have no debug data: export with "
                "compile_spec.dump_debug_info(DebugMode.TOSA), or give --artifacts DIR if that "
                "has their debug.json"
            )

    def _ask_for_reasons(self) -> Iterable[str]:
        """Only Arm's partitioner tells its reasons to the hook."""
        refused = [each for each in self.fallbacks if not each.converts]
        is_arms = any("tosa_spec" in each.options for each in self.partitions)
        if not is_arms or not refused or any(each.reason for each in refused):
            return
        if self._core.has_reasons():
            yield (
                "the folder's reasons name none of the ops on the CPU: if they are of an earlier "
                "export, export again inside `with etymon.record_export(DIR):`"
            )
        else:
            yield (
                "for the reasons why ops are on the CPU, export inside "
                "`with etymon.record_export(DIR):`, and give --artifacts DIR"
            )

    def _list_missing(self) -> list[Partition]:
        return [
            each
            for each in self.partitions
            if not each.file and "tosa_spec" in each.options and each.backend != "TOSABackend"
        ]

    def _list_tosa(self, purpose: str, otherwise: str = "") -> list[tuple[int, Partition]]:
        """The partitions that have TOSA, with the indices of their steps. All of Arm's must."""
        if missing := self._list_missing():
            raise EtymonError(
                f"{purpose} needs the TOSA of each partition, which the .pte does not hold: "
                + _ask_for_folder(missing[0])
            )
        found = [(i, x) for i, x in enumerate(self._steps) if isinstance(x, Partition) and x.file]
        if not found:
            raise EtymonError(
                f"{purpose} needs TOSA, and the .pte has no partition of Arm's backend{otherwise}"
            )
        return found

    def _list_omissions(self) -> list[str]:
        """What a measurement of the TOSA leaves out."""
        others = sum(not each.file for each in self.partitions)
        parts = [f"{count(len(self.fallbacks), 'op')} on the CPU"] * bool(self.fallbacks)
        parts += [f"{count(others, 'partition')} without TOSA"] * bool(others)
        return [
            f"the figures leave out {' and '.join(parts)}; --etdump FILE has their times"
        ] * bool(parts)

    def _locate_ops(self) -> dict[int, str]:
        """Says where each op runs."""
        places = {
            op.index: f"partition {x.number}" for x in self.partitions for op in (x.op, *x.ops)
        }
        for each in self.fallbacks:
            places[each.op.index] = "on the CPU" + (f": {each.reason}" if each.reason else "")
        return places

    def _mark_steps(self, heat: Heat) -> Heat:
        refused = [each.op.index for each in self.fallbacks if not each.converts]
        if refused:
            heat.figures["fallbacks"] = dict.fromkeys(refused, 1)
        heat.chips[:0] = [
            (count(len(self.partitions), "partition"), [x.op.index for x in self.partitions]),
            (f"{count(len(refused), 'op')} left on the CPU", refused),
        ]
        for index, place in self._locate_ops().items():
            heat.facts.setdefault(index, []).insert(0, ("runs", place))
        for step in self._steps:
            sizes = f"{step.input_bytes:,} in, {step.output_bytes:,} out"
            heat.facts[step.op.index].append(("bytes", sizes))
            for op in step.caused if isinstance(step, Fallback) else ():
                heat.facts[op.index].append(("caused by", listing.name_step(step)))
        return heat


def _open(core: _core.Deployment, step: int) -> Program:
    return Program(core.open(step))


def _is_placed(op: Op) -> bool:
    return op.name.startswith("tosa.") and any(each.kind == "fx" for each in op.origins)


def _ask_for_folder(partition: Partition) -> str:
    folder = partition.options.get("debug_artifact_path")
    if folder:
        return f"give --artifacts DIR; the export wrote to '{folder}'"
    return "export with compile_spec.dump_intermediate_artifacts_to(DIR), and give --artifacts DIR"
