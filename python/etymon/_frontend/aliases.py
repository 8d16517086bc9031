"""Which tensors of a graph share memory, before functionalization hides that."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from typing import Any

import torch
from torch._ops import OpOverload
from torch.fx import GraphModule, Node
from torch.utils import _pytree

from etymon._frontend.blocks import FlatGraph
from etymon._frontend.graph import bind_arguments

_ADDRESS_STORAGE = ("as_strided", "_reshape_alias", "resize", "set_")
# These may return their operand, although their schemas do not say so.
_PASS_ON = ("dropout", "feature_dropout", "type_as", "broadcast_tensors", "meshgrid")


class Aliases:
    """The calls of a graph as trees: a view, or an op in place, is a child of its operand."""

    def __init__(self, module: GraphModule) -> None:
        flat = FlatGraph(module)
        self.nodes = flat.nodes
        self.parents = dict(flat.aliases)
        # Each op that writes, with the tensor that it writes to.
        self.writes: list[tuple[Node, Node]] = []
        for node in self.nodes:
            written = _find_written(node)
            self.writes += [(node, target) for target in written]
            if parent := written[0] if written else _find_viewed(node):
                self.parents.setdefault(node, parent)

    def climb(self, node: Node) -> Iterator[Node]:
        """Gives ``node``, its parent and so on, up to the tensor that owns the memory."""
        yield node
        while node in self.parents:
            node = self.parents[node]
            yield node

    def find_owner(self, node: Node) -> Node:
        *_, owner = self.climb(node)
        return owner


def get_op_name(node: Node) -> str:
    """Such as "view" for any overload of ``aten.view``. Empty for what is no ATen op."""
    is_aten = isinstance(node.target, OpOverload) and node.target.namespace == "aten"
    return str(node.target).split(".")[1] if is_aten else ""


def addresses_storage(node: Node) -> bool:
    """Whether the model itself reads or writes by place in memory, as with ``as_strided``.

    A decomposition does so only in ways that give the same result on any strides.
    """
    source: Any = node
    while earlier := (source.meta.get("from_node") if source is node else source.from_node):
        source = earlier[0]
    name = get_op_name(node)
    is_own = any(each in str(source.target) for each in _ADDRESS_STORAGE)
    return name.startswith(_ADDRESS_STORAGE) and (is_own or name == "as_strided_scatter")


def _find_written(node: Node) -> list[Node]:
    target = node.target
    if not isinstance(target, OpOverload) or not target._schema.is_mutable:
        return []
    if torch.Tag.inplace_view in target.tags:
        return []
    arguments = bind_arguments(node)
    written = [arguments[each.name] for each in target._schema.arguments if each.is_write]
    return [each for each in _pytree.tree_leaves(written) if isinstance(each, Node)]


def _find_viewed(node: Node) -> Node | None:
    if node.target is operator.getitem:
        maker: Any = node.args[0]
        if get_op_name(maker) in _PASS_ON:
            operands: Any = maker.args[0]
            return operands[node.args[1]]  # type: ignore[no-any-return]
        return maker if _find_viewed(maker) else None
    if not isinstance(node.target, OpOverload) or not node.args:
        return None
    operand, returns = node.args[0], node.target._schema.returns
    is_view = any(each.alias_info for each in returns) or get_op_name(node) in _PASS_ON
    if not is_view or not isinstance(operand, Node):
        return None
    dtypes = {getattr(each.meta.get("val"), "dtype", None) for each in (node, operand)}
    return None if get_op_name(node) in ("to", "type_as") and len(dtypes) > 1 else operand
