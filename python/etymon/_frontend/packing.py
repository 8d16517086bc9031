"""How this machine's PyTorch packs weights of four bits."""

from __future__ import annotations

from functools import cache

import torch
from torch.utils._python_dispatch import _disable_current_modes

_ROWS = 256


@cache
def describe_int4_blocks() -> dict[str, int | bool]:
    """The layout follows the processor's vectors, so it is found by packing single ones."""

    def locate(row: int, column: int) -> int:
        weights = torch.zeros(_ROWS, 2, dtype=torch.int32, device="cpu")
        weights[row, column] = 1
        packed = torch.ops.aten._convert_weight_to_int4pack_for_cpu(weights, 1)
        return int(packed.flatten().nonzero())

    with _disable_current_modes():
        return {"block_rows": 2 * locate(0, 1), "halves_blocks": locate(1, 0) == 1}
