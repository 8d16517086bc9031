"""Chains of layers on sizes that divide no tile, against upstream's plain loops and eager."""

import random

import numpy as np
import pytest
import torch
import torch.nn.functional as F

import etymon
from against_eager import check

SIZES = [1, 3, 7, 13, 17, 23, 37, 67, 131]


def small_numbers(*shape):
    """Sums of products of these are exact in any order, so results must be equal."""
    return torch.randint(-2, 3, shape).float()


def residual_block(rng):
    narrow, wide = rng.choice(SIZES[:-1]), rng.choice(SIZES)
    size, window = [rng.choice(SIZES[1:5]) for _ in "hw"], rng.choice([3, 5])
    stride, pools = rng.randint(1, 3), rng.random() < 0.5

    def call(x, expand, depthwise, mix, shrink):
        y = F.conv2d(x, expand, padding=1).clamp(-3, 3)
        z = F.conv2d(y, depthwise, padding=window // 2, groups=wide).clamp(-3, 3)
        z = F.max_pool2d(z, 3, 1, 1) if pools else z
        z = (z + y).clamp(-3, 3)
        return F.conv2d(z, mix, None, stride, 1) + F.conv2d(z, shrink, None, stride)

    shapes = [(rng.randint(1, 3), narrow, *size), (wide, narrow, 3, 3), (wide, 1, window, window)]
    return call, [*shapes, (narrow, wide, 3, 3), (narrow, wide, 1, 1)]


def attention(rng):
    heads, width, length = rng.randint(1, 3), rng.choice(SIZES[:-1]), rng.choice(SIZES)

    def call(x, weight):
        parts = F.linear(x, weight).clamp(-3, 3).chunk(3, -1)
        query, key, value = (part.unflatten(-1, (heads, width)).transpose(1, 2) for part in parts)
        return ((query @ key.mT).clamp(-3, 3) @ value).transpose(1, 2).flatten(2)

    depth = rng.choice(SIZES)
    return call, [(rng.randint(1, 2), length, depth), (3 * heads * width, depth)]


def run_naively(program, inputs):
    """An op from outside TOSA makes ``inline`` use upstream's lowerings to scalar loops."""
    text = program.mlir()
    start = text.index("    return ")
    code = f"{text[:start]}%other = arith.constant 0 : i32\n{text[start:]}"
    arrays = {f"arg{index}": tensor.numpy() for index, tensor in enumerate(inputs)}
    return etymon.inline(code, language="mlir", options={"checks": False}, **arrays)


@pytest.mark.parametrize("make", [residual_block, attention])
@pytest.mark.parametrize("seed", range(9))
def test_tiled_code_equals_the_naive_lowering(make, seed):
    torch.manual_seed(seed)
    call, shapes = make(random.Random(seed))
    inputs = [small_numbers(*shape) for shape in shapes]
    registers = [(512, 32), (256, 16), (128, 32)][seed % 3]
    program = check(call, *inputs, registers=registers, rtol=0, atol=0)
    np.testing.assert_array_equal(program(*inputs).numpy(), run_naively(program, inputs))


@pytest.mark.parametrize("registers", [(512, 32), (256, 16), (128, 32)], ids=str)
def test_products_whose_inputs_both_outgrow_the_cache(registers):
    torch.manual_seed(0)
    weight, filters = small_numbers(263, 521), small_numbers(262, 127, 3, 3)

    def call(x, y, image):
        return F.linear(x, weight), x @ y, F.conv2d(image, filters, padding=1, groups=2)

    inputs = small_numbers(2, 307, 521), small_numbers(2, 521, 269), small_numbers(2, 254, 23, 29)
    check(call, *inputs, registers=registers, rtol=0, atol=0)


def test_padding_and_strides_need_no_kernel_of_their_own():
    layers = [torch.nn.Conv2d(8, 8, 3, padding=1) for _ in range(3)]
    model = torch.nn.Sequential(*layers, torch.nn.Conv2d(8, 8, 1, 2)).eval()
    text = etymon.capture(model, (torch.randn(1, 8, 10, 10),)).mlir("linalg")
    main = text[text.index("func.func @main") :].split("return")[0]
    # One for each layer, and two that change the layout.
    assert main.count("call @") == len(model) + 2


@pytest.mark.parametrize("registers", [(512, 32), (256, 16), (128, 32)], ids=str)
@pytest.mark.parametrize(("rows", "depth"), [(1, 519), (2, 514), (1, 521)])
def test_a_matrix_that_meets_few_rows(registers, rows, depth):
    torch.manual_seed(0)
    weight = small_numbers(263, depth)
    inputs = small_numbers(3, rows, depth), small_numbers(3, depth, 269)
    check(
        lambda x, y: (F.linear(x[0], weight), x @ y), *inputs, registers=registers, rtol=0, atol=0
    )


@pytest.mark.parametrize("batch", [2, 9, 11])
def test_large_batches_run_in_parts(batch):
    torch.manual_seed(0)
    shapes = [(37, 3, 1, 1), (37, 1, 3, 3), (5, 37, 1, 1)]
    first, second, third = (small_numbers(*shape) for shape in shapes)

    def call(x):
        y = F.conv2d(x, first).clamp(-3, 3)
        z = F.conv2d(y, second, stride=2, padding=1, groups=37).clamp(-3, 3)
        return F.conv2d(z + y[..., ::2, ::2], third) + y.sum(0)[:5, ::2, ::2]

    check(call, small_numbers(batch, 3, 131, 97), rtol=0, atol=0)
