"""Products of bytes on seeded random shapes, against PyTorch's in float64, for each kind of CPU."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from tosa_graph import Graph, sizes

# No processor has the last, whose dot products are therefore written out.
TARGETS = [(512, 32, 8), (256, 16, 8), (512, 32, 16), (256, 16, 16), (128, 32, 16), (1024, 32, 8)]


class Operands:
    """Two random factors with their zero points, and both in float64 less those."""

    def __init__(self, graph, rng, first, second, is_extreme):
        first, second = (rng.integers(-128, 128, shape, np.int8) for shape in (first, second))
        if is_extreme:
            first[...], second[...] = 127, rng.choice([-128, 127])
        points = rng.choice([-128, 127, 0, -3]), rng.choice([0, 0, 0, 0, 5])
        self.factors = [graph.input(first), graph.const(second)]
        self.points = [graph.const(point, "int8") for point in points]
        self.first = torch.tensor(first).double() - points[0]
        self.second = torch.tensor(second).double() - points[1]


def add_convolution(graph, rng, is_extreme):
    op = rng.choice(["conv2d", "conv2d", "conv3d", "depthwise_conv2d"])
    rank = 3 if op == "conv3d" else 2
    inputs, outputs = rng.choice([1, 2, 3, 4, 5, 7, 24, 34]), rng.choice([1, 2, 17, 48, 70])
    kernel, stride, dilation = (rng.integers(1, top + 1, rank).tolist() for top in (3, 2, 2))
    pad, image = [], []
    for size, step, gap in zip(kernel, stride, dilation, strict=True):
        span = (size - 1) * gap + 1 + step * int(rng.integers(7 if rank == 2 else 3))
        sides = rng.integers(min(span - 1, 4) // 2 + 1, size=2).tolist()
        pad += sides
        image.append(span - sum(sides))
    add_window(
        graph, rng, is_extreme, op, (*image, inputs), (outputs, *kernel), pad, stride, dilation
    )


def add_window(graph, rng, is_extreme, op, image, weight, pad, stride, dilation):
    (*image, inputs), (outputs, *kernel), rank = image, weight, len(stride)
    is_depthwise = op == "depthwise_conv2d"
    inputs = outputs if is_depthwise else inputs
    weight = (*kernel, inputs, 1) if is_depthwise else (outputs, *kernel, inputs)
    given = Operands(graph, rng, (rng.integers(1, 3), *image, inputs), weight, is_extreme)
    bias = rng.integers(-999, 999, rng.choice([1, outputs]), np.int32)

    backwards = [side for dim in reversed(range(rank)) for side in pad[2 * dim : 2 * dim + 2]]
    sums = (F.conv3d if rank == 3 else F.conv2d)(
        F.pad(given.first.movedim(-1, 1), backwards),
        given.second.permute(2, 3, 0, 1) if is_depthwise else given.second.movedim(-1, 1),
        stride=stride,
        dilation=dilation,
        groups=inputs if is_depthwise else 1,
    )
    window = {"pad": sizes(pad), "stride": sizes(stride), "dilation": sizes(dilation)}
    operands = [*given.factors, graph.const(bias), *given.points]
    graph.expect(sums.movedim(1, -1).int().numpy() + bias, op, *operands, **window, acc_type="i32")


def add_matmul(graph, rng, is_extreme):
    batch = rng.integers(1, 3)
    rows, depth, columns = (rng.choice([1, 2, 4, rng.integers(3, 150)]) for _ in range(3))
    given = Operands(graph, rng, (batch, rows, depth), (batch, depth, columns), is_extreme)
    expected = (given.first @ given.second).int().numpy()
    graph.expect(expected, "matmul", *given.factors, *given.points)


@pytest.mark.parametrize(("add", "count"), [(add_convolution, 20), (add_matmul, 12)])
@pytest.mark.parametrize(("seed", "target"), list(enumerate(TARGETS)), ids=str)
def test_random_products_are_exact(tmp_path, add, count, seed, target):
    graph, rng = Graph(tmp_path / "graph.mlir"), np.random.default_rng(seed)
    for index in range(count):
        add(graph, rng, is_extreme=index % 4 == 0)
    program = graph.check(target=target)
    assert ("arith.extui" in program.mlir("linalg")) == (target[2] == 8)


@pytest.mark.parametrize("target", TARGETS[::3], ids=str)
def test_convolutions_that_are_split_into_taps(tmp_path, target):
    graph, rng = Graph(tmp_path / "graph.mlir"), np.random.default_rng(0)
    for is_extreme in (False, False, True):
        for case in [
            ("conv2d", (9, 7, 130), (21, 3, 3), [6, 6, 8, 8], [1, 2], [6, 8]),
            ("conv3d", (5, 14, 13, 66), (67, 3, 3, 3), [1, 1, 1, 1, 2, 0], [2, 1, 1], [1, 1, 1]),
        ]:
            add_window(graph, rng, is_extreme, *case)
    lowered = graph.check(target=target).mlir("linalg")
    assert ("etymon.winograd" in lowered) == (target[2] == 16)


@pytest.mark.parametrize("bits", [8, 16])
def test_weights_that_are_repeated_for_each_matrix(tmp_path, bits):
    graph, rng = Graph(tmp_path / "graph.mlir"), np.random.default_rng(0)
    x, weight = (rng.integers(-128, 128, shape, np.int8) for shape in [(5, 3, 22), (1, 22, 37)])
    tiled = graph.expect(weight.repeat(5, 0), "tile", graph.const(weight), graph.shape([5, 1, 1]))
    points = [graph.const(point, "int8") for point in (9, 0)]
    graph.expect((x.astype(np.int32) - 9) @ weight, "matmul", graph.input(x), tiled, *points)
    graph.check(target=(0, 0, bits))


def test_a_sum_fits_although_that_of_the_unsigned_inputs_does_not(tmp_path):
    graph, depth = Graph(tmp_path / "graph.mlir"), 70_000
    x, weight = np.full((1, 3, depth), 127, np.int8), np.full((1, depth, 5), -128, np.int8)
    points = [graph.const(point, "int8") for point in (126, 0)]
    expected = np.full((1, 3, 5), -128 * depth, np.int32)
    graph.expect(expected, "matmul", graph.input(x), graph.const(weight), *points)
    graph.check(target=(0, 0, 8))
