"""Each family of lowerings against eager, on the values at the edges of its dtypes."""

import math

import pytest
import torch

from against_eager import check_each, from_source


def split(text):
    return [each.strip() for each in text.replace("\n", ";").split(";") if each.strip()]


def with_scalars(templates, scalars):
    expressions = (each.replace("S", f"({s})") for each in split(templates) for s in scalars)
    return from_source(expressions, "x, y=None")


WITH_A_FLOAT = """
x + S; x - S; S - x; x * S; x / S; S / x; x // S; S // x; x ** S; S ** x; x.add(x.flip(0), alpha=S)
x.div(S, rounding_mode='trunc'); torch.rsub(x, S, alpha=3); x == S; x < S; x >= S; x.clamp(S)
x.clamp(max=S); torch.where(x > 0, x, S); F.leaky_relu(x, S); F.threshold(x, S, S)
F.hardshrink(x, S); F.pad(x, (1, 0), value=S); x + torch.tensor(S); x * torch.tensor(S)
torch.tensor(S) * x; x / torch.tensor(S); x.clamp(-1e6, 1e6) % S
"""


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16], ids=str)
def test_half_precision_with_python_numbers_is_eagers_bit_for_bit(dtype):
    """The length is a multiple of every vector's: eager's loop for the rest rounds otherwise."""
    generator = torch.Generator().manual_seed(0)
    bits = torch.randint(-(2**15), 2**15, (256,), generator=generator, dtype=torch.int16)
    scalars = [0.3, -1.7, 3, 2049]
    ordinary = torch.randn(256 - len(scalars), generator=generator) * 3
    x = torch.cat([bits.view(dtype), ordinary.to(dtype), torch.tensor(scalars, dtype=dtype)])
    functions = with_scalars(WITH_A_FLOAT, scalars) | with_scalars("x ** S", [-2, -1, -0.5, 0.5, 2])
    check_each(functions, x, rtol=0, atol=0)


OF_ONE_INTEGER = """
-x; x.abs(); x.sign(); ~x; x.square(); x.relu(); x.float(); x.half(); x.bool(); x.long(); x.int()
x.char(); x.byte(); x.sum(); x.sum(dtype=x.dtype); x.prod(); x.cumsum(0); x.cumprod(0); x @ x
x.argmax(); x.argmin(); x.max(0); x.min(0); x.cummax(0); x.cummin(0); x.sort(stable=True)
x.sort(stable=True, descending=True); x.repeat(40).topk(3).values; x.diff()
F.max_pool2d(x.view(1, 1, 1, -1), (1, 2), 1, (0, 1))
x.scatter_reduce(0, torch.arange(9) // 4, x.flip(0), 'amax')
x.scatter_reduce(0, torch.arange(9) // 4, x.flip(0), 'amin', include_self=False)
"""
OF_TWO_INTEGERS = """
x + y; x - y; x * y; x // (y + (y == 0)); x % (y + (y == 0)); x / y; x << y; x >> y; x < y
x.maximum(y); x.clamp(y)
"""
WITH_AN_INTEGER = """
x + S; S - x; x * S; x // S; x % S; x == S; x < S; x & S; x >> S; x.clamp(S); x.clamp(max=S)
F.hardtanh(x, min(S, 0), max(S, 1)); torch.where(x > 0, x, S); x.minimum(torch.tensor(S))
"""


@pytest.mark.parametrize(
    "dtype", [torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64], ids=str
)
def test_integers_at_the_ends_of_their_range_and_numbers_beyond(dtype):
    low, high = torch.iinfo(dtype).min, torch.iinfo(dtype).max
    x = torch.tensor([low, low + 1, -1 if low else 2, 0, 1, 44, 100, high - 1, high], dtype=dtype)
    beyond = [low, high] if dtype == torch.int64 else [low - 3, high + 45, 2**40 + 1]
    functions = from_source(split(OF_ONE_INTEGER + OF_TWO_INTEGERS), "x, y")
    functions |= with_scalars(WITH_AN_INTEGER, beyond)
    check_each(functions, x, x[:, None].clone(), rtol=0, atol=0)


TINY, LEAST = torch.finfo().tiny, 2.0**-149
SPECIAL = torch.tensor([math.nan, math.inf, -math.inf, 0, -0.0, LEAST, -LEAST, TINY / 3, TINY])
ORDINARY = torch.tensor([1, -1, 0.3, -2.5, 88.5, -90, -103])
UNARY = """
abs acos acosh asin asinh atan atanh ceil cos cosh erf exp exp2 expm1 floor frac isfinite isinf
isnan log log10 log1p log2 logical_not nan_to_num neg reciprocal relu round rsqrt sigmoid sign
sin sinh sqrt square tan tanh trunc bool half bfloat16
"""
POINTWISE = """
x.exp().log(); x.clamp(-1, 1); x.clamp(min=nan); x ** 3; x ** -2; x ** 0.5; x ** -0.5; x ** 1.5
x ** 0; 2 ** x; x * 0; 0 / x; x % 2; x // 2; x.fmod(0.75); x.round(decimals=1); F.elu(x)
F.leaky_relu(x); F.hardtanh(x); F.gelu(x, approximate='tanh'); F.softplus(x); F.silu(x)
x + y; x - y; x * y; x / y; x ** y; x.maximum(y); x.minimum(y); x.fmax(y); x.fmin(y); x.hypot(y)
x.atan2(y); x == y; x != y; x < y; x >= y; x.clamp(y); torch.where(x > y, x, y); x.logical_and(y)
x.copysign(y.nan_to_num())
"""


