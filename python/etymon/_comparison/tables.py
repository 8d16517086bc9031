"""The cells of a comparison's tables."""

from __future__ import annotations

import os

from etymon._origin import Origin


def name_layer(origin: Origin) -> str:
    """A layer of torch.nn goes by its path. A call in the user's own module adds its node."""
    if origin.target is None:
        return f"input {origin.node}"
    if origin.module and (origin.module_class or "").startswith("torch.nn."):
        return origin.module + (f" (call {origin.call + 1})" if origin.call else "")
    return f"{origin.module}: {origin.node}" if origin.module else str(origin.node)


def locate(origin: Origin) -> dict[str, str]:
    source = origin.source
    line = f"{os.path.basename(source.file)}:{source.line}  {source.text or ''}" if source else ""
    return {"layer": name_layer(origin), "line": line.rstrip()}


def format_decibels(value: float | None, sign: str = "") -> str:
    return "-" if value is None else f"{value:{sign}z.1f}"


def format_share(value: float | None, digits: int) -> str:
    return "-" if value is None else f"{value:.{digits}%}"
