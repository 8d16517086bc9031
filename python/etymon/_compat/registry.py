"""The text of a schema that torch holds."""

from __future__ import annotations

import re
from typing import Any

_ONE_FOR_A_LIST = re.compile(r"(\[\]\?? (\w+)=)(-?\d+)(?=[,)])")
_EQUAL_ITEMS = re.compile(r" (\w+)=(\[(-?\d+)(?:, ?\3)+\])")


def print_schema(schema: Any) -> str:
    """Unlike ``str``, this keeps the length of ``int[] x=[1, 1]``, which torch prints as ``1``."""
    text = str(schema)
    for argument in schema.arguments:
        items = argument.default_value
        if isinstance(items, list) and len(items) not in (0, argument.N):
            text = re.sub(rf"(?<= {argument.name}=)-?\d+(?=[,)])", str(items), text, count=1)
    return text


def restore_lists(old: str, new: str) -> tuple[str, str]:
    """Where one schema has torch's ``int[] x=1``, gives it the other's ``int[] x=[1, 1]``."""

    def restore(text: str, other: str) -> str:
        lists = {(name, item): items for name, items, item in _EQUAL_ITEMS.findall(other)}
        return _ONE_FOR_A_LIST.sub(lambda x: f"{x[1]}{lists.get((x[2], x[3]), x[3])}", text)

    return restore(old, new), restore(new, old)
