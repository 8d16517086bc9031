"""Each family of lowerings against eager PyTorch. One capture holds many ops, for speed."""

import itertools
import math

import pytest
import torch
import torch.nn.functional as F
from torch import nn

from against_eager import check

INTEGERS = [torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64]
FLOATS = [torch.float32, torch.float16, torch.bfloat16]
DTYPES = [torch.bool, *INTEGERS, *FLOATS]
INF, NAN = math.inf, math.nan


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def sample(dtype, *shape):
    return torch.testing.make_tensor(shape, dtype=dtype, device="cpu")


def special_values():
    edges = [0.0, -0.0, INF, -INF, NAN, 1e-30, -1e-30, 1e30, -1e30, 88.0, -104.0, 89.0, 1e5]
    return torch.cat([torch.tensor(edges), torch.randn(90) * 4])


@pytest.mark.parametrize("dtype", FLOATS)
def test_float_functions(dtype):
    names = "abs ceil cos erf exp floor log neg reciprocal relu rsqrt sigmoid sin sqrt tanh trunc"
    functions = [getattr(torch, name) for name in f"{names} isnan isinf".split()]
    functions += [F.relu6, F.leaky_relu, lambda x: x.clamp(min=1), lambda x: x.clamp(2, -2)]
    check(lambda x: [function(x) for function in functions], special_values().to(dtype))


def test_activations():
    functions = [F.gelu, lambda x: F.gelu(x, approximate="tanh"), F.silu, F.hardswish]
    check(lambda x: [function(x) for function in functions], torch.linspace(-12, 12, 301))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_functions(dtype):
    def function(x, y):
        divisor = torch.where(y == 0, 3, y)
        return [
            *(x.abs(), -x, x.relu(), ~x, x.floor(), x.clamp(2, 7), x.sin()),
            *(x + y, x - y, x * y * 100, x**3, torch.add(x, y, alpha=3), x / divisor),
            *(x & y, x | 3, x ^ y, torch.maximum(x, y), torch.minimum(x, y)),
            *(x // divisor, torch.div(x, divisor, rounding_mode="trunc")),
            *(x.sum(1), x.amax(0), x.amin(), x.argmax(1), x.argmin(0), torch.cat([x, y])),
        ]

    check(function, sample(dtype, 5, 19), sample(dtype, 5, 19))


def test_float_arithmetic():
    def function(x, y):
        powers = [x**exponent for exponent in (0, 1, 2, 3, -1, 0.5, -0.5, 2.5)]
        return [
            *(x + y, x - y, x * y, x / y, 2 - x, 2 / x, x / 3, torch.sub(x, y, alpha=0.5)),
            *(torch.maximum(x, y), torch.minimum(x, y), x.clamp(y, y + 1), *powers),
            *(x.abs() ** y, 2**y),
        ]

    check(function, torch.randn(3, 1, 21), torch.randn(5, 21))


@pytest.mark.parametrize("dtype", DTYPES)
def test_promotion(dtype):
    def function(x, *others):
        results = [x + 2, x * 2.5, x > 1, x <= 0.5, x != 3, x.logical_not(), x.any(0)]
        for y in others:
            results += [x + y, x * y[0], x < y, x >= y[1], x == y, torch.where(y > 0, x, y)]
            results += [torch.logical_xor(x, y), torch.cat([x, y])]
        return results

    check(function, sample(dtype, 18), *(sample(other, 18) for other in DTYPES))


@pytest.mark.parametrize("dtype", DTYPES)
def test_casts(dtype):
    def function(x):
        # A negative float has no defined value in uint8.
        constants = [torch.full((2,), 3, dtype=dtype), torch.arange(5).to(dtype)]
        return [y.abs().to(to) if y.is_floating_point() and to == torch.uint8 else y.to(to)
                for to in DTYPES for y in (x, *constants)]  # fmt: skip

    check(function, sample(dtype, 37), rtol=0, atol=0)


def test_casts_round_toward_zero_and_keep_the_range_of_int64():
    floats = torch.tensor([2.75, -2.75, 0.5, 3.5, 0.25, 0.0, -0.25])
    large = torch.tensor([3e18, -3e18, 2.0**40 + 2.0**20, -123456792.0])
    integers = torch.tensor([2**40 + 3, -(2**40 + 3), -1, 2**62, -(2**63), 2**24 + 1])

    def function(x, y, z):
        return x.int(), x.long(), x.bool(), y.long(), z.float(), z // 2, z.bool(), z.int()

    check(function, floats, large, integers, rtol=0, atol=0)


def test_padding_with_the_lowest_int64():
    lowest = torch.iinfo(torch.int64).min
    check(lambda x: F.pad(x, (1, 2), value=lowest), torch.arange(4))


def test_a_product_with_zero_keeps_nan():
    def function(x):
        return x * 0, 0.0 * x, x * torch.zeros_like(x), x * (torch.ones(3) - 1), x / INF

    check(function, torch.tensor([NAN, INF, 1.0]))


def test_maxima_start_from_infinity():
    def function(x):
        return x.amax(-1), (-x).amin(-1), F.max_pool2d(x, 3, 1, 1), x.argmax(-1)

    x = torch.full((1, 2, 3, 40), -INF)
    x[0, 1, 1, 17] = NAN
    check(function, x)


def test_attention_with_a_fully_masked_row():
    zeros, values = torch.zeros(1, 1, 2, 2), torch.tensor([[[[3.0, 5.0], [7.0, 11.0]]]])
    mask = torch.tensor([[True, False], [False, False]])
    check(F.scaled_dot_product_attention, zeros, zeros.clone(), values, mask)


def test_attention_whose_result_is_viewed_by_position():
    def function(x):
        q, k, v = (part.view(2, 5, 4, 4).transpose(1, 2) for part in x.split(16, 2))
        y = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        return y.transpose(1, 2).contiguous().view(-1, 16)

    check(function, torch.randn(2, 5, 48))


def test_creation():
    def function(x):
        return [
            *(torch.arange(3, 40, 7), torch.arange(5, -5, -3), torch.arange(0.5, 2, 0.3)),
            *(torch.full((2, 3), 2**40), torch.ones(4, dtype=torch.bool), torch.zeros(())),
            *(torch.full_like(x, -INF), torch.tensor([1.5, 2.5]) + x[0, :2], x.new_ones(3)),
        ]

    check(function, torch.randn(2, 3))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bool, torch.int16, torch.int64])
