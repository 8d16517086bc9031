"""The text of a schema that torch holds."""

from __future__ import annotations

import re
from typing import Any


def print_schema(schema: Any) -> str:
    """Unlike ``str``, this keeps the length of ``int[] x=[1, 1]``, which torch prints as ``1``."""
    text = str(schema)
    for argument in schema.arguments:
        items = argument.default_value
        if isinstance(items, list) and len(items) not in (0, argument.N):
            text = re.sub(rf"(?<= {argument.name}=)-?\d+(?=[,)])", str(items), text, count=1)
    return text
