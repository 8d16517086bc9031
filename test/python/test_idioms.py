"""Sorts and accumulating scatters at sizes where comparing all with all would never end."""

import math

import pytest
import torch

from against_eager import check, check_each, from_source


@pytest.mark.parametrize("shape", [(3, 193), (2, 1031), (1, 300_007)], ids=str)
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.int32, torch.int64], ids=str)
def test_sorts(shape, dtype):
    torch.manual_seed(0)
    x = (torch.randn(shape) * 40).round().to(dtype)
    if dtype.is_floating_point:
        x[:, 3:40:6] = torch.tensor([math.nan, math.inf, -0.0, 0.0, -math.inf, math.nan, 0.0])
    else:
        x[:, 3:5] = torch.tensor([torch.iinfo(dtype).max, torch.iinfo(dtype).min])
    sorts = ["x.sort(stable=True)[:]", "x.T.sort(stable=True, dim=0, descending=True)[:]"]
    check_each(from_source([*sorts, "x.topk(150).values"]), x, rtol=0, atol=0)


@pytest.mark.parametrize("sizes", [(7, 3001, 5), (2503, 11, 3), (400_009, 500_009, 1)], ids=str)
@pytest.mark.parametrize("dtype", [torch.float32, torch.int32, torch.int64], ids=str)
def test_accumulations(sizes, dtype):
    torch.manual_seed(0)
    rows, count, width = sizes
    x, y = (torch.randint(-9, 9, (each, width)).to(dtype) for each in (rows, count))
    functions = [
        "x.index_add(0, i[:, 0], y)",
        "x.scatter_add(0, i, y)",
        "x.index_put((i[:, 0],), y, accumulate=True)",
        "x.scatter_reduce(0, i, y, 'amax')",
        "x.scatter_reduce(0, i, y, 'amin')",
        "x.scatter_reduce(0, i, y, 'sum', include_self=False)",
    ]
    indices = torch.randint(0, rows, (count, width))
    check_each(from_source(functions, "x, i, y"), x, indices, y, rtol=0, atol=0)


def test_updates_that_are_not_finite_stay_in_their_rows():
    updates = torch.tensor([math.nan, 1, math.inf, 2, -math.inf]).repeat(300)
    indices = torch.arange(1500) % 5 * 100
    check(lambda x, i, y: x.scatter_add(0, i, y), torch.zeros(503), indices, updates)
