"""3x3 convolutions with fewer multiplications, against sums in float64."""

import math

import numpy as np
import pytest
import torch
import torch.nn.functional as F

import etymon
from against_eager import Wrapper, relative_error
from tosa_graph import Graph, sizes

REGISTERS = [(512, 32), (256, 16), (128, 32)]
# Batch, inputs, height, width, outputs and padding.
SHAPES = [
    (1, 33, 23, 19, 37, 1),
    (3, 67, 7, 5, 131, 1),
    (2, 48, 61, 43, 35, 0),
    (1, 130, 9, 11, 70, 2),
]


def capture(function, *inputs, registers=(0, 0)):
    program = etymon.capture(Wrapper(function).eval(), inputs)
    program._core.tile_for(*registers)
    assert "etymon.winograd" in program.mlir("linalg")
    return program


@pytest.mark.parametrize("registers", REGISTERS, ids=str)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_sizes_that_divide_no_tile(shape, registers):
    batch, inputs, height, width, outputs, padding = shape
    torch.manual_seed(0)
    x, bias = torch.randn(batch, inputs, height, width), torch.randn(outputs)
    first, second = torch.randn(outputs, inputs, 3, 3), torch.randn(outputs, outputs, 3, 3) / 30

    def call(x):
        y = F.conv2d(x, first.to(x.dtype), bias.to(x.dtype), padding=padding).relu()
        return y + F.conv2d(y, second.to(x.dtype), padding=1)

    actual = capture(call, x, registers=registers)(x)
    assert relative_error(actual, call(x.double())) < 1e-5


@pytest.mark.parametrize(
    ("batch", "depth", "kernel", "stride", "padding", "dilation"),
    [(1, 5, 3, 1, 1, 1), (2, 6, 3, 2, 2, 2), (2, 3, 1, 1, 0, 1), (3, 1, 3, 1, 1, 1)],
)
def test_each_plane_of_a_window_in_three_dimensions(
    batch, depth, kernel, stride, padding, dilation
):
    torch.manual_seed(0)
    x = torch.randn(batch, 33, depth, 18, 19)
    weight, bias = torch.randn(37, 33, kernel, 3, 3), torch.randn(37)

    def call(x):
        window = (stride, 1, 1), (padding, 1, 0), (dilation, 1, 1)
        return F.conv3d(x, weight.to(x.dtype), bias.to(x.dtype), *window).relu()

    assert relative_error(capture(call, x)(x), call(x.double())) < 1e-5


@pytest.mark.parametrize("value", [math.inf, -math.inf, math.nan, 3e38, 1e12, 1e5])
def test_one_extreme_input_spoils_only_its_windows(value):
    torch.manual_seed(0)
    x, weight = torch.randn(1, 40, 26, 29), torch.randn(35, 40, 3, 3) / 20
    for place in [(3, 0, 0), (39, 12, 15), (7, 25, 28), (0, 20, 3)]:
        x[(0, *place)] = value
    actual = capture(lambda x: F.conv2d(x, weight, padding=1), x)(x)
    expected = F.conv2d(x.double(), weight.double(), padding=1).float()
    torch.testing.assert_close(actual, expected, rtol=1e-4, atol=1e-4, equal_nan=True)


@pytest.mark.parametrize("value", [math.inf, math.nan])
def test_a_weight_that_is_not_finite(value):
    torch.manual_seed(0)
    x, weight = torch.rand(1, 40, 18, 19) + 1, torch.randn(35, 40, 3, 3) / 20
    weight[34, 5, 0, 2] = value
    actual = capture(lambda x: F.conv2d(x, weight), x)(x)
    torch.testing.assert_close(actual, F.conv2d(x, weight), rtol=1e-4, atol=1e-4, equal_nan=True)


def test_windows_of_zeros_give_zeros():
    torch.manual_seed(0)
    x, weight = torch.randn(1, 40, 26, 29), torch.randn(35, 40, 3, 3)
    x[..., 13:] = 0
    actual = capture(lambda x: F.conv2d(x, weight, padding=1), x)(x)
    assert not actual[..., 14:].any()


def test_diverge_and_debugging_work_through_it():
    torch.manual_seed(0)
    layers = [torch.nn.Conv2d(40, 40, 3, padding=1), torch.nn.ReLU(), torch.nn.Conv2d(40, 33, 3)]
    model, x = torch.nn.Sequential(*layers).eval(), torch.randn(1, 40, 21, 22)
    assert etymon.diverge(model, (x,)).ok
    program = etymon.capture(model, (x,), debug=True)
    assert relative_error(program(x), model(x)) < 1e-5


@pytest.mark.parametrize("is_extreme", [False, True])
@pytest.mark.parametrize("shape", [(2, 70, 23, 19, 67), (1, 1800, 8, 9, 67)], ids=str)
def test_bytes_stay_exact(tmp_path, shape, is_extreme):
    batch, inputs, height, width, outputs = shape
    generator = np.random.default_rng(0)
    x = generator.integers(-128, 128, (batch, height, width, inputs), np.int8)
    weight = generator.integers(-128, 128, (outputs, 3, 3, inputs), np.int8)
    if is_extreme:
        x[..., 1:], weight[..., 1:] = 127, -128
    bias = generator.integers(-999, 999, outputs, np.int32)
    centered = torch.tensor(x).double().permute(0, 3, 1, 2) + 128
    sums = F.conv2d(centered, torch.tensor(weight).double().permute(0, 3, 1, 2), padding=1)

    graph = Graph(tmp_path / "graph.mlir")
    operands = [graph.input(x), graph.const(weight), graph.const(bias)]
    operands += [graph.const(point, "int8") for point in (-128, 0)]
    window = {"pad": sizes([1] * 4), "stride": sizes([1, 1]), "dilation": sizes([1, 1])}
    expected = sums.permute(0, 2, 3, 1).int().numpy() + bias
    graph.expect(expected, "conv2d", *operands, **window, acc_type="i32")
    assert "etymon.winograd" in graph.check(target=(0, 0, 16)).mlir("linalg")
