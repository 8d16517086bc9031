"""From an exported program to Core ATen, by PyTorch's own decompositions."""

from __future__ import annotations

from typing import Any

import torch
from torch.export import ExportedProgram

from etymon._frontend.blocks import interpret_blocks


def decompose(exported: ExportedProgram) -> ExportedProgram:
    decomposed: ExportedProgram
    with interpret_blocks(exported.graph_module):
        try:
            decomposed = exported.run_decompositions()
        except ValueError as error:
            if "Cannot view" not in str(error):
                raise
            decomposed = exported.run_decompositions(_make_table_with_eager_strides())
    return decomposed


def _make_table_with_eager_strides() -> Any:
    """Gives attention's result the strides of its query, as eager does.

    Export drops a ``contiguous()`` that did nothing in eager. The stock decomposition has other
    strides, under which the view that follows can be invalid.
    """
    table = torch.export.default_decompositions()
    attention = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu.default
    stock = table[attention]

    def with_eager_strides(query: torch.Tensor, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        result, *others = stock(query, *args, **kwargs)
        order = query.dim_order()
        inverse = [order.index(dim) for dim in range(len(order))]
        return result.permute(order).contiguous().permute(inverse), *others

    table[attention] = with_eager_strides
    return table