def test_views_and_slices(dtype):
    def function(x):
        written = x.clone()
        written[1] = x[0]
        written[:, 2:4] = x[:, :2]
        return [
            *(x.flatten(1), x.permute(2, 0, 1), x.transpose(1, 2).reshape(7, -1), x[None, ..., 1]),
            *(x[:, 1:-1], x[..., ::3], x[:, 1::2, -4:100], x[-1], x[0, 0, 0], written),
            x[:, :1].expand(2, 3, 5, 7),
            *(x.repeat(2, 1, 2, 1), x.flip(0, 2), *x.split([1, 4], 1), x.chunk(3, -1)[1]),
            *(torch.stack([x, x], -1), F.pad(x, (2, -1, 0, 3), value=1), x[:1].squeeze()),
        ]

    check(function, sample(dtype, 3, 5, 7))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bool, torch.int64])
def test_indexing(dtype):
    def function(x, i, j):
        return [
            *(x[i], x[:, j], x[i, j], x[i, :, j], x[:, i, j], x[..., i, j - 3], x[-i, j.int()]),
            *(x.index_select(2, j.int()), F.embedding(i, x[0, 0])),
            *(x.gather(dim, i.expand(2, 3, 2, 4)) for dim in range(4)),
        ]

    check(function, sample(dtype, 3, 4, 5, 6), torch.tensor([[2], [0]]), torch.tensor([1, 0, 2]))


def test_reductions():
    def function(x):
        results = [x.sum(), x.mean(), x.max(), x.min(), x.argmax(), (x > 2).any(), (x > -2).all()]
        for dim, keepdim in itertools.product([0, -1, (1, 2), (0, 2)], [False, True]):
            operators = (torch.sum, torch.mean, torch.amax, torch.amin, torch.any)
            results += [operator(x, dim, keepdim=keepdim) for operator in operators]
            results += [x.var(dim, keepdim=keepdim), x.std(dim, correction=0, keepdim=keepdim)]
        return [*results, *x.max(1), *x.min(-1, keepdim=True), x[0, 0, 0].sum(0)]

    check(function, torch.randn(3, 5, 37))


def randomize(layer):
    for name, tensor in layer.state_dict().items():
        if tensor.is_floating_point():
            tensor.uniform_(0.5, 2) if "var" in name else tensor.normal_()
    return layer


class Side(nn.ModuleList):
    """Applies each layer to the same input."""

    def forward(self, x):
        return [layer(x) for layer in self]


def test_normalizations():
    layers = [
        *(nn.BatchNorm2d(6), nn.BatchNorm2d(6, affine=False), nn.GroupNorm(3, 6)),
        *(nn.LayerNorm(21), nn.LayerNorm([5, 21], bias=False), nn.RMSNorm(21)),
        *(nn.Softmax(1), nn.Softmax(-1), nn.LogSoftmax(2)),
    ]
    check(randomize(Side(layers)), torch.randn(2, 6, 5, 21) * 3 + 1)


def test_every_family_reads_channels_last():
    def function(x):
        y = F.max_pool2d(x, 2, 1)
        return [
            *(y + x[..., 1:, 1:], y * x[0, :, :1, :1], y - x[0, 0, 0, 1:], y.softmax(1)),
            *(y.sum(1), y.mean((2, 3)), y.amax(2, keepdim=True), *y.max(1), y.argmax(2)),
            *(y.flatten(2), y.permute(3, 1, 0, 2), y[:, 1:, ::2], y[:, 1], y.flip(1)),
            *(torch.cat([y, y], 1), *y.split(2, 3), F.pad(y, (1, 2)), y @ y.mT),
            *(y[:, :1].expand(2, 4, 4, 6), torch.where(y > 0, y, 0), F.layer_norm(y, [6])),
        ]

    check(function, torch.randn(2, 3, 5, 7))


