"""Export's decompositions, and those of ops that only eager's fast paths call."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from etymon._frontend.decompose import make_table

aten = torch.ops.aten


@cache
def get_decompositions() -> dict[Any, Callable[..., Any]]:
    """Random ops stay whole, so that they draw the numbers that they draw in eager."""
    attention = aten._scaled_dot_product_flash_attention_for_cpu.default
    exports = {
        op: decomposition
        for op, decomposition in make_table(eager_strides=True).materialize().items()
        if op is attention or torch.Tag.nondeterministic_seeded not in op.tags
    }
    ours: dict[Any, Callable[..., Any]] = {
        aten.cat.default: _cat,
        aten._native_multi_head_attention.default: _attend,
        aten._transformer_encoder_layer_fwd.default: _encode,
    }
    return ours | exports


def _cat(tensors: Sequence[Tensor], dim: int = 0) -> Any:
    """A cache of keys and values often starts as an empty tensor, which TOSA lacks."""
    filled = [x for x in tensors if not isinstance(x.numel(), int) or x.numel()]
    if len(filled) in (0, len(tensors)) or len({x.dtype for x in tensors}) > 1:
        return NotImplemented
    return torch.cat(filled, dim)


def _attend(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    width: int,
    heads: int,
    in_weight: Tensor,
    in_bias: Tensor,
    out_weight: Tensor,
    out_bias: Tensor,
    mask: Tensor | None = None,
    need_weights: bool = True,
    average_weights: bool = True,
    mask_type: int | None = None,
) -> tuple[Tensor, Tensor | None]:
    """``nn.MultiheadAttention``. Any value of ``mask`` but zero hides a key."""
    projections = zip((query, key, value), in_weight.chunk(3), in_bias.chunk(3), strict=True)
    query, key, value = (
        functional.linear(*operands).unflatten(-1, (heads, -1)).transpose(1, 2)
        for operands in projections
    )
    scores = (query / math.sqrt(width // heads)) @ key.transpose(2, 3)
    if mask is not None:
        is_by_key = mask_type == 1 and mask.dim() == 2
        scores = scores.masked_fill((mask[:, None, None] if is_by_key else mask) != 0, -math.inf)
    weights = scores.softmax(-1)
    result = functional.linear((weights @ value).transpose(1, 2).flatten(2), out_weight, out_bias)
    if not need_weights:
        return result, None
    return result, weights.mean(1) if average_weights else weights


def _encode(
    x: Tensor,
    width: int,
    heads: int,
    in_weight: Tensor,
    in_bias: Tensor,
    out_weight: Tensor,
    out_bias: Tensor,
    use_gelu: bool,
    norm_first: bool,
    eps: float,
    *rest: Any,
) -> Tensor:
    """``nn.TransformerEncoderLayer``. Four pairs of a weight and a bias follow, then the mask."""
    *norms, first, second = (rest[start : start + 2] for start in range(0, 8, 2))
    mask, mask_type = (*rest[8:], None, None)[:2]

    def attend(x: Tensor) -> Tensor:
        weights = (in_weight, in_bias, out_weight, out_bias)
        return _attend(x, x, x, width, heads, *weights, mask, False, mask_type=mask_type)[0]

    def feed_forward(x: Tensor) -> Tensor:
        hidden = functional.linear(x, *first)
        return functional.linear(functional.gelu(hidden) if use_gelu else hidden.relu(), *second)

    for block, (weight, bias) in zip((attend, feed_forward), norms, strict=True):
        if norm_first:
            x = x + block(functional.layer_norm(x, x.shape[-1:], weight, bias, eps))
        else:
            x = functional.layer_norm(x + block(x), x.shape[-1:], weight, bias, eps)
    return x
