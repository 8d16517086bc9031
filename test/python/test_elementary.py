"""Vector code for log, sin, cos and pow, against float64."""

import math

import pytest
import torch

import etymon
from against_eager import Wrapper

SPECIAL = [0.0, 1e-45, 1e-39, 0.5, 1.0, 2.0, 3.0, math.pi, 1e30, 3.4e38, math.inf, math.nan]


def make_samples(spread):
    """Floats of every exponent, many of an ordinary size, and the special ones."""
    bits = torch.randint(-(2**31), 2**31, (50_000,), dtype=torch.int32).view(torch.float32)
    near_one, roots = 1 + torch.randn(20_000) / 100, torch.arange(20_003) * (math.pi / 2)
    special = torch.tensor(SPECIAL)
    return torch.cat([torch.randn(50_000) * spread, near_one, roots, bits, special, -special])


def check_ulps(function, *inputs, most):
    actual = etymon.capture(Wrapper(function), inputs)(*inputs)
    expected = function(*(each.double() for each in inputs)).float()
    torch.testing.assert_close(actual, expected, rtol=most * 2**-23, atol=3e-45, equal_nan=True)
    is_number = ~expected.isnan()
    assert torch.equal(actual.signbit()[is_number], expected.signbit()[is_number])


@pytest.mark.parametrize("function", [torch.log, torch.sin, torch.cos], ids=lambda f: f.__name__)
def test_functions_of_one_number(function):
    torch.manual_seed(0)
    check_ulps(function, make_samples(100), most=2)


def test_powers():
    torch.manual_seed(0)
    bases, special = make_samples(10), torch.tensor([*SPECIAL, *(-each for each in SPECIAL)])
    exponents = torch.randn_like(bases) * 8
    exponents[::3] = exponents[::3].round()
    pairs = torch.cat([torch.stack([bases, exponents], 1), torch.cartesian_prod(special, special)])
    check_ulps(torch.pow, *(each.contiguous() for each in pairs.T), most=2)
