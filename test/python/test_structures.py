"""Seeded random arguments for the lowerings that move data about, against eager."""

import contextlib
import functools
import random
import re

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils._pytree import tree_leaves

import etymon
from against_eager import Wrapper, check


@pytest.fixture
def draw():
    torch.manual_seed(0)
    return random.Random(0)


def check_drawn(make, count, **tolerances):
    """Checks, in one capture, that many of the calls from ``make`` that eager accepts."""
    calls = []
    while len(calls) < count:
        with contextlib.suppress(RuntimeError):
            function, *inputs = make()
            if all(result.numel() for result in tree_leaves(function(*inputs))):
                calls.append((function, inputs))
    functions, inputs = zip(*calls, strict=True)
    check(lambda each: [f(*x) for f, x in zip(functions, each, strict=True)], inputs, **tolerances)


def numbers(draw, count, low, high):
    return [draw.randint(low, high) for _ in range(count)]


def test_convolutions(draw):
    def make():
        dims, transposed = draw.randint(1, 3), draw.random() < 0.6
        groups, inputs, outputs = numbers(draw, 3, 1, 3)
        stride, dilation, kernel = (numbers(draw, dims, 1, 3) for _ in range(3))
        channels = (groups * inputs, outputs) if transposed else (groups * outputs, inputs)
        extra = [draw.randrange(step) if transposed else 0 for step in stride]
        options = stride, numbers(draw, dims, 0, 3), dilation, transposed, extra, groups
        shapes = (2, groups * inputs, *numbers(draw, dims, 1, 6)), (*channels, *kernel)
        dtype = draw.choice([torch.float32, torch.float32, torch.int64])
        tensors = [torch.randint(-5, 6, shape, dtype=dtype) for shape in shapes]
        bias = torch.randint(9, (groups * outputs,), dtype=dtype)
        return lambda *each: torch.convolution(*each, *options), *tensors, bias

    check_drawn(make, 40)


def test_pools(draw):
    def make():
        dims = draw.randint(1, 3)
        kernel, stride = numbers(draw, dims, 1, 4), numbers(draw, dims, 1, 3)
        window = {"kernel_size": kernel, "stride": stride, "ceil_mode": draw.random() < 0.5}
        window["padding"] = [draw.randint(0, size // 2) for size in kernel]
        indices = {"return_indices": draw.random() < 0.5}
        sizes = {"output_size": numbers(draw, dims, 1, 7)}
        name, options = draw.choice(
            [
                ("max", window | indices),
                ("max", window | indices | {"dilation": numbers(draw, dims, 1, 2)}),
                ("avg", window | {"count_include_pad": draw.random() < 0.5}),
                ("avg", window | ({"divisor_override": -3} if dims > 1 else {})),
                ("adaptive_max", sizes | indices),
                ("adaptive_avg", sizes),
            ]
        )
        x = torch.randint(
            -9, 9, (*numbers(draw, draw.randint(1, 2), 1, 3), *numbers(draw, dims, 4, 9))
        )
        pool = functools.partial(getattr(F, f"{name}_pool{dims}d"), **options)
        return pool, x if draw.random() < 0.2 else x.float()

    check_drawn(make, 60)


def test_resizing(draw):
    def make():
        mode = draw.choice(["nearest", "nearest-exact", "bilinear", "bilinear", "bicubic"])
        options = {"size": numbers(draw, 2, 1, 70)}
        if draw.random() < 0.5:
            options = {"scale_factor": [draw.choice([0.5, 0.7, 1, 1.7, 2, 3]) for _ in range(2)]}
        if mode.startswith("bi"):
            options |= {draw.choice(["align_corners", "antialias"]): draw.random() < 0.5}
        resize = functools.partial(F.interpolate, mode=mode, **options)
        return resize, torch.rand(2, 3, *numbers(draw, 2, 1, 30))

    check_drawn(make, 40)


def test_resizing_by_a_factor_that_leaves_the_size_whole():
    def function(x):
        return [
            *(F.interpolate(x[..., :width], scale_factor=(1.2, 2.01)) for width in (4, 90)),
            F.interpolate(x, scale_factor=(1.2, 0.5), mode="bilinear", antialias=True),
            F.interpolate(x, scale_factor=(1.2, 0.5), mode="bilinear"),
        ]

    check(function, torch.randn(1, 2, 4, 90))


def test_a_sum_of_embeddings_ends_at_a_last_offset():
    function = functools.partial(F.embedding_bag, mode="sum", include_last_offset=True)
    check(function, torch.arange(6), torch.randn(6, 2), torch.tensor([0, 2, 2, 4]))


def test_searching_a_row_that_ends_in_nan():
    row, values = torch.tensor([1, 2, 2, 3, 4, torch.nan]), torch.tensor([0, 1.5, 2, torch.nan])
    check(lambda x, y: (torch.searchsorted(x, y), torch.bucketize(y, x, right=True)), row, values)


def test_padding_and_folding(draw):
    def make():
        dims = draw.randint(1, 3)
        if draw.random() < 0.3:
            window = [numbers(draw, 2, low, 3) for low in (1, 1, 0, 1)]
            x = F.unfold(torch.randn(2, 2, 7, 6), *window)
            return lambda x: F.fold(x, (7, 6), *window), x
        mode = draw.choice(["reflect", "replicate", "circular"])
        pad = functools.partial(F.pad, pad=numbers(draw, 2 * dims, -1, 3), mode=mode)
        return pad, torch.randn(2, *numbers(draw, dims, 3, 6))

    check_drawn(make, 30)


def test_views_of_storage(draw):
    def make():
        rank, order = draw.randint(0, 3), draw.sample(range(3), 3)
        view = numbers(draw, rank, 1, 3), numbers(draw, rank, 0, 9), draw.randint(0, 9)
        return lambda x: (x + 1).as_strided(*view), torch.randn(3, 4, 5).permute(order)

    check_drawn(make, 20)
    check(
        lambda x: (x.unfold(1, 3, 2), x.diagonal(1, 2, 0), x[1:, ::2].unfold(2, 2, 1)),
        torch.randn(3, 7, 4),
    )


def test_a_view_of_storage_beyond_the_input_is_refused():
    model, x = Wrapper(lambda x: x.as_strided((4,), (1,))), torch.randn(10)[::2]
    with pytest.raises(etymon.UnsupportedOpError, match="storage that is no element"):
        etymon.capture(model, (x,))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bool, torch.int64])
