"""Rewrites views that PyTorch's decomposition would get wrong.

It turns a write through ``expand`` into a sum of differences, which counts an element once for
each of its copies and loses small values beside large ones. And its results may have other strides
than eager's, which ``as_strided`` would see.
"""

from __future__ import annotations

import operator
from typing import Any

import torch
from torch.fx import GraphModule, Node

from etymon import _tensors
from etymon._errors import UnsupportedOpError
from etymon._frontend.aliases import Aliases, addresses_storage, get_op_name
from etymon._frontend.meta import find_place

aten = torch.ops.aten
SPREADING_OPS = ("expand", "broadcast", "meshgrid")


def needs_mending(module: GraphModule) -> bool:
    graph = Aliases(module)
    return any(_is_spread(graph, target) for _, target in graph.writes) or any(
        _can_pin(graph.find_owner(node.all_input_nodes[0]))
        for node in filter(addresses_storage, graph.nodes)
    )


def mend(module: GraphModule) -> None:
    """Changes a graph of ATen ops that may write in place."""
    graph = Aliases(module)
    addressed = [node.all_input_nodes[0] for node in filter(addresses_storage, graph.nodes)]
    for write, target in graph.writes:
        if _is_spread(graph, target):
            # Inside a block, the tensor that owns the memory may be out of reach.
            *_, base = (node for node in graph.climb(target) if node.graph is write.graph)
            _write_directly(write, target, base)
            addressed.append(target)
    for owner in filter(_can_pin, dict.fromkeys(map(graph.find_owner, addressed))):
        _pin_strides(owner)
    for each in module.modules():
        if isinstance(each, GraphModule):
            each.recompile()


def _is_spread(graph: Aliases, target: Node) -> bool:
    """Whether a view on the way to ``target`` may hold an element twice."""
    *views, owner = graph.climb(target)
    spreads = any(get_op_name(_get_maker(node)).startswith(SPREADING_OPS) for node in views)
    return spreads or (any(map(_repeats, views)) and not _repeats(owner))


def _get_maker(node: Node) -> Node:
    return node.all_input_nodes[0] if node.target is operator.getitem else node


def _repeats(node: Node) -> bool:
    value: Any = node.meta.get("val")
    return _is_static(value) and _tensors.may_repeat(value.shape, value.stride())


def _write_directly(write: Node, target: Node, base: Node) -> None:
    """Makes ``write`` reach the elements of ``target`` by one plain view of ``base``."""
    value = target.meta["val"]
    fills = get_op_name(write) in ("fill_", "zero_")
    is_plain = _is_static(value) and value.dtype == base.meta["val"].dtype and not _repeats(base)
    if not is_plain or (_repeats(target) and not fills):
        file, line = find_place(write) or ("<graph>", 0)
        raise UnsupportedOpError(
            f"{file}:{line}: cannot lower {write.target} (node {write.name}): it writes through "
            "a view whose elements share memory; clone() the view first"
        )
    steps = zip(value.shape, value.stride(), strict=True)
    shape = [size if step else min(size, 1) for size, step in steps]
    with write.graph.inserting_before(write):
        layout = (shape, list(value.stride()), value.storage_offset())
        view = _add(write, aten.as_strided.default, base, *layout)
    if isinstance(write.meta.get("val"), torch.Tensor):
        write.replace_all_uses_with(target)
        write.meta["val"] = view.meta["val"]
    write.replace_input_with(target, view)


def _can_pin(node: Node) -> bool:
    value: Any = node.meta.get("val")
    is_dense = _is_static(value) and value.permute(_get_order(value)).is_contiguous()
    return node.op == "call_function" and is_dense


def _pin_strides(node: Node) -> None:
    """Adds a copy to the present strides, which does nothing if the result has them."""
    order, users = _get_order(node.meta["val"]), list(node.users)
    with node.graph.inserting_before(node.next):
        if order == sorted(order):
            pinned = _add(node, aten.contiguous.default, node)
        else:
            dense = _add(
                node, aten.contiguous.default, _add(node, aten.permute.default, node, order)
            )
            pinned = _add(node, aten.permute.default, dense, [*map(order.index, sorted(order))])
    for user in users:
        user.replace_input_with(node, pinned)


def _add(like: Node, op: Any, operand: Node, *args: Any) -> Node:
    """Adds a call with the module and line of ``like``."""
    node = like.graph.call_function(op, (operand, *args))
    node.meta = like.meta | {"val": op(operand.meta["val"], *args)}
    return node


def _get_order(value: torch.Tensor) -> list[int]:
    return sorted(range(value.dim()), key=lambda dim: -value.stride()[dim])


def _is_static(value: object) -> bool:
    if not isinstance(value, torch.Tensor) or value.layout != torch.strided:
        return False
    return all(isinstance(x, int) for x in (*value.shape, *value.stride(), value.storage_offset()))
