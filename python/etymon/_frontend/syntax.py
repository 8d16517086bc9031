"""Python values as MLIR text."""

from __future__ import annotations

import math
import struct
from collections.abc import Mapping

import torch

from etymon._core import DTYPES, quote

_ELEMENT_TYPES = {getattr(torch, name): spelling for name, (spelling, _, _) in DTYPES.items()}


class Raw(str):
    """Text that is MLIR already."""

    __slots__ = ()


def dtype_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def type_of(value: object) -> str:
    """Returns the type of an example value; ``none`` for anything but a dense tensor."""
    if (
        not isinstance(value, torch.Tensor)
        or value.dtype not in _ELEMENT_TYPES
        or value.layout != torch.strided
    ):
        return "none"
    sizes = "".join(f"{size}x" if isinstance(size, int) else "?x" for size in value.shape)
    return f"tensor<{sizes}{_ELEMENT_TYPES[value.dtype]}>"


def attribute(value: object) -> str:
    """Returns ``value`` as an attribute. What MLIR has no form for becomes a string."""
    match value:
        case Raw():
            return value
        case None:
            return "unit"
        case bool():
            return "true" if value else "false"
        case int() if -(2**63) <= value < 2**63:
            return str(int(value))
        case float() if math.isfinite(value):
            mantissa, _, exponent = float.__repr__(value).partition("e")
            return mantissa + ("" if "." in mantissa else ".0") + (exponent and f"e{exponent}")
        case float():
            return f"0x{struct.pack('>d', value).hex().upper()} : f64"
        case complex():
            return attribute({"real": value.real, "imag": value.imag})
        case Mapping():
            fields = (f"{quote(key)} = {attribute(item)}" for key, item in value.items())
            return "{" + ", ".join(fields) + "}"
        case list() | tuple():
            return "[" + ", ".join(map(attribute, value)) + "]"
        case torch.dtype():
            return quote(dtype_name(value))
        case _:
            return quote(str(value))


def write_elements(tensor: torch.Tensor) -> str:
    """Returns what stands in ``dense<...>`` for a contiguous tensor."""
    if tensor.dtype == torch.bool:
        return str(tensor.tolist()).lower()
    return f'"0x{tensor.reshape(-1).view(torch.uint8).numpy().tobytes().hex()}"'