def test_convolutions():
    layers = [
        nn.Conv2d(6, 19, 3),
        nn.Conv2d(6, 70, 1, bias=False),
        nn.Conv2d(6, 8, 1, stride=2),
        nn.Conv2d(6, 5, (2, 4), stride=(3, 2), padding=(2, 1)),
        nn.Conv2d(6, 4, 3, dilation=(2, 3), padding="same"),
        nn.Conv2d(6, 4, 1, stride=20, padding=2),
        nn.Conv2d(6, 6, 3, groups=6, stride=2, padding=1),
        nn.Conv2d(6, 18, 3, groups=6),
        nn.Conv2d(6, 10, 3, groups=2),
        nn.Sequential(nn.Flatten(2), nn.Conv1d(6, 7, 5, stride=3, padding=2)),
        nn.Sequential(nn.Flatten(2), nn.Conv1d(6, 6, 3, groups=6, dilation=2)),
    ]
    check(Side(layers), torch.randn(2, 6, 10, 13))


@pytest.mark.parametrize("shape", [(2, 3, 9, 12), (19, 8, 7)])
def test_pooling(shape):
    def function(x):
        results = [F.adaptive_avg_pool2d(x, size) for size in (1, (3, 4), (4, 5), (None, 14))]
        for window, ceil in itertools.product([(2,), (3, 2, 1), ((2, 3), (3, 1))], [False, True]):
            results += [
                F.max_pool2d(x, *window, ceil_mode=ceil),
                F.avg_pool2d(x, *window, ceil_mode=ceil),
                F.avg_pool2d(x, *window, ceil_mode=ceil, count_include_pad=False),
                F.avg_pool2d(x, *window, ceil_mode=ceil, divisor_override=3),
            ]
        return results

    check(function, torch.randn(shape))


def test_matrix_products():
    def function(a, b, bias):
        return [
            *(a @ b, a[0] @ b, a[0, 0] @ b, a @ b[:, 0], a @ a.mT, F.linear(a, b.T, bias)),
            torch.addmm(bias, a[0], b, beta=0.5, alpha=2),
            torch.addmm(bias * NAN, a[0], b, beta=0),
        ]

    check(function, torch.randn(3, 11, 9), torch.randn(9, 37), torch.randn(37))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_narrow_floats_accumulate_in_f32(dtype):
    def function(x):
        return x.sum(), x.mean(1), x @ x.T, x.softmax(1), F.layer_norm(x, [4096])

    check(function, torch.rand(3, 4096).to(dtype))


@pytest.mark.parametrize("shape", [(), (1,), (1, 1), (2, 3)])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.int64, torch.bool])
def test_weights_and_constants_as_operands(shape, dtype):
    """Upstream's folders see these, and treat a resource of one element as a splat."""
    weight = sample(dtype, *shape)

    def function(x):
        results = []
        for w in (weight, torch.ones(shape, dtype=dtype), torch.zeros(shape, dtype=dtype)):
            flat = w.flatten()
            results += [
                *(w, w.float(), w.int(), w.bool(), w + w, w * w, w * x, x / w, x - w * 1),
                *(w == w, w > x, w.sum(), w.amax(), flat[0], flat.flip(0), flat.repeat(2)),
                *(flat[None].T, F.pad(flat, (1, 2)), torch.cat([flat, flat])[1:]),
                *(torch.where(w > 0, x, 1), torch.where(x > 0, w, w), flat[x.long() * 0]),
                torch.where(torch.ones(5, 1, 1, 1, dtype=torch.bool), w, x),
            ]
        return results

    x = torch.randn(4, 2, 3)
    check(function, x)


def test_one_element_of_a_weight():
    w, m = torch.randn(3), torch.randn(1, 3)

    def function(x):
        picks = [w[1], w[2:], m.chunk(3, 1)[0], F.pad(w, (-1, -1)), torch.cat([x, w])[-1]]
        return [x * pick for pick in [*picks, m.T.T[0, 2], (w * 1)[0], x[0]]]

    check(function, torch.randn(4))


def test_roots_of_perfect_squares_are_exact():
    check(lambda x: (x.sqrt(), (x + 0.0) ** 0.5), torch.arange(300.0) ** 2, rtol=0, atol=0)


def test_long_sums_do_not_drift():
    def function(x):
        return x.mean(0), x.mean(), x.T.sum(1), x[:100003].sum(0)

    check(function, torch.full((2**19, 3), 0.1), rtol=1e-5, atol=0)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_zero_dimensional_factor_keeps_its_precision(dtype):
    check(lambda x, y: (x * y, x / y), torch.tensor([1e-3, 0.1, 0.5]).to(dtype), torch.tensor(1e5))


def test_argmax_tells_the_lowest_number_from_infinity():
    lowest = torch.finfo(torch.float32).min
    x = torch.tensor([[-INF, lowest, -INF], [1, NAN, NAN], [2, 5, 5]])
    check(lambda x: (x.argmax(1), (-x).argmin(1), x.argmax(0)), x)
