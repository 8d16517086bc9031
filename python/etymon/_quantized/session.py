"""One comparison from start to end: opening the models, streaming the samples, experiments."""

from __future__ import annotations

import itertools
import os
from pathlib import Path
from typing import Any

import torch
from torch import fx
from torch.export import ExportedProgram
from torch.utils import _pytree

from etymon import _frontend
from etymon._comparison.result import Advice, Cause, Comparison
from etymon._deployment import Deployment
from etymon._errors import EtymonError
from etymon._frontend.frames import record_frames
from etymon._frontend.threads import tracing_alone
from etymon._program import Program
from etymon._quantized.advice import Adviser
from etymon._quantized.blame import Blame
from etymon._quantized.graph import Graph, get_op
from etymon._quantized.lineage import read_origin
from etymon._quantized.measure import Meter
from etymon._quantized.pairs import Join
from etymon._quantized.progress import show_progress
from etymon._quantized.quantizers import extract_quantizers
from etymon._quantized.samples import Reservoir, check_sample, read_samples

_FLOAT, _QUANTIZED = "the float model", "the quantized model"


class _Experiments:
    def __init__(self, join: Join, samples: list[list[Any]]) -> None:
        self._blame = Blame(join, list(samples))
        self._adviser = Adviser(join, samples)
        self._advice: dict[int, list[Advice]] = {}

    def rank(self, count: int) -> list[Cause]:
        with torch.no_grad():
            return [suspect.describe() for suspect in self._blame.rank(count)]

    def advise(self, count: int) -> list[Advice]:
        if count not in self._advice:
            with torch.no_grad():
                self._advice[count] = self._adviser.advise(self._blame.rank(count))
        return self._advice[count]


def run_comparison(
    model: Any,
    quantized: Any,
    samples: Any,
    program: Program | Deployment | str | os.PathLike[str] | None,
) -> Comparison:
    model, quantized = _open(model, _FLOAT), _open(quantized, _QUANTIZED)
    graphs = {
        name: Graph(each)
        for name, each in ((_FLOAT, model), (_QUANTIZED, quantized))
        if _has_graph(each)
    }
    known = next((graph.inputs for graph in graphs.values()), None)
    stream, count = read_samples(samples, known)
    if (first := next(stream, None)) is None:
        raise EtymonError("there are no samples: a comparison needs at least one")
    if len(graphs) == 2:
        _check_same_inputs(graphs[_FLOAT], graphs[_QUANTIZED])
    # Export would fail on a wrong sample too, but not say so plainly.
    _flatten(0, first, graphs)
    if _FLOAT not in graphs:
        graphs[_FLOAT] = Graph(_export(model, first, _FLOAT))
    if _QUANTIZED not in graphs:
        quantized = _export(quantized, first, _QUANTIZED)
        graphs[_QUANTIZED] = Graph(quantized)
    is_exported = isinstance(quantized, ExportedProgram)
    with torch.no_grad():
        join = _join(graphs, _flatten(0, first, graphs))
    backend = None
    if program is not None:
        from etymon._quantized.programs import check_program

        backend = check_program(
            quantized if is_exported else _export(quantized, first, _QUANTIZED), program
        )

    meter, kept, seen = Meter(join), Reservoir(), 0
    with show_progress("Comparing samples", count) as advance:
        for args in itertools.chain([first], stream):
            inputs = _flatten(seen, args, graphs)
            with torch.no_grad():
                kept.add(meter.add(inputs))
                if backend:
                    backend.add(args)
            seen += 1
            advance()
    sqnr, layers = meter.finish()
    return Comparison(
        sqnr=sqnr,
        samples=seen,
        layers=layers,
        skipped=[*join.skipped, *(backend.skipped if backend else ())],
        faults=list(backend.faults) if backend else [],
        experiments=_Experiments(join, kept.samples),
        reproduce=backend.save_reproducer if backend else None,
    )


def _open(model: Any, name: str) -> Any:
    if isinstance(model, str | os.PathLike):
        return _frontend.read_archive(Path(model))
    if not isinstance(model, torch.nn.Module | ExportedProgram):
        raise EtymonError(
            f"{name} must be an nn.Module, an ExportedProgram or the path of a .pt2 file, "
            f"not {type(model).__name__}"
        )
    return model


def _has_graph(model: Any) -> bool:
    """Whether the model is made of ATen calls already. Tracing it again could lose origins."""
    return isinstance(model, ExportedProgram) or (
        isinstance(model, fx.GraphModule)
        and all("val" in node.meta for node in model.graph.find_nodes(op="placeholder"))
        and any(hasattr(node.target, "overloadpacket") for node in model.graph.nodes)
    )


def _export(model: torch.nn.Module, args: tuple[Any, ...], name: str) -> ExportedProgram:
    # Export takes two inputs with the same tensor as their example for one input.
    args = _pytree.tree_map_only(torch.Tensor, lambda each: each.detach().clone(), args)
    try:
        with tracing_alone(model):
            if name == _QUANTIZED:
                return torch.export.export(model, args, strict=False)
            with record_frames(model, lambda function, args, kwargs: function(*args, **kwargs)):
                return torch.export.export(model, args, strict=False)
    except Exception as error:
        reason = _frontend._describe_failure(error)
        raise EtymonError(f"cannot export {name} on the first sample: {reason}") from error


def _flatten(number: int, args: tuple[Any, ...], graphs: dict[str, Graph]) -> list[Any]:
    leaves = _pytree.tree_leaves(args)
    for name, graph in graphs.items():
        check_sample(number, leaves, graph.inputs, name)
    return leaves


def _check_same_inputs(model: Graph, quantized: Graph) -> None:
    def describe(graph: Graph) -> list[str] | None:
        values = [node.meta.get("val") for node in graph.inputs]
        tensors = [value for value in values if isinstance(value, torch.Tensor)]
        if not all(isinstance(size, int) for tensor in tensors for size in tensor.shape):
            return None
        return [f"{str(x.dtype).removeprefix('torch.')}{list(x.shape)}" for x in tensors]

    wanted, given = describe(model), describe(quantized)
    if wanted and given and wanted != given:
        raise EtymonError(
            f"the quantized model was not made from this float model: it takes "
            f"{', '.join(given)}, not {', '.join(wanted)}"
        )


def _join(graphs: dict[str, Graph], inputs: list[Any]) -> Join:
    if extract_quantizers(graphs[_FLOAT]):
        raise EtymonError("the float model has quantizers: it goes first, and the quantized second")
    quantizers = extract_quantizers(graphs[_QUANTIZED])
    if not quantizers:
        raise EtymonError("the quantized model has no quantizers: give what convert_pt2e returns")
    for name, graph in graphs.items():
        _check_inference(graph, name)
        graph.isolate_writes()
    return Join(graphs[_FLOAT], graphs[_QUANTIZED], quantizers, inputs)


def _check_inference(graph: Graph, name: str) -> None:
    """In training mode, dropout is random and a batch norm changes the caller's statistics."""
    for node in graph.fx.nodes:
        args: Any = node.args
        is_dropping = get_op(node).endswith("dropout") and args[1] and args[2]
        if is_dropping or (get_op(node) == "batch_norm" and args[5] and args[3] is not None):
            source = read_origin(node).source
            raise EtymonError(
                f"{f'{source}: ' if source else ''}{name} is in training mode, at node "
                f"'{node.name}': call eval() before export, or move_exported_model_to_eval after"
            )
