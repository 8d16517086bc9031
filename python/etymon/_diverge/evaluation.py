"""Evaluating ATen nodes on the program's own values, as eager does or in higher precision."""

from __future__ import annotations

import contextlib
import operator
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.fx import GraphModule, Node
from torch.fx.node import map_arg
from torch.utils import _pytree

from etymon._diverge.reference import get_maker, is_tensor
from etymon._frontend.blocks import CONTROL_FLOW
from etymon._frontend.graph import bind_arguments

aten = torch.ops.aten
# They round nothing, so a table of embeddings need not be widened. Views are told by their schema.
_COPIES = (
    operator.getitem,
    aten._unsafe_view.default,
    aten.clone.default,
    aten.embedding.default,
    aten.gather.default,
    aten.index.Tensor,
    aten.index_select.default,
)
# The program's values lack eager's strides, so a view of them may need a copy.
_STAND_INS: dict[object, Any] = {aten.view.default: aten.reshape.default}
# Eager leaves what was in the memory, and programs give zeros.
_UNFILLED = (aten.empty, aten.empty_permuted, aten.empty_strided, aten.new_empty_strided)

Change = Callable[[torch.Tensor], torch.Tensor]


@dataclass(eq=False)
class Term:
    """The value of a node: the program's where that is known, or else how to compute it.

    A known value lets go of its operands, so memory holds only what may still be needed.
    """

    node: Node
    position: int
    operands: list[Term]
    known: Any = None
    suspects: frozenset[int] = field(default_factory=frozenset)
    """The positions of wrong values shortly before it. It keeps its operands for their sake."""
    distance: int = 0
    """How many nodes have computed with those values."""


class Span:
    """A node with the nodes before it, back to known values.

    With ``distrust`` it goes back through the values that are under suspicion too.
    """

    def __init__(self, root: Term, leaves: Mapping[Node, Any], *, distrust: bool = False) -> None:
        self.distrusts = distrust
        self._root = root
        self._leaves = leaves
        self._known: dict[Node, Any] = {}
        unknown, pending = set(), [root]
        while pending:
            term = pending.pop()
            if term.known is not None and not (distrust and term.suspects):
                self._known[term.node] = term.known
            elif term not in unknown:
                unknown.add(term)
                pending += term.operands
        self.nodes = [term.node for term in sorted(unknown, key=lambda term: term.position)]
        # How many of them may round.
        self.steps = sum(map(_count_steps, self.nodes))

    def is_pointwise(self) -> bool:
        return is_pointwise(self._root.node)

    def in_eager(self) -> torch.Tensor:
        result: torch.Tensor = self._run(call)[self._root.node]
        return result

    def in_double(self, change: Change = lambda tensor: tensor) -> torch.Tensor:
        """``change`` is applied to the float operands of each node that rounds."""
        values = self._run(lambda node, values: _call_widened(node, values, change))
        result: torch.Tensor = values[self._root.node]
        return result

    def settle_ties(self, actual: torch.Tensor, expected: torch.Tensor) -> torch.Tensor:
        """Equal elements may be sorted in any order. Returns the right one nearest ``actual``."""
        maker, result = get_maker(self._root.node)
        if result != 1 or maker.target not in (aten.topk.default, aten.sort.default):
            return expected
        arguments = bind_arguments(maker)
        if maker not in self.nodes or not actual.dim():
            return expected
        keys, dim = self._run(call, keep=arguments["self"])[arguments["self"]], arguments["dim"]
        valid = actual.clamp(0, keys.shape[dim] - 1)
        is_distinct = (valid.sort(dim).values.diff(dim=dim) > 0).all(dim, keepdim=True)
        is_tie = keys.gather(dim, valid) == keys.gather(dim, expected)
        return torch.where(is_tie & is_distinct, valid, expected)

    def _run(
        self, step: Callable[[Node, dict[Node, Any]], Any], keep: Node | None = None
    ) -> dict[Node, Any]:
        values = dict(self._known)
        uses = Counter(each for node in self.nodes for each in node.all_input_nodes)
        for node in self.nodes:
            values[node] = self._leaves[node] if node in self._leaves else step(node, values)
            for operand in node.all_input_nodes:
                uses[operand] -= 1
                if not uses[operand] and operand is not keep:
                    del values[operand]
        return values


