"""Runs a function in eager and through Etymon, and compares the results."""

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
