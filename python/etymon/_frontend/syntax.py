"""Python values as MLIR text."""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Mapping

import torch

_ELEMENT_TYPES = {
    torch.bool: "i1",
    torch.uint8: "ui8",
    torch.uint16: "ui16",
    torch.uint32: "ui32",
    torch.uint64: "ui64",
    torch.int8: "i8",
    torch.int16: "i16",
    torch.int32: "i32",
    torch.int64: "i64",
    torch.float16: "f16",
    torch.bfloat16: "bf16",
    torch.float32: "f32",
    torch.float64: "f64",
    torch.complex64: "complex<f32>",
    torch.complex128: "complex<f64>",
}
_NEEDS_ESCAPE = re.compile(rb'[^\x20-\x7e]|["\\]')


class Raw(str):
    """Text that is MLIR already."""

    __slots__ = ()


def string(text: str) -> str:
    data = text.encode("utf-8", "surrogateescape")
    return '"' + _NEEDS_ESCAPE.sub(lambda m: b"\\%02X" % m[0][0], data).decode() + '"'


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
        case Mapping():
            fields = (f"{string(key)} = {attribute(item)}" for key, item in value.items())
            return "{" + ", ".join(fields) + "}"
        case list() | tuple():
            return "[" + ", ".join(map(attribute, value)) + "]"
        case torch.dtype():
            return string(dtype_name(value))
        case _:
            return string(str(value))
