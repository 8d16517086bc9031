"""From an exported program to Core ATen, by PyTorch's own decompositions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch._decomp import get_decompositions
from torch.export import ExportedProgram

from etymon._frontend.blocks import FlatGraph, interpret_blocks

aten = torch.ops.aten
_ATTENTION = aten._scaled_dot_product_flash_attention_for_cpu.default
# PyTorch turns these into lookups of single elements. Our lowerings move whole rows.
_KEPT = (
    aten.col2im.default,
    aten.reflection_pad1d.default,
    aten.reflection_pad2d.default,
    aten.reflection_pad3d.default,
    aten.replication_pad1d.default,
    aten.replication_pad2d.default,
    aten.replication_pad3d.default,
)
# Export leaves these whole, although PyTorch has decompositions for them.
_ADDED = (
    aten.addmv.default,
    aten.dist.default,
    aten.grid_sampler_2d.default,
    aten.narrow_copy.default,
    aten.permute_copy.default,
    aten.unbind_copy.int,
    aten.upsample_bicubic2d.default,
    aten.upsample_trilinear3d.default,
)


def make_table(*, eager_strides: bool = False) -> Any:
    """Returns the decompositions that lead to the ops that have lowerings."""
    table = torch.export.default_decompositions()
    for kept in _KEPT:
        table.pop(kept, None)
    table.update(get_decompositions(_ADDED))
    table[aten._assert_async.default] = _assert
    table[aten.slice_copy.Tensor] = _slice_copy
    table[aten.view_copy.default] = _view_copy
    table[torch.ops.prims.copy_strided.default] = _copy_strided
    if eager_strides:
        _keep_eager_strides(table)
    return table


def decompose(exported: ExportedProgram) -> ExportedProgram:
    def run(table: Any) -> ExportedProgram:
        # PyTorch's decomposition gives the weights in place of the log-sum-exp, so this is refused.
        if _reads_log_sum_exp(exported):
            del table[_ATTENTION]
        decomposed: ExportedProgram = exported.run_decompositions(table)
        return decomposed

    with interpret_blocks(exported.graph_module):
        try:
            return run(make_table())
        except ValueError as error:
            if "Cannot view" not in str(error):
                raise
            return run(make_table(eager_strides=True))


def _assert(condition: torch.Tensor) -> None:
    """PyTorch takes the overload without a message for dead code."""
    aten._assert_async.msg(condition, "Expected Tensor with single nonzero value, but got zero")


def _slice_copy(tensor: torch.Tensor, *args: Any, **kwargs: Any) -> torch.Tensor:
    part: torch.Tensor = aten.slice.Tensor(tensor, *args, **kwargs)
    return part.clone(memory_format=torch.contiguous_format)


def _view_copy(tensor: torch.Tensor, size: Sequence[int]) -> torch.Tensor:
    """Unlike PyTorch's decomposition, eager takes an operand that has no such view."""
    return tensor.reshape(size).clone(memory_format=torch.contiguous_format)


def _copy_strided(tensor: torch.Tensor, strides: Sequence[int]) -> torch.Tensor:
    """Decompositions end with this to give a result the strides of a dense operand."""
    order = sorted(range(tensor.dim()), key=lambda dim: -strides[dim])
    copy = tensor.permute(order).clone(memory_format=torch.contiguous_format)
    return copy.permute([order.index(dim) for dim in range(len(order))])


def _reads_log_sum_exp(exported: ExportedProgram) -> bool:
    calls = (node for node in FlatGraph(exported.graph_module).nodes if node.target is _ATTENTION)
    return any(pick.args[1:] == (1,) and pick.users for call in calls for pick in call.users)


def _keep_eager_strides(table: Any) -> None:
    """Gives attention's result the strides of its query, as eager does.

    Export drops a ``contiguous()`` that did nothing in eager. The stock decomposition has other
    strides, under which the view that follows can be invalid.
    """
    stock = table[_ATTENTION]

    def with_eager_strides(query: torch.Tensor, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        result, *others = stock(query, *args, **kwargs)
        order = query.dim_order()
        inverse = [order.index(dim) for dim in range(len(order))]
        return result.permute(order).contiguous().permute(inverse), *others

    table[_ATTENTION] = with_eager_strides
