"""TOSA's operators against the specification's pseudocode, written in NumPy."""

import itertools

import numpy as np
import pytest

import etymon
from tosa_graph import ELEMENTS, Graph, sizes

ERRORS = {"int8": 0, "float16": 1e-3, "float32": 1e-6}
PROFILE_DTYPES = list(ERRORS)


@pytest.fixture
def graph(tmp_path):
    return Graph(tmp_path / "graph.mlir")


@pytest.fixture
def random():
    generator = np.random.default_rng(0)

    def make(dtype, *shape):
        if np.dtype(dtype).kind == "f":
            return generator.standard_normal(shape).astype(dtype)
        limits = np.iinfo(dtype)
        array = generator.integers(limits.min, limits.max, shape, dtype, endpoint=True)
        if array.size > 2:
            array.flat[0], array.flat[-1] = limits.min, limits.max
        return array

    return make


def saturate(values, dtype):
    return np.clip(values, np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)


def apply_scale(values, multiplier, shift, double=False):
    values, shift = values.astype(np.int64), np.asarray(shift, np.int64)
    rounding = 1 << (shift - 1)
    if double:
        rounding = rounding + (shift > 31) * np.where(values >= 0, 1 << 30, -(1 << 30))
    return (values * multiplier + rounding) >> shift


def windows(image, kernel, pad, stride, dilation, fill=0):
    """Gives each place in the kernel, with the elements that the windows have there."""
    pairs = list(zip(pad[::2], pad[1::2], strict=True))
    image = np.pad(image, [(0, 0), *pairs, (0, 0)], constant_values=fill)
    for place in np.ndindex(*kernel):
        parts = zip(image.shape[1:-1], place, kernel, stride, dilation, strict=True)
        cuts = [slice(at * d, size - (k - 1 - at) * d, s) for size, at, k, s, d in parts]
        yield place, image[(slice(None), *cuts)]


class Product:
    """The operands of a convolution, and the same in float64 less their zero points."""

    def __init__(self, graph, random, dtype, image, weight, channels):
        quantized = dtype == "int8"
        self.dtype = np.dtype("int32" if quantized else dtype)
        self.accumulator = "i32" if quantized else "f32"
        points = (-128, 127) if quantized else (0, 0)
        image, weight = random(dtype, *image), random(dtype, *weight)
        self.bias = random("int16" if quantized else dtype, channels).astype(self.dtype)
        self.operands = [graph.input(image), graph.const(weight), graph.const(self.bias)]
        self.operands += [graph.const(point, dtype) for point in points]
        self.image, self.weight = image.astype(float) - points[0], weight.astype(float) - points[1]

    def finish(self, total):
        return (total + self.bias).astype(self.dtype)


@pytest.mark.parametrize("dtype", PROFILE_DTYPES)
def test_convolutions(graph, random, dtype):
    for op, image, weight, pad, stride, dilation in [
        ("conv2d", (2, 7, 9, 5), (37, 3, 2, 5), (1, 1, 0, 2), (2, 1), (1, 3)),
        ("conv2d", (1, 3, 5, 19), (3, 1, 1, 19), (0, 0, 0, 0), (1, 1), (1, 1)),
        ("conv3d", (2, 4, 5, 6, 3), (18, 2, 3, 1, 3), (0, 2, 1, 1, 1, 0), (2, 1, 3), (1, 2, 1)),
        ("depthwise_conv2d", (1, 7, 6, 21), (3, 3, 21, 1), (1, 1, 1, 1), (2, 1), (1, 1)),
        ("depthwise_conv2d", (2, 5, 4, 3), (2, 1, 3, 2), (0, 1, 2, 0), (1, 1), (2, 1)),
    ]:
        depthwise = op.startswith("depthwise")
        channels = weight[2] * weight[3] if depthwise else weight[0]
        product = Product(graph, random, dtype, image, weight, channels)
        kernel, total = weight[:2] if depthwise else weight[1:-1], 0
        for place, part in windows(product.image, kernel, pad, stride, dilation):
            if depthwise:
                total += (part[..., None] * product.weight[place]).reshape(*part.shape[:3], -1)
            else:
                total += part @ product.weight[(slice(None), *place)].T
        attributes = {"pad": sizes(pad), "stride": sizes(stride), "dilation": sizes(dilation)}
        expected = product.finish(total)
        graph.expect(expected, op, *product.operands, **attributes, acc_type=product.accumulator)
    graph.check(ERRORS[dtype])


