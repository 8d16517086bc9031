"""Reading and replacing the values of a program's variables."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from etymon import _core, _tensors
from etymon._errors import EtymonError


def read_state(state: _core.State | None, use_torch: bool) -> dict[str, Any]:
    if state is None:
        return {}
    specs = state.specs()
    tensors = [_tensors.allocate(shape, dtype, use_torch) for _, dtype, shape, _ in specs]
    state.read(_tensors.lend(tensors))
    return {spec[0]: tensor for spec, tensor in zip(specs, tensors, strict=True)}


def write_state(state: _core.State | None, values: Mapping[str, Any]) -> None:
    if not isinstance(values, Mapping):
        raise EtymonError(f"expected the state as a dict, not {type(values).__name__}")
    names = [spec[0] for spec in state.specs()] if state else []
    if unknown := [name for name in values if name not in names]:
        raise EtymonError(f"the program has no state named {unknown[0]!r}")
    if missing := [name for name in names if name not in values]:
        raise EtymonError(f"the state {missing[0]!r} is missing")
    if state:
        tensors = [_tensors.make_dense(values[name], f"state '{name}'") for name in names]
        state.write(_tensors.lend(tensors))