def test_special_values_through_pointwise_ops():
    functions = from_source([f"x.{name}()" for name in UNARY.split()] + split(POINTWISE), "x, y")
    x = torch.cat([SPECIAL, ORDINARY])
    check_each(functions, x, x[:, None].clone(), rtol=2e-6, atol=LEAST)


# Each image has one special value, in a corner, at an edge or inside.
STRUCTURED = """
x.sum(3); x.mean((2, 3)); x.prod(2); x.amax(3); x.min(2); x.argmax(3); x.argmin(2); x.var(3)
x.any(3); x.cumsum(3); x.cumprod(2); x.cummax(3); x.cummin(2); x.sort(stable=True)
x.topk(2).values; x.softmax(3); x.log_softmax(2); x.logsumexp(3); x @ x.mT; x.flip(2)
F.layer_norm(x, (4,)); F.group_norm(x, 1); F.batch_norm(x, torch.zeros(2), torch.ones(2))
F.max_pool2d(x, 3, 2, 1); F.max_pool2d(x, 2, 1, return_indices=True); F.adaptive_max_pool2d(x, 3)
F.avg_pool2d(x, 3, 1, 1); F.avg_pool2d(x, 2, ceil_mode=True); F.adaptive_avg_pool2d(x, 3)
F.pad(x, (1, 2, 0, 1), 'reflect'); F.pad(x, (1, 1), value=-inf); F.fold(x.flatten(1, 2), 3, 2)
F.conv2d(x, w, padding=1); F.conv2d(x, w[:, :1], groups=2, dilation=2); F.conv2d(w, x[..., :2, :2])
F.conv_transpose2d(x, w, stride=3); F.conv_transpose2d(w, x.transpose(0, 1), stride=2, padding=1)
F.conv_transpose2d(w, x.transpose(0, 1), stride=2, dilation=3, groups=2)
F.conv_transpose1d(w[0, :, None].transpose(0, 1), x[:, :, 1].transpose(0, 1), stride=5)
F.interpolate(x, scale_factor=2); F.interpolate(x, (12, 12), mode='bilinear')
F.interpolate(x, scale_factor=2, mode='bilinear'); F.interpolate(x, (7, 3), mode='bilinear')
F.interpolate(x, (4, 7), mode='bilinear', align_corners=True)
F.interpolate(x, (3, 2), mode='bilinear', antialias=True); x[:, :, i]; x.gather(3, i.expand_as(x))
x.index_add(2, i, x); x.scatter_reduce(3, i.expand_as(x), x, 'amax')
x.index_copy(3, i[1:3], x[..., :2])
x.scatter_reduce(3, i.expand_as(x), x, 'prod'); torch.searchsorted(w.flatten().sort().values, x)
torch.cdist(x, w.view(2, 4), 1); torch.cdist(x, w.view(2, 4), inf); torch.cdist(x, w.view(2, 4), 0)
F.embedding_bag(torch.arange(x.numel() // 4).view(-1, 4), x.view(-1, 4), mode='max')
F.embedding_bag(torch.arange(x.numel() // 4).view(-1, 4), x.view(-1, 4), mode='mean')
"""


@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf, TINY / 3])
def test_special_values_through_reductions_and_windows(value):
    generator = torch.Generator().manual_seed(0)
    x, w = (
        torch.randn(4, 2, 4, 4, generator=generator),
        torch.randn(2, 2, 2, 2, generator=generator),
    )
    x[0, 0, 0, 0] = x[1, 1, 1, 2] = x[2, 0, 3, 1] = x[3, 1, 1, 3] = value
    functions = from_source(split(STRUCTURED), "x, w, i")
    check_each(functions, x, w, torch.tensor([1, 1, 3, 0]))


def test_products_do_not_overflow_where_eagers_do_not():
    large, small = 1e30, 1e-30
    x = torch.tensor([[0] + [large] * 15, [large, small] * 8, [small, large, large, small] * 4])
    ones = torch.zeros(3, 15, dtype=torch.int64)
    products = """x.prod(1); x[0].view(4, 4).prod(); x.t().prod(0); x.cumprod(1)
    x[:, :1].scatter_reduce(1, i, x[:, 1:], 'prod')"""
    check_each(from_source(split(products), "x, i"), x, ones, rtol=1e-5, atol=0)


def test_running_products_pass_through_subnormals_and_come_back():
    x = torch.tensor([[1e-30, 1e-12, 1e-10, 1e30, 1e25, -1e30, 1e9, 1e-30, 0, math.inf]])
    check_each({"cumprod": lambda x: x.cumprod(1)}, x, rtol=1e-6, atol=LEAST)


def test_exp_is_accurate_from_the_least_result_to_the_largest():
    x = torch.linspace(-105, 89, 100_001)
    check_each({"exp": torch.exp}, x, rtol=2**-22, atol=LEAST)
