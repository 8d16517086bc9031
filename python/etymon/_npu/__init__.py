"""Gives the TOSA of partitions to Vela, and joins what it estimates with their ops."""

from __future__ import annotations

import dataclasses
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from etymon import _core
from etymon._errors import EtymonError
from etymon._figures import Figures
from etymon._npu import vela
from etymon._npu.estimate import KEYS, Estimate, LiveTensor
from etymon._origin import Op, make_origin
from etymon._paths import encode_path

_KINDS: tuple[Literal["result", "input", "weights"], ...] = ("result", "input", "weights")


class Request(NamedTuple):
    """The arguments of ``estimate``."""

    npu: str | None
    options: Sequence[str]
    output: str | os.PathLike[str] | None


class Job(NamedTuple):
    """A partition that has TOSA."""

    step: int
    number: int
    name: str
    """What a message calls it."""
    file: str
    options: Mapping[str, str]
    """Those that the export recorded."""


def estimate_partitions(
    core: _core.Deployment,
    jobs: Sequence[Job],
    get_op: Callable[[int], Op],
    request: Request,
    notes: list[str],
) -> Estimate:
    npu = request.npu.lower() if isinstance(request.npu, str) else request.npu
    if request.output is not None:
        if request.options:
            raise EtymonError("Vela is not run when its output is given, so it takes no options")
        encode_path(request.output)
        runs = _match_runs(core, jobs, vela.list_runs(Path(request.output)))
        for run in runs:
            if npu and run.npu and run.npu != npu:
                raise EtymonError(f"'{run.path}' is of a run for {run.npu}, not for {npu}")
        npu = npu or runs[0].npu
    npu = npu or jobs[0].options.get("target", "").lower()
    if not npu:
        raise EtymonError("nothing records an NPU, so name one, as in --npu ethos-u55-128")
    vela.split_npu(npu)
    if request.output is None:
        runs = _compile(core, jobs, npu, request.options)

    entries, partitions, fullest = [], {}, []
    for job, run in zip(jobs, runs, strict=True):
        try:
            costs, peak, live = core.join_vela(job.step, run.tables)
        except EtymonError as error:
            raise EtymonError(f"cannot read Vela's estimates for {job.name}: {error}") from error
        entries += [(get_op(op), dict(zip(KEYS, row, strict=True))) for op, *row in costs]
        partitions[job.number] = (sum(row[1] for row in costs), peak)
        fullest.append((peak, live))
    live = max(fullest, key=lambda each: each[0])[1]
    tensors = [LiveTensor(get_op(op), _KINDS[kind], size) for op, kind, size in live]
    return Estimate(npu, runs[0].clock, Figures(KEYS, entries), partitions, tensors, notes)


def _compile(
    core: _core.Deployment, jobs: Sequence[Job], npu: str, options: Sequence[str]
) -> list[vela.Run]:
    import tempfile
    from concurrent.futures import ThreadPoolExecutor

    if isinstance(options, str) or not all(isinstance(each, str) for each in options):
        raise EtymonError('the options of Vela must be a list, such as ["--optimise=Size"]')

    def compile_one(job: Job) -> tuple[vela.Run, bool]:
        recorded = job.options.get("target")
        flags = vela.choose_flags(npu, recorded, job.options.get("compile_flags", ""))
        with tempfile.TemporaryDirectory(prefix="etymon-vela-") as folder:
            tosa = Path(folder, "out.tosa")
            _core.write_files([(encode_path(tosa), core.read_tosa(job.step))])
            run = vela.compile_tosa(tosa, [*flags, *options], job.name)
            shipped = core.read_commands(job.step) if recorded == npu and not options else None
            return run, bool(shipped) and shipped != vela.read_commands(
                Path(folder, "out_vela.npz")
            )

    with ThreadPoolExecutor(_core.get_num_threads()) as pool:
        outcomes = list(pool.map(compile_one, jobs))
    if others := [job.name for job, (_, differs) in zip(jobs, outcomes, strict=True) if differs]:
        warnings.warn(
            f"Vela's commands for {', '.join(others)} are not those in the .pte: the intermediate "
            "files are of another export, or the .pte was made by another version of Vela",
            stacklevel=4,
        )
    return [run for run, _ in outcomes]


def _match_runs(
    core: _core.Deployment, jobs: Sequence[Job], runs: list[vela.Run]
) -> list[vela.Run]:
    """Two partitions may have the same operators, so a run on a file of the same name is first."""
    matched = []
    for job in jobs:
        failure = "there is no further run"
        for run in sorted(runs, key=lambda run: run.stem != Path(job.file).stem):
            try:
                core.join_vela(job.step, run.tables)
            except EtymonError as error:
                failure = f"'{run.path}' cannot be used: {error}"
            else:
                matched.append(run)
                runs = [each for each in runs if each is not run]
                break
        else:
            raise EtymonError(f"Vela's output has no run on {job.name}; {failure}")
    return matched


def estimate_program(core: _core.Program, ops: Sequence[Op], request: Request) -> Estimate:
    """Vela takes a file, so the program is saved, and that is what its figures are joined with."""
    import tempfile

    part = _core.extract_integer_part(core)
    with tempfile.TemporaryDirectory(prefix="etymon-vela-") as folder:
        path = encode_path(Path(folder, "program.tosa"))
        (part or core).save_flatbuffer(path, b"", False)
        wrapped = _core.wrap_flatbuffer(path)
        saved = wrapped.outline().ops(make_origin)
        notes = []
        if part:
            notes.append("the figures leave out the ops on floats, which would run on the CPU")
        counterparts = _find_counterparts(saved[1:], ops)

        def get_op(index: int) -> Op:
            # A line that was inferred is on the saved op alone.
            return dataclasses.replace(counterparts[max(index, 1) - 1], origins=saved[index][2])

        job = Job(0, 0, "the program", "", {})
        estimate = estimate_partitions(wrapped, [job], get_op, request, notes)
    estimate._ops = [ops[op.index] for op in estimate._ops]
    return estimate


def _find_counterparts(saved: Sequence[tuple[str, str, Any]], ops: Sequence[Op]) -> list[Op]:
    """Saving keeps the order of ops, but may add or drop some. An added one goes to its node's."""
    if [each[:2] for each in saved] == [(op.name, op.type) for op in ops]:
        return list(ops)
    waiting: dict[tuple[Any, ...], list[Op]] = {}
    by_node: dict[str | None, Op] = {}
    for op in reversed(ops):
        node = op.origins[0].node if op.origins else None
        waiting.setdefault((op.name, op.type, node), []).append(op)
        by_node.setdefault(node, op)
    found: list[Op] = []
    for name, kind, origins in saved:
        node = origins[0].node if origins else None
        same = waiting.get((name, kind, node))
        found.append(same.pop() if same else by_node.get(node) or (found or ops)[-1])
    return found