def test_assignments(dtype):
    def function(x, i, mask):
        results = [x.clone() for _ in range(7)]
        results[0][i] = x[:2]
        results[1][:, i, i] = x[0, 0, :2]
        results[2][mask] = 1
        results[3][:, mask[0]] = x[0, 0]
        results[4][mask] = x.flatten(0, 1)[:6]
        results[5][..., 1::2] = x[..., :2]
        results[6].diagonal(1, 1, 2).copy_(x[:, 0, :4])
        return *results, x.index_put((i * 0,), x[1], True), x.masked_scatter(mask[..., None], x)

    mask = torch.arange(12).view(3, 4) % 2 == 0
    check(function, torch.randint(3, (3, 4, 5)).to(dtype), torch.tensor([2, -3]), mask)


@pytest.mark.parametrize(
    "function",
    [
        lambda x, i: x.scatter(0, i, 1.0),
        lambda x, i: x[:2].scatter(0, i - 2, 1.0),
        lambda x, i: x.scatter_add(0, i, x),
        lambda x, i: x.index_put((i,), x[0], accumulate=True),
    ],
)
def test_a_write_out_of_range_is_an_error(function):
    x = torch.randn(4)
    program = etymon.capture(Wrapper(function), (x, torch.tensor([2, 3, 2])))
    with pytest.raises(etymon.EtymonError, match=r"test_structures\.py:\d+: an index is out of"):
        program(x, torch.tensor([2, 4, 2]))


def test_a_failed_assertion_is_an_error():
    program = check(lambda x: F.one_hot(x, 3) * 2, torch.tensor([2, 0]))
    with pytest.raises(etymon.EtymonError, match=r"test_structures\.py:\d+: an assertion failed"):
        program(torch.tensor([3, 0]))


def test_many_updates_accumulate_without_a_buffer_for_all_pairs():
    fixed = torch.randint(2500, (2501,))

    def function(x, index):
        return x[1:].index_add(0, index, x), x[1:].index_add(0, fixed, x)

    x = torch.randint(9, (2501, 8)).float()
    text = check(function, x, fixed.flip(0)).mlir("linalg")
    assert max(map(int, re.findall(r"_bytes = (\d+)", text))) < 50 * x.nbytes


def test_the_largest_of_a_long_row():
    x = torch.randperm(2 * 5003).view(2, -1).float()
    x[0, 77], x[1, 5000] = torch.nan, torch.inf
    check(lambda x: (*x.topk(5), *x.topk(70, largest=False), *x[1:].long().neg().topk(1)), x)


def test_empty_tensors_fold_away():
    class Cached(nn.Module):
        def __init__(self):
            super().__init__()
            self.prefix = nn.Parameter(torch.zeros(0, 3))

        def forward(self, x, cache):
            nothing = x[2:].sin()
            joined = torch.cat([self.prefix, cache * 2, torch.tensor([]), x, nothing])
            return joined, nothing.sum(0), nothing.prod(), nothing.T @ cache, *x.split([0, 2])[1:]

    program = check(Cached(), torch.randn(2, 3), torch.randn(0, 3))
    check(lambda x, cache: torch.cat([cache, x], 1), torch.randn(2, 1, 3), torch.randn(2, 0, 3))
    assert program.find(node="sin")
