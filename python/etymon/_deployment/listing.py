"""The steps of a deployment as text, and as JSON."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

from etymon._deployment.steps import Fallback, Partition
from etymon._display import count, escape_controls, quote_frame, shorten_frame
from etymon._npu.estimate import describe_op

FORMAT_VERSION = 1
_MOST_MODULES, _MOST_LINES = 8, 12


def name_step(step: Partition | Fallback) -> str:
    if isinstance(step, Partition):
        return f"partition {step.number} ({step.backend})  {_list_lines(step)}".rstrip()
    source = step.origin and step.origin.source
    return f"{step.target}  {quote_frame(source) if source else ''}".rstrip()


def _list_lines(partition: Partition) -> str:
    files: dict[str, set[int]] = {}
    for frame in partition.lines:
        files.setdefault(shorten_frame(frame).file, set()).add(frame.line)
    return "; ".join(
        f"{file}:{_abridge(list(map(str, sorted(lines))), _MOST_LINES)}"
        for file, lines in files.items()
    )


def _abridge(items: list[str], most: int) -> str:
    return ", ".join(items if len(items) <= most else [*items[: most - 2], "...", items[-1]])


def _list_modules(partition: Partition) -> list[str]:
    """In the order of their last ops, since work on constants comes first."""
    modules = [origin.module for op in partition.ops for origin in op.origins[:1]]
    return list(dict.fromkeys(filter(None, modules[::-1])))[::-1]


def render_steps(method: str, steps: Sequence[Partition | Fallback], arena: int) -> str:
    partitions = [each for each in steps if isinstance(each, Partition)]
    kernels = [each for each in steps if isinstance(each, Fallback)]
    conversions = sum(each.converts for each in kernels)
    nodes = sum(each.nodes or 0 for each in partitions)
    lines = [
        f"{method}: {count(len(partitions), 'partition')}"
        + (f" with {count(nodes, 'node')}" if nodes else "")
        + f", and {count(len(kernels), 'op')} on the CPU"
        + (f", {conversions} of them to quantize or dequantize" if conversions else ""),
        f"The tensors between them take {arena:,} bytes.",
        "",
        f"{'bytes in':>10} {'bytes out':>10}  runs",
    ]
    for step in steps:
        first, *rest = _tell_partition(step) if isinstance(step, Partition) else _tell_kernel(step)
        lines.append(f"{step.input_bytes:>10,} {step.output_bytes:>10,}  {first}")
        lines += (f"{'':25}{line}" for line in rest)
    return "\n".join(map(escape_controls, lines))


def _tell_partition(partition: Partition) -> Iterator[str]:
    target = partition.options.get("target") or partition.options.get("tosa_spec")
    nodes = count(partition.nodes, "node") if partition.nodes else None
    yield ", ".join(
        filter(None, [f"partition {partition.number}: {partition.backend}", target, nodes])
    )
    if modules := _list_modules(partition):
        yield f"modules: {_abridge(modules, _MOST_MODULES)}"
    if partition.lines:
        yield f"lines:   {_list_lines(partition)}"


def _tell_kernel(kernel: Fallback) -> Iterator[str]:
    yield f"CPU: {kernel.target}"
    if kernel.converts:
        return
    if kernel.origin and kernel.origin.module is not None:
        yield f"module:  {kernel.origin.module or 'the model'}"
    if kernel.origin and kernel.origin.source:
        yield f"line:    {quote_frame(kernel.origin.source)}"
    if kernel.reason:
        yield from textwrap.wrap(
            kernel.reason, 90, initial_indent="reason:  ", subsequent_indent=" " * 9
        )
    transposes = sum(op.name == "tosa.transpose" for op in kernel.caused)
    conversions = len(kernel.caused) - transposes
    work = [
        *[f"{count(conversions, 'conversion')} on the CPU"] * bool(conversions),
        *[f"{count(transposes, 'transpose')} in partitions"] * bool(transposes),
    ]
    if work:
        yield f"causes:  {', and '.join(work)}"


def describe_steps(
    method: str, steps: Sequence[Partition | Fallback], arena: int
) -> dict[str, Any]:
    described: dict[str, list[Any]] = {"partitions": [], "fallbacks": []}
    for order, step in enumerate(steps):
        facts = {"step": order, "input_bytes": step.input_bytes, "output_bytes": step.output_bytes}
        if isinstance(step, Partition):
            described["partitions"].append(
                {key: getattr(step, key) for key in ("number", "backend", "nodes", "blob_bytes")}
                | {"op": step.op.index, "options": step.options, "file": step.file}
                | {"modules": _list_modules(step), "lines": list(map(str, step.lines))}
                | facts
            )
        else:
            described["fallbacks"].append(
                {"target": step.target, "converts": step.converts, "reason": step.reason}
                | describe_op(step.op)
                | {"caused": [{"op": op.index, "name": op.name} for op in step.caused]}
                | facts
            )
    return {"version": FORMAT_VERSION, "method": method, "arena_bytes": arena, **described}