@pytest.mark.parametrize("dtype", PROFILE_DTYPES)
def test_transposed_convolution_with_any_padding(graph, random, dtype):
    for pad, (down, across) in [
        ((0, 0, 0, 0), (1, 1)),
        ((-2, -1, 3, -1), (2, 3)),
        ((1, 4, -1, 0), (5, 1)),
    ]:
        product = Product(graph, random, dtype, (2, 4, 3, 5), (7, 3, 2, 5), 7)
        total = np.zeros((2, 3 * down + 3, 2 * across + 2, 7))
        for y, x in np.ndindex(3, 2):
            part = product.image @ product.weight[:, y, x].T
            total[:, y::down, x::across][:, :4, :3] += part
        top, bottom, left, right = (amount + 4 for amount in pad)
        total = np.pad(total, [(0, 0), (top, bottom), (left, right), (0, 0)])[:, 4:-4, 4:-4]
        graph.expect(
            product.finish(total),
            "transpose_conv2d",
            *product.operands,
            out_pad=sizes(pad),
            stride=sizes((down, across)),
            acc_type=product.accumulator,
        )
    graph.check(ERRORS[dtype])


@pytest.mark.parametrize("dtype", PROFILE_DTYPES)
def test_pools_leave_their_padding_out(graph, random, dtype):
    for shape, kernel, pad, stride in [
        ((2, 6, 7, 19), (3, 2), (2, 1, 1, 1), (2, 1)),
        ((1, 7, 7, 40), (7, 7), (0, 0, 0, 0), (1, 1)),
        ((1, 1, 2, 1), (3, 4), (2, 2, 3, 3), (1, 2)),
    ]:
        x = random(dtype, *shape)
        image = graph.input(x)
        parts = [part for _, part in windows(x.astype(float), kernel, pad, stride, (1, 1), np.nan)]
        attributes = {"kernel": sizes(kernel), "pad": sizes(pad), "stride": sizes(stride)}
        graph.expect(np.nanmax(parts, 0).astype(dtype), "max_pool2d", image, **attributes)

        points, mean = (0, 0), np.nanmean(parts, 0).astype(dtype)
        if dtype == "int8":
            points, count = (-7, 100), (~np.isnan(parts)).sum(0)
            bits = np.ceil(np.log2(count)).astype(np.int64)
            total = np.nansum(parts, 0) - count * points[0]
            mean = apply_scale(total, (((1 << 30) + 1) << bits) // count, 30 + bits)
            mean = saturate(mean + points[1], dtype)
        operands = [image, *(graph.const(point, dtype) for point in points)]
        accumulator = "i32" if dtype == "int8" else ELEMENTS[dtype]
        graph.expect(mean, "avg_pool2d", *operands, **attributes, acc_type=accumulator)
    graph.check(ERRORS[dtype])


@pytest.mark.parametrize(
    ("source", "target"),
    [
        *itertools.product(["int8", "int16", "int32"], repeat=2),
        *[("uint8", "int8"), ("int8", "uint8"), ("uint16", "int16"), ("int16", "uint16")],
    ],
)
def test_rescale(graph, random, source, target):
    points = {"int8": -5, "uint8": 200, "uint16": 32768}
    input_zp, output_zp = points.get(source, 0), points.get(target, 0)

    def signless(values, dtype):
        return np.atleast_1d(np.asarray(values, dtype)).view(dtype.removeprefix("u"))

    x = random(source, 3, 21)
    value = graph.input(signless(x, source))
    for (scale, mode), count in itertools.product(
        [("int32", "SINGLE_ROUND"), ("int32", "DOUBLE_ROUND"), ("int16", "SINGLE_ROUND")], [1, 21]
    ):
        multiplier = random(scale, count) & np.iinfo(scale).max
        lost = max(8 * (x.itemsize - np.dtype(target).itemsize) - 2, 0)
        shift = np.iinfo(scale).bits + lost + (random("int8", count) & 3)
        centered = x.astype(np.int64) - input_zp
        scaled = apply_scale(centered, multiplier, shift, mode == "DOUBLE_ROUND")
        graph.expect(
            signless(saturate(scaled + output_zp, target), target),
            "rescale",
            value,
            graph.const(multiplier),
            graph.const(shift),
            graph.const(signless(input_zp, source)),
            graph.const(signless(output_zp, target)),
            scale32=scale == "int32",
            rounding_mode=mode,
            per_channel=count > 1,
            input_unsigned=source.startswith("u"),
            output_unsigned=target.startswith("u"),
        )
    graph.check()


@pytest.mark.parametrize("dtype", PROFILE_DTYPES)
def test_resize(graph, random, dtype):
    for shape, scale, offset, border in [
        ((2, 3, 4, 5), (4, 2, 6, 2), (-1, -2), (1, 2)),
        ((1, 7, 5, 2), (2, 3, 3, 4), (1, 0), (-2, 0)),
        ((1, 1, 1, 3), (3, 1, 2, 1), (-3, 0), (2, 1)),
    ]:
        x = random(dtype, *shape)
        nearest, bilinear = x, x.astype(float)
        for dim in (0, 1):
            unit, step, last = scale[2 * dim], scale[2 * dim + 1], shape[dim + 1] - 1
            count = (last * unit - offset[dim] + border[dim]) // step + 1
            whole, part = np.divmod(np.arange(count) * step + offset[dim], unit)
            nearest = nearest.take(whole + (2 * part >= unit), dim + 1, mode="clip")
            low, high = (bilinear.take(whole + up, dim + 1, mode="clip") for up in (0, 1))
            part = part.reshape(-1, *[1] * (2 - dim))
            bilinear = (low * (unit - part) + high * part) / (1 if dtype == "int8" else unit)
        operands = [graph.input(x), *map(graph.shape, (scale, offset, border))]
        graph.expect(nearest, "resize", *operands, mode="NEAREST_NEIGHBOR")
        bilinear = bilinear.astype("int32" if dtype == "int8" else dtype)
        graph.expect(bilinear, "resize", *operands, mode="BILINEAR")
    graph.check(ERRORS[dtype])


@pytest.mark.parametrize("dtype", ["int8", "int16", "int32"])
def test_integer_arithmetic(graph, random, dtype):
    a, b, bits = random(dtype, 4, 19), random(dtype, 1, 19), np.iinfo(dtype).bits
    x, y, wide = graph.input(a), graph.input(b), a.astype(np.int64)
    shift = 32 if dtype == "int32" else 0
    product = (wide * b + ((1 << shift) >> 1)) >> shift
    graph.expect(product.astype(np.int32), "mul", x, y, graph.const(shift, "int8"))

    for places in (np.arange(76).reshape(4, 19) % bits, np.zeros((1, 1), int)):
        amount = graph.const(places, dtype)
        rounded = ((wide + ((1 << places) >> 1)) >> places).astype(dtype)
        graph.expect(rounded, "arithmetic_right_shift", x, amount, round=True)
        unsigned = ((wide % (1 << bits)) >> places).astype(dtype)
        graph.expect(unsigned, "logical_right_shift", x, amount)

    points = [graph.const(point, dtype) for point in ((9, -4) if bits == 8 else (0, 0))]
    graph.expect(saturate((5 if bits == 8 else 0) - wide, dtype), "negate", x, *points)
    zero = graph.const(0, dtype)
    once = graph.expect(saturate(-wide, dtype), "negate", x, zero, zero)
    graph.expect(-saturate(-wide, dtype), "negate", once, zero, zero)
    graph.check()


def test_products_of_constants_are_as_wide_as_their_result(graph):
    factor = graph.const(-100, "int8")
    graph.expect(np.array([10000], np.int32), "mul", factor, factor, graph.const(0, "int8"))
    graph.check()


def test_tables(graph, random):
    x, table = random("int8", 300), random("int8", 256)
    graph.expect(table[x.astype(int) + 128], "table", graph.input(x), graph.const(table))
    x, table = random("int16", 300), random("int16", 513) // 2
    index, fraction = np.divmod(x.astype(int) + 32768, 128)
    low, high = table[index].astype(int), table[index + 1]
    expected = (128 * low + (high - low) * fraction).astype(np.int32)
    graph.expect(expected, "table", graph.input(x), graph.const(table))
    graph.check()


def test_casts_of_floats_round_to_even_and_saturate(graph):
    values = [0.5, 1.5, -2.5, 127.5, -128.5, 32768, -40000, 65504, np.inf, -np.inf]
    for source, target in itertools.product(["float16", "float32"], ["int8", "int16", "int32"]):
        x = np.array(values, source)
        expected = saturate(np.rint(x.astype(float)), target)
        graph.expect(expected, "cast", graph.input(x))
    graph.check()


def add_scatter(graph, values, indices, updates):
    expected = values.copy()
    expected[np.arange(2)[:, None], indices % 5] = updates
    return graph.expect(expected, "scatter", *map(graph.input, (values, indices, updates)))


@pytest.mark.parametrize("dtype", PROFILE_DTYPES)
def test_gather_finds_what_scatter_wrote(graph, random, dtype):
    indices, updates = np.array([[4, 0], [1, 3]], np.int32), random(dtype, 2, 2, 3)
    scattered = add_scatter(graph, random(dtype, 2, 5, 3), indices, updates)
    graph.expect(updates, "gather", scattered, graph.const(indices))
    graph.check()


@pytest.mark.parametrize("index", [-1, 5])
def test_scatter_checks_its_indices(graph, random, index):
    indices = np.array([[4, 0], [1, index]], np.int32)
    add_scatter(graph, random("int8", 2, 5, 3), indices, random("int8", 2, 2, 3))
    with pytest.raises(etymon.EtymonError, match=r"graph\.mlir:2: an index is out of range"):
        graph.check()
