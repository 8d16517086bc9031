"""Values on which converters to TOSA tend to differ from PyTorch."""

import math

import pytest
import torch
import torch.nn.functional as F

import etymon
from against_eager import Wrapper, check

INF, NAN = math.inf, math.nan
NINES = torch.full((1, 1, 2, 2), 9.0)
ZEROS = torch.zeros(1, 1, 2, 2)
CASES = {
    "padded average": (lambda x: F.avg_pool2d(x, 3, 1, 1), [NINES], [4.0] * 4),
    "average without padding": (
        lambda x: F.avg_pool2d(x, 3, 1, 1, count_include_pad=False),
        [NINES],
        [9.0] * 4,
    ),
    "average by a divisor": (lambda x: F.avg_pool2d(x, 2, divisor_override=3), [NINES], [12.0]),
    "adaptive average": (
        lambda x: F.adaptive_avg_pool1d(x, 3),
        [torch.tensor([[1.0, 2, 4, 8, 16]])],
        [1.5, 14 / 3, 12],
    ),
    "to int32": (torch.Tensor.int, [torch.tensor([2.75, -2.75, 0.5, 3.5])], [2, -2, 0, 3]),
    "to bool": (torch.Tensor.bool, [torch.tensor([0.25, 0, -0.25])], [True, False, True]),
    "floor division of int64": (
        lambda x: x // 2,
        [torch.tensor([2**40 + 3, -(2**40 + 3)])],
        [549755813889, -549755813890],
    ),
    "attention on a masked row": (
        F.scaled_dot_product_attention,
        [ZEROS, ZEROS, torch.tensor([[[[3.0, 5], [7, 11]]]]), torch.tensor([[1, 0], [0, 0]]) > 0],
        [3.0, 5, 0, 0],
    ),
    "maximum of infinities": (lambda x: x.amax(), [torch.tensor([-INF, -INF])], [-INF]),
    "NaN times zero": (lambda x: x * 0, [torch.tensor([NAN])], [NAN]),
    "bfloat16 less a number": (
        lambda x: x - 0.3,
        [torch.tensor([0.30078125, 0.5, 1], dtype=torch.bfloat16)],
        [0, 0.19921875, 0.69921875],
    ),
    "an infinite weight of a transposed convolution": (
        lambda x, weight: F.conv_transpose2d(x, weight, stride=2),
        [NINES, torch.tensor([[[[INF, 1], [2, 3]]]])],
        [INF, 9, INF, 9, 18, 27, 18, 27] * 2,
    ),
    "a subnormal exponential": (lambda x: x.exp().log(), [torch.tensor([-90.0])], [-90]),
    "a bound beyond uint8": (
        lambda x: x.clamp(0, 300),
        [torch.tensor([0, 100, 200], dtype=torch.uint8)],
        [0, 100, 200],
    ),
    "a bound beyond int8": (
        lambda x: x.clamp(0, 255),
        [torch.tensor([1, 2], dtype=torch.int8)],
        [1, 2],
    ),
    "the lowest int32 negated": (torch.neg, [torch.tensor([-(2**31)]).int()], [-(2**31)]),
    "a product from zero": (torch.prod, [torch.tensor([0] + [1e30] * 15)], [0]),
}


@pytest.mark.parametrize("name", CASES)
def test_known_value_also_after_save_and_load(name, tmp_path):
    function, inputs, expected = CASES[name]
    program = etymon.capture(Wrapper(function), inputs)
    program.save(tmp_path / "saved.mlir")
    for each in (program, etymon.load(tmp_path / "saved.mlir")):
        actual = each(*inputs).flatten()
        wanted = torch.tensor(expected, dtype=function(*inputs).dtype)
        torch.testing.assert_close(actual, wanted, equal_nan=True)


def of_every_size(count, seed=0):
    """Floats from the subnormal to the largest, and the special ones."""
    generator = torch.Generator().manual_seed(seed)
    bits = torch.randint(-(2**31), 2**31, (count,), generator=generator, dtype=torch.int32)
    special = torch.tensor([0.0, -0.0, INF, -INF, NAN, 1, -1, 0.5, 2, 89, -89, 1 - 2**-24])
    return torch.cat([special, bits.view(torch.float32), torch.randn(count, generator=generator)])


