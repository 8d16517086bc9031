"""``torch.compile(model, backend="etymon")``, which finds this module by an entry point."""

from __future__ import annotations

import contextlib
import itertools
import warnings
from collections import ChainMap
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import torch
from torch._dynamo import symbolic_convert
from torch._dynamo.convert_frame import compile_lock
from torch.autograd import forward_ad
from torch.fx import GraphModule
from torch.utils import _pytree

from etymon import _tensors
from etymon._dynamo.fallback import Notices
from etymon._dynamo.layout import find_output_orders, has_overlap, put_in_order
from etymon._dynamo.names import Naming, Roots, get_source, use_own_paths
from etymon._dynamo.plan import NEEDS_GRADIENTS, Plan, has_odd_views, make_plan
from etymon._dynamo.scalars import ScalarSplit
from etymon._dynamo.sizes import Sizes
from etymon._dynamo.store import STORE_KEY, PlanStore
from etymon._dynamo.unshare import find_true_stacks
from etymon._errors import UnsupportedOpError


def compile_graph(
    module: GraphModule,
    example_inputs: Sequence[Any],
    *,
    mode: str | None = None,
    options: dict[str, Any] | None = None,
    name: str | None = None,
) -> Callable[..., Any]:
    """The backend. Programs are made when the graph is called, since they hold its weights."""
    if mode or options:
        warnings.warn("etymon: the backend has no modes or options; ignoring them", stacklevel=2)
    return _CompiledGraph(module).run


