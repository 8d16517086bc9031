"""Arguments for a program that a command runs: read from files, or invented."""

from __future__ import annotations

import importlib.util
import warnings
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from etymon import EtymonError, Program
from etymon._calling import Arguments
from etymon._tensors import make_dense


def read_array(file: str) -> Any:
    try:
        with open(file, "rb") as stream, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return np.lib.format.read_array(stream, allow_pickle=False)
    except OSError as error:
        raise EtymonError(f"cannot read '{file}': {error.strerror or error}") from error
    # NumPy evaluates the header as Python, and so raises errors of many kinds.
    except Exception as error:
        raise EtymonError(f"cannot read '{file}' as .npy: {error}") from error


def arrange(program: Program, arrays: Sequence[Any]) -> Arguments:
    """Nests one array for each input tensor. Floats are rounded where bfloat16 is wanted."""
    specs, results, _, _ = program._core.signature()
    if len(arrays) != len(specs):
        raise EtymonError(f"expected {len(specs)} --input, but got {len(arrays)}")
    if any(dtype == "bfloat16" for _, dtype, _, _ in (*specs, *results)):
        arrays = [_to_torch(array, spec[1]) for array, spec in zip(arrays, specs, strict=True)]
    return program._caller.nest_inputs(list(arrays))


def invent(program: Program) -> Arguments:
    """Floats are random. Integers are ones, or else zeros: they may be divisors or indices."""
    program._core.compile()
    specs = program._core.signature()[0]
    for name, _, shape, _ in specs:
        if shape is None or min(shape, default=0) < 0:
            raise EtymonError(f"the shape of input '{name}' varies; give inputs with --input")
    stream = program._stream
    for integer in (1, 0):
        args, kwargs = arrange(program, [_fill(*spec[:3], integer) for spec in specs])
        try:
            run = partial(program._core.run, state=stream and stream.fork())
            program._caller.call(args, kwargs, rehearse=run)
        except EtymonError as error:
            failure = error
        else:
            return args, kwargs
    raise EtymonError(f"{failure}, on invented inputs; give real ones with --input") from failure


def _fill(name: str, dtype: str, shape: tuple[int, ...], integer: int) -> Any:
    try:
        if "float" not in dtype:
            return np.full(shape, integer, dtype)
        values = np.random.default_rng(0).standard_normal(shape, np.float32)
        return values if dtype == "bfloat16" else values.astype(dtype, copy=False)
    except (MemoryError, ValueError) as error:
        raise EtymonError(f"cannot allocate input '{name}' of shape {list(shape)}") from error


def _to_torch(array: Any, dtype: str) -> Any:
    if importlib.util.find_spec("torch") is None:
        raise EtymonError("the program has bfloat16 tensors, which need torch")
    import torch

    if dtype == "bfloat16" and array.dtype == "V2":  # As ml_dtypes and etymon-run write it.
        return torch.tensor(array.view(np.int16)).view(torch.bfloat16)
    tensor = torch.tensor(make_dense(array, "an --input"))
    return tensor.bfloat16() if dtype == "bfloat16" and tensor.is_floating_point() else tensor