def test_composed_functions_keep_their_relative_accuracy():
    words = "acos acosh asin asinh atan atanh cosh expm1 log10 log1p log2 sinh tan"
    names = words.split()
    x = of_every_size(2000)
    program = etymon.capture(Wrapper(lambda x: {n: getattr(x, n)() for n in names}), (x,))
    exact = {name: getattr(x.double(), name)().float() for name in names}
    torch.testing.assert_close(program(x), exact, rtol=1e-6, atol=1e-37, equal_nan=True)


def test_atan2_in_every_quadrant():
    y, x = of_every_size(40)[:, None], of_every_size(40, seed=1)
    check(torch.atan2, y, x, rtol=1e-6, atol=1e-37)


def test_rounding_and_signs():
    x = torch.cat([of_every_size(200), torch.arange(-9, 9) / 2, 2.0**23 + torch.arange(-4, 4) / 2])
    check(lambda x: (x.round(), x.sign(), x.isinf()), x, rtol=0, atol=0)


def test_logarithms_of_powers_are_whole():
    twos, tens = 2.0 ** torch.arange(-126, 128), 10.0 ** torch.arange(11)
    check(lambda x, y: (x.log2(), y.log10()), twos, tens, rtol=0, atol=0)


def test_quotients_are_those_of_eager():
    weight = torch.arange(1.0, 200)

    def function(x, y):
        return x / y, x / 49, x / weight, (x / 7).long(), weight / y, x / x.amax(0), x * (1 / y)

    check(function, torch.arange(300.0)[:, None] * weight, weight.flip(0), rtol=0, atol=0)


def test_remainders_are_exact_at_any_ratio():
    x, y = of_every_size(60)[:, None], of_every_size(60, seed=1)
    program = etymon.capture(Wrapper(lambda x, y: (x.fmod(y), x % y)), (x, y))
    exact = x.double().fmod(y.double()).float(), (x.double() % y.double()).float()
    torch.testing.assert_close(program(x, y), exact, rtol=0, atol=0, equal_nan=True)


def test_rounded_quotients_near_whole_numbers():
    def function(x, y):
        return x // y, torch.div(x, y, rounding_mode="trunc"), x // 0.1

    y = torch.tensor([0.1, -0.1, 0.3, 3, 7, -49, 0, INF, NAN])
    x = torch.cat([torch.arange(-200, 200) / 10, torch.tensor([INF, NAN, 49 * 12345])])
    check(function, x[:, None], y, rtol=0, atol=0)


def test_integer_powers_wrap():
    base = torch.tensor([-3, -1, 0, 1, 2, 7])[:, None]
    check(torch.pow, base, torch.tensor([-3, -2, 0, 1, 5, 40, 63, 64, 2**40 + 1]))


def test_a_running_sum_keeps_nan_from_earlier_elements():
    x = torch.tensor([[1, 2, NAN, 4, 5], [1, INF, 3, -INF, 5]])
    check(lambda x: (x.cumsum(1), x.cumprod(-1), x.cumsum(0)), x)


def test_sorting_is_stable_and_puts_nan_last():
    def function(x):
        return *x.sort(stable=True), *x.sort(stable=True, descending=True), x.topk(3).values

    check(function, torch.tensor([[2, NAN, INF, 2, -INF, NAN, -0.0, 0, INF], [1] * 9]))


def test_max_pool_gives_the_first_maximum_and_the_last_nan():
    x = torch.zeros(1, 3, 4, 5)
    x[0, 1], x[0, 2, 0, 1], x[0, 2, 1, 0] = -INF, NAN, NAN
    check(lambda x: F.max_pool2d(x, 3, 2, 1, return_indices=True), x)


def test_the_log_sum_exp_of_attention_is_refused():
    """PyTorch's decomposition would give another tensor in its place."""
    attend, x = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu, torch.randn(1, 2, 3, 8)
    check(lambda x: attend(x, x, x)[0], x)
    with pytest.raises(etymon.UnsupportedOpError, match="flash_attention_for_cpu"):
        etymon.capture(Wrapper(lambda x: attend(x, x, x)), (x,))
