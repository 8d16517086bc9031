"""Runs a function in eager and through Etymon, and compares the results."""

import contextlib
import math

import torch

import etymon


class Wrapper(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


def check(function, *inputs, registers=(0, 0), **tolerances):
    """Compares at PyTorch's default tolerances for the dtype, and returns the program."""
    model = Wrapper(function).eval()
    program = etymon.capture(model, inputs)
    program._core.tile_for(*registers)
    with torch.no_grad():
        expected = model(*inputs)
    torch.testing.assert_close(program(*inputs), expected, equal_nan=True, **tolerances)
    assert all(op.origins for op in program.ops)
    return program


def relative_error(actual, expected):
    """The largest error, over the largest magnitude of the expected result."""
    assert actual.shape == expected.shape
    return ((actual - expected).abs().max() / expected.abs().max()).item()


def check_each(functions, *inputs, **tolerances):
    """Captures, as one program, those of the named functions that eager accepts."""
    expected = {}
    for name, function in functions.items():
        with contextlib.suppress(RuntimeError, TypeError, IndexError, OverflowError):
            expected[name] = function(*(each.clone() for each in inputs))
    assert expected
    model = Wrapper(lambda *given: {name: functions[name](*given) for name in expected})
    differences = []
    for name, actual in etymon.capture(model, inputs)(*inputs).items():
        try:
            torch.testing.assert_close(actual, expected[name], equal_nan=True, **tolerances)
        except AssertionError as error:
            differences.append(f"{name}: {' '.join(str(error).split())}")
    assert not differences, "\n".join(differences)


def from_source(expressions, variables="x"):
    """Makes a function of each expression, under its text."""
    names = {"torch": torch, "F": torch.nn.functional, "inf": math.inf, "nan": math.nan}
    return {text: eval(f"lambda {variables}: {text}", names) for text in expressions}