class _CompiledGraph:
    def __init__(self, module: GraphModule) -> None:
        frame = getattr(symbolic_convert.tls, "current_tx", None)
        code = frame.f_code if frame else None
        variables = ChainMap(frame.f_locals, frame.f_globals) if frame else {}
        self._module = module
        stacks = use_own_paths(find_true_stacks(module, frame), frame.f_locals) if frame else {}
        self._split = ScalarSplit(module, stacks, keeps_sizes=False)
        self._open_split = ScalarSplit(module, stacks, keeps_sizes=True)
        self._sizes = Sizes(self._open_split.inputs)
        self._sources = {x: get_source(x) for x in (*self._split.inputs, *self._open_split.inputs)}
        self._roots = Roots(module, stacks, code, variables)
        self._notices = Notices(code, module.graph.nodes)
        self._store = module.meta[STORE_KEY] = PlanStore()
        self._reads_storage = False
        self._has_odd_views = has_odd_views(module)
        # Until a trace shows that one program cannot do all the work for any sizes.
        self._may_stay_open = bool(self._sizes.places) and not self._has_odd_views

        inputs = _get_examples(module.graph.find_nodes(op="placeholder"))
        outputs = _get_examples(_pytree.tree_leaves(module.graph.output_node().args))
        # Dynamo guards on all that decides these.
        self._orders = find_output_orders(inputs, outputs)
        self._needs_gradients = any(getattr(value, "grad_fn", None) for value in outputs)

    def run(self, *args: Any) -> Any:
        if self._needs_gradients or _is_differentiating():
            return self._run_eager(args, NEEDS_GRADIENTS)
        inputs, constants = self._split.bind(args)
        if reason := next(filter(None, map(_judge_input, inputs)), None):
            return self._run_eager(args, reason)
        if self._may_stay_open:
            given, numbers = self._open_split.bind(args)
            # The lowering may refuse one shape, and does so before anything is written.
            with contextlib.suppress(UnsupportedOpError):
                if plan := self._find_open_plan(given, numbers):
                    return self._run_plan(plan, args, given)
        return self._run_plan(self._find_plan(inputs, constants), args, inputs)

    def _run_plan(self, plan: Plan, args: Sequence[Any], inputs: list[torch.Tensor]) -> Any:
        self._notices.tell_ops(plan.eager_ops)
        if plan.run is None:
            return self._run_eager(args, plan.reason)
        if plan.written and has_overlap(inputs, plan.written):
            return self._run_eager(args, "it writes to an input that overlaps another")
        outputs = list(plan.run(*inputs))
        # A decomposition may have other strides than the op that it stands for.
        for index, order in self._orders.items():
            outputs[index] = put_in_order(outputs[index], order)
        return tuple(outputs)

    def _run_eager(self, args: Sequence[Any], reason: str | None) -> Any:
        if reason:
            self._notices.tell_graph(reason)
        return self._module.forward(*args)

    def _find_plan(self, inputs: list[torch.Tensor], constants: list[Any]) -> Plan:
        naming = self._roots.locate()
        if plan := self._store.get(naming, self._make_key(inputs, constants)):
            return plan
        with compile_lock:
            if plan := self._store.get(naming, self._make_key(inputs, constants)):
                return plan
            plan = self._make_plan(naming, self._split, inputs, constants, None)
            self._reads_storage |= plan.reads_storage
            self._store.add(naming, self._make_key(inputs, constants), plan)
        return plan

    def _find_open_plan(self, inputs: list[torch.Tensor], constants: list[Any]) -> Plan | None:
        """Returns a plan whose one program is specialized for each shape."""
        if (layouts := self._sizes.make_key(inputs)) is None:
            return None
        naming, sizes = self._roots.locate(), self._sizes.read(inputs)
        # A trace may assume more of the sizes than Dynamo does, so a key may need several.
        for number in itertools.count():
            key = (*layouts, repr(constants), number)
            if (plan := self._store.get(naming, key)) is None:
                break
            if plan.guards and plan.guards.admit(sizes):
                return plan
        with compile_lock:
            if self._store.get(naming, key):
                return self._find_open_plan(inputs, constants)
            plan = self._make_plan(naming, self._open_split, inputs, constants, self._sizes)
            if plan.run is None or plan.eager_ops or plan.reads_storage:
                self._may_stay_open = False
                return None
            self._store.add(naming, key, plan)
        return plan

    def _make_plan(
        self,
        naming: Naming,
        split: ScalarSplit,
        inputs: list[torch.Tensor],
        constants: list[Any],
        sizes: Sizes | None,
    ) -> Plan:
        weights = self._roots.name_weights(naming)
        names = [
            (weights[id(x)], True)
            if id(x) in weights
            else naming.name_input(node, self._sources[node])
            for x, node in zip(inputs, split.inputs, strict=True)
        ]
        for tensor, (name, _) in zip(inputs, names, strict=True):
            _tensors.check_memory(tensor, f"'{name}'")
        module = split.specialize(constants)
        return make_plan(module, inputs, names, naming.rewrite, self._has_odd_views, sizes)

    def _make_key(self, inputs: list[torch.Tensor], constants: list[Any]) -> Hashable:
        # Offsets count only where they matter, or each row of a batch would compile anew.
        offsets = [tensor.storage_offset() for tensor in inputs] if self._reads_storage else []
        layouts = ((tensor.dtype, tensor.shape, tensor.stride()) for tensor in inputs)
        # Unlike ==, repr tells 0.0 from -0.0, and finds NaN equal to itself.
        return *layouts, *offsets, repr(constants)


def _get_examples(nodes: Sequence[Any]) -> list[Any]:
    return [getattr(node, "meta", {}).get("example_value") for node in nodes]


def _is_differentiating() -> bool:
    """Forward-mode derivatives and torch.func do not show in ``requires_grad``."""
    return forward_ad._current_level >= 0 or torch._C._are_functorch_transforms_active()


def _judge_input(value: Any) -> str | None:
    """Says why no program can take ``value``, if so."""
    if type(value) not in (torch.Tensor, torch.nn.Parameter):
        return f"an input is a {type(value).__name__}, not a plain tensor"
    if not value.is_cpu:
        return f"an input is on the device '{value.device}', and Etymon runs on the CPU"
    if value.layout != torch.strided or value.is_nested or value.is_quantized:
        return "an input is sparse, nested or quantized"
    if value.is_conj() or value.is_neg():
        return "an input is a conjugate or negative view"
    if value._is_zerotensor() or torch._is_functional_tensor(value):
        return "an input has no memory of its own"
    return None
