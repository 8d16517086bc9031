"""The TOSA as a graph for Model Explorer, with overlays for time and error."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from etymon._errors import EtymonError
from etymon._origin import Origin
from etymon._report.heat import Heat
from etymon._report.rows import Kind, Row

_GRAPH = "tosa"
# The name of each overlay, by the word that goes in the name of its file.
_OVERLAYS = {"time": "time (us)", "error": "error (tolerances)"}
# JSON has no infinity, so this stands for it: the error of a NaN.
_MOST_ERROR = 1e30

Record = dict[str, Any]


def make_graph(rows: list[Row], title: str) -> Record:
    functions = sum(row.kind == Kind.HEADING for row in rows)
    nodes = []
    outer: list[str] = []
    for number, row in enumerate(rows):
        if row.kind != Kind.HEADING:
            nodes.append(_make_node(rows, number, outer))
        elif functions > 1:
            outer = [row.label]
    constants = sorted({row.name for row in rows if row.kind == Kind.CONSTANT})
    graph = {"id": _GRAPH, "nodes": nodes, "nodeLabelsToHide": constants}
    return {"label": title, "graphs": [graph]}


def make_overlays(heat: Heat) -> dict[str, Record]:
    """Returns the overlays that ``heat`` allows, by their words."""
    overlays = {}
    if heat.time is not None:
        times = {op: round(seconds * 1e6, 3) for op, seconds in heat.time.items()}
        gradient = [{"stop": 0, "bgColor": "#fff7ec"}, {"stop": 1, "bgColor": "#f16913"}]
        overlays["time"] = _make_overlay("time", times, gradient=gradient)
    if heat.error is not None:
        errors = {op: min(error, _MOST_ERROR) for op, error in heat.error.items()}
        limits = [{"value": 1, "bgColor": "#d9f0d3"}, {"value": _MOST_ERROR, "bgColor": "#ef3b2c"}]
        overlays["error"] = _make_overlay("error", errors, thresholds=limits)
    return overlays


def name_overlays(graph: str | os.PathLike[str]) -> dict[str, str]:
    """Returns the file of each overlay, by its word."""
    return {word: str(Path(graph).with_suffix(f".{word}.json")) for word in _OVERLAYS}


def remove_overlay(file: str, word: str) -> None:
    """Removes an overlay of an earlier graph. Any other file of that name is the user's."""
    start = json.dumps(_make_overlay(word, {})).rstrip("}").encode()
    try:
        if os.path.isfile(file) and Path(file).read_bytes().startswith(start):
            os.remove(file)
    except OSError as error:
        raise EtymonError(f"cannot remove the old overlay '{file}': {error.strerror}") from error


def _make_overlay(word: str, values: dict[int, float], **colors: list[Record]) -> Record:
    results = {f"op{op}": {"value": value} for op, value in values.items()}
    return {_GRAPH: {"name": _OVERLAYS[word], "results": results, **colors}}


def _make_node(rows: list[Row], number: int, outer: list[str]) -> Record:
    row = rows[number]
    origin = row.origins[0] if row.origins else None
    facts = [("op", row.op), *_describe(row), *row.attributes]
    return {
        "id": _identify(rows, number),
        "label": row.label if row.kind == Kind.ARGUMENT else row.name,
        # A slash would start another level.
        "namespace": "/".join(part.replace("/", "|") for part in outer + _list_groups(origin)),
        "attrs": [{"key": key, "value": str(value)} for key, value in facts if value is not None],
        "incomingEdges": [
            {
                "sourceNodeId": _identify(rows, source),
                "sourceNodeOutputId": str(result),
                "targetNodeInputId": str(position),
            }
            for position, (source, result) in enumerate(row.operands)
        ],
        "outputsMetadata": [
            {"id": str(result), "attrs": [{"key": "tensor_shape", "value": type}]}
            for result, type in enumerate(row.types)
        ],
    }


def _identify(rows: list[Row], number: int) -> str:
    return f"row{number}" if rows[number].op is None else f"op{rows[number].op}"


def _list_groups(origin: Origin | None) -> list[str]:
    if origin is None or not origin.module:
        return []
    # The calls of one module in one group would make a cycle of the groups.
    return (origin.module + (f"@{origin.call}" if origin.call else "")).split(".")


def _describe(row: Row) -> list[tuple[str, object]]:
    if not row.origins:
        return []
    origin, *others = row.origins
    return [
        ("node", origin.node),
        ("target", origin.target),
        ("module", origin.module or None),
        ("source", origin.source),
        ("code", origin.source and origin.source.text),
        ("also from", ", ".join(other.node for other in others if other.node) or None),
    ]
