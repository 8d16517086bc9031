"""A stretch of an ATen graph, as a program."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

import torch
from torch.export import ExportedProgram, ModuleCallEntry, ModuleCallSignature
from torch.export import graph_signature as specs
from torch.fx import Graph, Node
from torch.utils import _pytree

from etymon import _core, _tensors
from etymon._dynamo.layout import Layout, fills_storage, find_order, put_in_order
from etymon._errors import EtymonError, UnsupportedOpError
from etymon._frontend.graph import GraphWriter
from etymon._program import Program


class RefusedError(Exception):
    """The reason for each node that has no lowering."""

    def __init__(self, reasons: dict[Node, str]) -> None:
        super().__init__()
        self.reasons = reasons


class Part:
    """Compiles ``nodes``, to compute ``outputs`` from ``inputs``.

    ``weights`` has the name and the present value of each input that the program may keep.
    """

    def __init__(
        self,
        nodes: Sequence[Node],
        inputs: Sequence[Node],
        outputs: Sequence[Node],
        weights: Mapping[Node, tuple[str, torch.Tensor]],
    ) -> None:
        exported, originals = _export(nodes, inputs, outputs, weights)
        writer = GraphWriter(exported, exported, positional=[], layouts={}, weights_may_change=True)
        try:
            self._core = _core.parse(writer.write(), writer.weights, False)
        except UnsupportedOpError as error:
            refused = error._refusals.keys() & originals.keys()
            if not refused:
                raise
            raise RefusedError({originals[x]: error._refusals[x] for x in refused}) from None
        self._core.compile()
        self._program = Program(self._core, exported.call_spec.out_spec.unflatten)
        self.weight_bytes = sum(tensor.nbytes for _, tensor in writer.weights)
        self._names = [weights[node][0] if node in weights else None for node in inputs]
        results = [node.meta["val"] for node in outputs]
        self._varies = self._core.varies()
        self._layouts = [] if self._varies else list(map(Layout.of, results))
        self._orders = list(map(find_order, results))
        if self._varies and not all(map(fills_storage, results)):
            raise EtymonError("a result whose shape varies has gaps in memory")

    def list_programs(self) -> list[Program]:
        """One for each shape that is kept."""
        shapes = self._core.specializations()
        return list(map(self._program._wrap_shape, shapes)) if self._varies else [self._program]

    def run(self, *values: torch.Tensor) -> list[torch.Tensor]:
        weights, inputs = [], []
        for name, value in zip(self._names, values, strict=True):
            dense = _tensors.make_dense(value, name or "an input")
            if name is None:
                inputs.append(dense)
            else:
                weights.append((name, dense))
        if self._varies:
            return self._run_varying(weights, inputs)
        outputs = [torch.empty(x.shape, dtype=x.dtype, device="cpu") for x in self._layouts]
        self._core.run_with(weights, inputs, outputs)
        return list(map(Layout.impose, self._layouts, outputs))

    def _run_varying(
        self, weights: list[tuple[str, torch.Tensor]], inputs: list[torch.Tensor]
    ) -> list[torch.Tensor]:
        special = self._core.specialize(inputs)
        assert special is not None
        specs = special.signature()[1]
        outputs = [_tensors.allocate(shape, dtype, use_torch=True) for _, dtype, shape, _ in specs]
        self._core.run_with(weights, inputs, outputs)
        return list(map(put_in_order, outputs, self._orders))


def _export(
    nodes: Sequence[Node],
    inputs: Sequence[Node],
    outputs: Sequence[Node],
    weights: Mapping[Node, tuple[str, torch.Tensor]],
) -> tuple[ExportedProgram, dict[str, Node]]:
    """Returns the stretch as the front end takes it, and the original of each of its nodes."""
    graph = Graph()
    copies: dict[Node, Node] = {}
    input_specs, arguments = [], []
    for node in inputs:
        name = weights[node][0] if node in weights else None
        wanted = f"p_{name}" if name else node.meta.get("input_name", node.name)
        copy = copies[node] = graph.placeholder(re.sub(r"\W", "_", wanted, flags=re.ASCII))
        copy.target, copy.meta["val"] = copy.name, node.meta["val"]
        kind = specs.InputKind.CONSTANT_TENSOR if name else specs.InputKind.USER_INPUT
        input_specs.append(specs.InputSpec(kind, specs.TensorArgument(copy.name), name))
        if not name:
            arguments.append(copy.name)
    for node in nodes:
        copies[node] = graph.node_copy(node, copies.__getitem__)
        copies[node].meta["from_node"] = node.meta.get("from_node")
    results = tuple(copies[node] for node in outputs)
    graph.output(results)
    output_specs = [
        specs.OutputSpec(specs.OutputKind.USER_OUTPUT, specs.TensorArgument(node.name), None)
        for node in results
    ]
    in_spec = _pytree.tree_structure((tuple(arguments), {}))
    out_spec = _pytree.tree_structure(results[0] if len(results) == 1 else results)
    exported = ExportedProgram(
        root={},
        graph=graph,
        graph_signature=specs.ExportGraphSignature(input_specs, output_specs),
        state_dict={},
        range_constraints={},
        module_call_graph=[
            ModuleCallEntry("", ModuleCallSignature([], [], in_spec, out_spec, arguments))
        ],
        constants=dict(weights[node] for node in inputs if node in weights),
    )
    return exported, {copies[node].name: node for node in nodes}
