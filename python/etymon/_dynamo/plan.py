"""A graph of Dynamo's, compiled for inputs of one layout, whose sizes may be left open.

AOTAutograd lowers it to functional Core ATen, and at each call writes updated inputs back and
gives outputs their aliasing.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch
from torch._functorch._aot_autograd.descriptors import InputMutationAOTOutput, PlainAOTInput
from torch._functorch._aot_autograd.utils import make_boxed_func
from torch._functorch.aot_autograd import aot_module_simplified
from torch._guards import detect_fake_mode
from torch._subclasses import FakeTensorMode
from torch._subclasses.fake_tensor import unset_fake_temporarily
from torch.fx import GraphModule, Interpreter, Node
from torch.fx import traceback as fx_traceback
from torch.fx.experimental.proxy_tensor import make_fx
from torch.fx.experimental.symbolic_shapes import ShapeEnv
from torch.utils import _pytree

from etymon import _tensors
from etymon._dynamo.decompositions import get_decompositions
from etymon._dynamo.layout import Layout
from etymon._dynamo.part import Part
from etymon._dynamo.partition import reads_storage
from etymon._dynamo.runner import compile_parts, link
from etymon._dynamo.sizes import Guards, Sizes
from etymon._dynamo.torch_fn import label_calls
from etymon._frontend.threads import tracing_alone
from etymon._frontend.views import SPREADING_OPS, mend, needs_mending

NEEDS_GRADIENTS = (
    "the call needs gradients, which Etymon does not compute; "
    "for inference, call it under torch.no_grad()"
)


@dataclass(eq=False)
class Plan:
    """``run`` is None if eager does it all, for the ``reason`` or because of ``eager_ops``."""

    run: Callable[..., Any] | None = None
    reason: str | None = None
    eager_ops: list[str] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)
    written: set[int] = field(default_factory=set)
    """The positions of the inputs that the graph writes to."""
    reads_storage: bool = False
    guards: Guards | None = None
    """For a plan whose shapes vary, which of them it holds for."""


class _NeedsGradientsError(Exception):
    pass


def make_plan(
    module: GraphModule,
    inputs: Sequence[torch.Tensor],
    names: Sequence[tuple[str, bool]],
    rewrite: Callable[[Node], None],
    check_views: bool,
    sizes: Sizes | None = None,
) -> Plan:
    """``names`` has each input's name and whether it is a weight. ``rewrite`` mends metadata.

    ``check_views`` is what ``has_odd_views`` said of the graph that ``module`` came from.
    The plan leaves ``sizes`` open.
    """
    plan = Plan()
    label_calls(module.graph)

    def compile_aten(gm: GraphModule, example_inputs: object) -> Any:
        for node in gm.graph.nodes:
            if node.op == "call_function":
                rewrite(node)
        plan.reads_storage = any(map(reads_storage, gm.graph.nodes))
        plan.written = {
            output.mutated_input.idx
            for output in gm.graph.output_node().meta["desc"]
            if isinstance(output, InputMutationAOTOutput)
            and isinstance(output.mutated_input, PlainAOTInput)
        }
        with unset_fake_temporarily():
            weights = _find_weights(gm, inputs, names, plan.written)
            parts, plan.eager_ops = compile_parts(gm.graph, weights)
        plan.parts = list(parts.values())
        return make_boxed_func(link(gm, parts).forward)

    def refuse_training(gm: GraphModule, example_inputs: object) -> Any:
        raise _NeedsGradientsError

    try:
        with _tracing():
            fakes, plan.guards = sizes.make_fakes(inputs) if sizes else (_make_fakes(inputs), None)
            run = aot_module_simplified(
                _mend_views(module, inputs) if check_views else module,
                [
                    fake.requires_grad_(x.requires_grad)
                    for fake, x in zip(fakes, inputs, strict=True)
                ],
                fw_compiler=refuse_training,
                inference_compiler=compile_aten,
                decompositions=get_decompositions(),
            )
            if plan.guards:
                plan.guards.close()
    except _NeedsGradientsError:
        return Plan(reason=NEEDS_GRADIENTS)
    except Exception as error:
        # If the fault is the model's, eager raises it as the user knows it.
        summary = str(error).strip().partition("\n")[0]
        return Plan(reason=f"it could not be compiled: {type(error).__name__}: {summary}")
    if any(_tensors.may_repeat(inputs[x].shape, inputs[x].stride()) for x in plan.written):
        return Plan(reason="it writes to an input whose elements share memory")
    plan.run = run if plan.parts else None
    return plan


def has_odd_views(module: GraphModule) -> bool:
    """Whether Dynamo's graph may address storage, or write through an expanded view."""
    for node in module.graph.nodes:
        name = str(node.target) if node.op.startswith("call") else ""
        values = _pytree.tree_leaves(node.meta.get("example_value"))
        if "as_strided" in name:
            return True
        if any(op in name for op in SPREADING_OPS) and any(map(_may_be_written, values)):
            return True
    return False


def _may_be_written(value: object) -> bool:
    return isinstance(value, torch.Tensor) and (value.is_inference() or value._version > 0)


def _mend_views(module: GraphModule, inputs: Sequence[torch.Tensor]) -> GraphModule:
    """Only ATen's ops tell which of them are views, so this takes a trace of its own."""
    fakes = _make_fakes(inputs)
    with fx_traceback.preserve_node_meta(), detect_fake_mode(fakes) or _make_fake_mode():
        aten: GraphModule = make_fx(Interpreter(module).run, pre_dispatch=True)(*fakes)
    if not needs_mending(aten):
        return module
    mend(aten)
    return aten


@contextmanager
def _tracing() -> Iterator[None]:
    """Tracing changes state of the whole process, and cannot be done in inference mode."""
    is_grad_enabled = torch.is_grad_enabled()
    with tracing_alone(), torch.inference_mode(False), torch.set_grad_enabled(is_grad_enabled):
        yield


def _make_fake_mode() -> Any:
    return FakeTensorMode(shape_env=ShapeEnv(), static_shapes=True)


def _make_fakes(inputs: Sequence[torch.Tensor]) -> list[torch.Tensor]:
    """The fakes share no memory, so the plan holds unless a written input overlaps another."""
    layouts = list(map(Layout.of, inputs))
    with _make_fake_mode():
        return [layout.allocate() for layout in layouts]


def _find_weights(
    aten: GraphModule,
    inputs: Sequence[torch.Tensor],
    names: Sequence[tuple[str, bool]],
    written: set[int],
) -> dict[Node, tuple[str, torch.Tensor]]:
    """Returns the inputs that programs should keep and prepare, and names the others."""
    weights: dict[str, tuple[Node, torch.Tensor]] = {}
    for node in aten.graph.find_nodes(op="placeholder"):
        if isinstance(source := node.meta.get("desc"), PlainAOTInput):
            name, is_weight = names[source.idx]
            node.meta["input_name"] = name
            is_fixed = all(isinstance(size, int) for size in node.meta["val"].shape)
            if is_weight and is_fixed and source.idx not in written:
                weights.setdefault(name, (node, inputs[source.idx].detach()))
    for node in aten.graph.find_nodes(op="get_attr"):
        if isinstance(value := operator.attrgetter(node.target)(aten), torch.Tensor):
            weights.setdefault(f"lifted{node.name}", (node, value))
    return {node: (name, value) for name, (node, value) in weights.items()}
