"""Whether a new signature of a PyTorch operator serves the callers of the old one."""

from __future__ import annotations

from typing import TYPE_CHECKING

from etymon import _core
from etymon._compat.registry import print_schema, restore_lists
from etymon._errors import EtymonError

if TYPE_CHECKING:
    import torch

__all__ = ["check_signature"]


def check_signature(old: str | torch.FunctionSchema, new: str | torch.FunctionSchema) -> list[str]:
    """Returns a sentence for each break, old beside new, and none if the two are compatible.

    The verdict is that of PyTorch's ``is_backward_compatible_with``. Text needs no torch.
    """
    before, after = _parse(old, "old"), _parse(new, "new")
    # Beside a schema that torch holds, text is likely to be what torch printed.
    if isinstance(old, str) != isinstance(new, str):
        before, after = map(_core.Schema, restore_lists(str(before), str(after)))
    return before.find_breaks(after)


def _parse(schema: object, which: str) -> _core.Schema:
    if not isinstance(schema, str) and type(schema).__name__ != "FunctionSchema":
        given = type(schema).__name__
        raise TypeError(f"the {which} schema must be a str or a FunctionSchema, not {given}")
    try:
        return _core.Schema(schema if isinstance(schema, str) else print_schema(schema))
    except (EtymonError, UnicodeError) as error:
        raise EtymonError(f"cannot read the {which} schema: {error}") from None