def _count_steps(node: Node) -> int:
    """A branch or a loop is judged whole, and may round any number of times."""
    return 2 if node.target in CONTROL_FLOW else not only_moves(node)


def is_pointwise(node: Node) -> bool:
    return torch.Tag.pointwise in getattr(node.target, "tags", ())


def is_view(node: Node) -> bool:
    return bool(getattr(get_maker(node)[0].target, "is_view", False))


def has_numbers(node: Node) -> bool:
    """A view has none of its own."""
    return is_tensor(node) and node.meta["val"].numel() > 0 and not is_view(node)


def only_moves(node: Node) -> bool:
    if node.target is aten.view.dtype:
        return False
    return node.op != "call_function" or node.target in _COPIES or is_view(node)


def call(node: Node, values: Mapping[Node, Any], dtype: torch.dtype | None = None) -> Any:
    """Calls the node's operator. ``dtype`` replaces the float types that it asks for."""
    args: Any = map_arg(node.args, values.__getitem__)
    kwargs: Any = map_arg(node.kwargs, values.__getitem__)
    if node.target is torch.ops.higher_order.cond:
        return _run_body(args[1] if args[0] else args[2], args[3], dtype)
    if node.target is torch.ops.higher_order.while_loop:
        test, body, carried, free = args
        while _pytree.tree_leaves(_run_body(test, [*carried, *free], dtype))[0]:
            carried = _run_body(body, [*carried, *free], dtype)
        return tuple(carried)
    target: Any = _STAND_INS.get(node.target, node.target)
    if dtype and getattr(kwargs.get("dtype"), "is_floating_point", False):
        kwargs = {**kwargs, "dtype": dtype}
    if target is aten.topk.default:
        # Any order is allowed otherwise, and programs sort.
        args, kwargs = args[:4], {**kwargs, "sorted": True}
    if "storage_offset" in (arguments := bind_arguments(node)):
        args = (_restore_strides(args[0], arguments["self"].meta["val"]), *args[1:])
    result = target(*args, **kwargs)
    return result.zero_() if getattr(target, "overloadpacket", None) in _UNFILLED else result


def _run_body(module: GraphModule, operands: Sequence[Any], dtype: torch.dtype | None) -> Any:
    """Runs a branch, or the test or the body of a loop."""
    values = dict(zip(module.graph.find_nodes(op="placeholder"), operands, strict=True))
    for node in module.graph.nodes:
        if node.op == "get_attr":
            values[node] = getattr(module, str(node.target))
        elif node.op == "call_function" and node.target is not aten._assert_tensor_metadata.default:
            values[node] = call(node, values, dtype)
    return map_arg(module.graph.output_node().args[0], values.__getitem__)


def _call_widened(node: Node, values: dict[Node, Any], change: Change) -> Any:
    if only_moves(node):
        return call(node, values)

    def convert(dtype: torch.dtype | None) -> dict[Node, Any]:
        operands = {each: values[each] for each in node.all_input_nodes}
        for each, value in operands.items():
            if isinstance(value, torch.Tensor) and value.is_floating_point():
                operands[each] = change(value.to(dtype or each.meta["val"].dtype))
        return operands

    # Some operators lack a kernel for a wide type, and one reads the bits of its operand.
    for dtype in () if node.target is aten.view.dtype else (torch.float64, torch.float32):
        with contextlib.suppress(RuntimeError):
            return call(node, convert(dtype), dtype)
    return call(node, convert(None))


def _restore_strides(tensor: torch.Tensor, example: torch.Tensor) -> torch.Tensor:
    """For the operators that address storage."""
    layout = (example.shape, example.stride(), example.storage_offset())
    storage = tensor.new_zeros(example.untyped_storage().nbytes() // example.element_size())
    places = torch.arange(storage.numel()).as_strided(*layout)
    return storage.put_(places, tensor).as_strided(*layout)
