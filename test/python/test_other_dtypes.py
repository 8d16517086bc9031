"""Dtypes that TOSA lacks or that the processor does: complex, float64 scalars, bits and float8."""

import math

import numpy as np
import pytest
import torch
from torch import nn

import etymon
from against_eager import Wrapper, check, check_each, from_source


class Rotary(nn.Module):
    def __init__(self):
        super().__init__()
        angles = torch.outer(torch.arange(12.0), torch.tensor([1, 0.1, 0.01]))
        self.register_buffer("w", torch.polar(torch.ones_like(angles), angles))

    def forward(self, x, positions):
        pairs = torch.view_as_complex(x.reshape(*x.shape[:-1], -1, 2))
        return torch.view_as_real(pairs * self.w[positions].view(1, -1, 1, 3)).flatten(3)


def test_a_rotary_embedding_with_a_complex_buffer(place, tmp_path):
    model, inputs = Rotary(), (torch.randn(2, 4, 5, 6), torch.tensor([3, 4, 5, 11]))
    etymon.capture(model, inputs).save(tmp_path / "model.mlirbc")
    program = etymon.load(tmp_path / "model.mlirbc")
    torch.testing.assert_close(program(*inputs), model(*inputs))
    assert "tosa.mul" in [op.name for op in program.find(line=place(Rotary, "pairs * self.w"))]
    assert etymon.diverge(model, inputs, program=program).ok


def test_complex_arithmetic():
    real = "torch.view_as_real({})".format
    expressions = [
        *map(real, ["z * w", "z / w", "z + w[0]", "z - 2j", "-z * 1.5", "z * x", "z.conj() * w"]),
        *map(real, ["torch.exp(1j * x)", "torch.polar(x.abs(), x)", "torch.complex(x, -x)"]),
        *map(real, ["torch.cat([z, w]).t()[1:]", "z.sum(0)", "torch.where(x > 0, z, w)"]),
        *["z.abs()", "z.angle()", "z.real + w.imag"],
    ]
    torch.manual_seed(0)
    z, w = torch.randn(2, 3, 4, dtype=torch.complex64)
    check_each(from_source(expressions, "z, w, x"), z.clone(), w.clone(), torch.randn(3, 4))


def test_a_complex_result_is_refused():
    with pytest.raises(etymon.UnsupportedOpError, match="TOSA has no complex64"):
        etymon.capture(Wrapper(torch.view_as_complex), (torch.ones(3, 2),))


def test_a_masked_update():
    def clear(x):
        y = x.clone()
        y[y > 1] = 0
        return y

    assert check(clear, torch.tensor([1.0, 2.0]))(torch.tensor([1.0, 2.0])).tolist() == [1, 0]


def test_a_scalar_of_float64():
    x, scalar = torch.randn(5), torch.tensor(0.1, dtype=torch.float64)
    expressions = ["x * s", "s - x", "x.half() / s", "x > s", "x + s.float()"]
    check_each(from_source(expressions, "x, s"), x, scalar)
    check(lambda x: x * scalar + x / torch.tensor(3.0, dtype=torch.float64).sqrt(), x)
    assert etymon.diverge(Wrapper(torch.mul), (x, scalar)).ok


@pytest.mark.parametrize("text", ["x.sum() * s", "x.int() > s", "x * s.exp()"])
def test_what_is_computed_in_float64_is_refused(text):
    function = from_source([text], "x, s")[text]
    with pytest.raises(etymon.UnsupportedOpError, match="TOSA has no float64"):
        etymon.capture(Wrapper(function), (torch.ones(2), torch.tensor(1.0, dtype=torch.float64)))


def test_a_float_as_an_integer():
    program = check(lambda x: x.view(torch.int32), torch.ones(1))
    assert program(torch.ones(1)).tolist() == [1065353216]


FLOATS = [torch.float32, torch.float16, torch.bfloat16]
INTEGERS = [torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64]


@pytest.mark.parametrize("source", FLOATS + INTEGERS)
def test_any_bits_as_any_dtype(source):
    torch.manual_seed(0)
    x = torch.randint(0, 256, (64, 512), dtype=torch.uint8).view(source)
    if source in FLOATS:
        info = torch.finfo(source)
        edges = [0, info.tiny, info.tiny * info.eps, info.tiny * (1 - info.eps), info.max, math.inf]
        x = x.nan_to_num(1, math.inf, -math.inf)
        x[0, :12] = torch.tensor([*edges, *(-float(each) for each in edges)]).to(source)
    targets = FLOATS + INTEGERS
    results = etymon.capture(Wrapper(lambda x: [x.view(each) for each in targets]), (x,))(x)
    for actual, expected in zip(results, map(x.view, targets), strict=True):
        torch.testing.assert_close(actual, expected, rtol=0, atol=0, equal_nan=True)
        assert (actual.signbit() == expected.signbit())[~expected.isnan()].all()


FORMATS = {"f8E4M3FN": torch.float8_e4m3fn, "f8E5M2": torch.float8_e5m2}


def load_text(tmp_path, text):
    (tmp_path / "foreign.mlir").write_text(text)
    return etymon.load(tmp_path / "foreign.mlir")


@pytest.mark.parametrize(("name", "dtype"), FORMATS.items())
def test_casts_of_float8(name, dtype, tmp_path):
    narrow, wide = f"tensor<?x{name}>", "tensor<?xf32>"
    program = load_text(
        tmp_path,
        f"""func.func @main(%x: {narrow}, %y: {wide}) -> ({wide}, {narrow}) {{
          %0 = tosa.cast %x : ({narrow}) -> {wide}
          %1 = tosa.cast %y : ({wide}) -> {narrow}
          return %0, %1 : {wide}, {narrow}
        }}""",
    )
    every = torch.arange(256, dtype=torch.uint8).view(dtype)
    values = every.float()[every.float().isfinite()].unique()
    ties = (values[1:] + values[:-1]) / 2
    y = torch.cat([values, ties, ties.nextafter(values[1:]), ties.nextafter(values[:-1])])
    decoded, encoded = program(every, y)
    torch.testing.assert_close(decoded, every.float(), rtol=0, atol=0, equal_nan=True)
    assert torch.equal(encoded.view(torch.uint8), y.to(dtype).view(torch.uint8))
    beyond = np.array([1e9, -np.inf, np.nan], np.float32)
    bits = torch.from_numpy(program(np.zeros(1, np.uint8), beyond)[1])
    expected = [math.inf, -math.inf, math.nan] if name == "f8E5M2" else [math.nan] * 3
    torch.testing.assert_close(bits.view(dtype).float(), torch.tensor(expected), equal_nan=True)


@pytest.mark.parametrize(("name", "dtype"), FORMATS.items())
def test_ops_on_float8(name, dtype, tmp_path):
    text = """
        !x = tensor<1x4x4x2xF8>
        !z = tensor<1xF8>
        !p = tensor<1x2x2x2xF8>
        func.func @main(%x: !x) -> (tensor<1x4x4x3xf16>, !p, !p, tensor<1x4x4xi32>) {
          %z = "tosa.const"() <{values = dense<0.0> : !z}> : () -> !z
          %w = "tosa.const"() <{values = dense<[[[[1.0, 2.0]]], [[[-0.5, 3.0]]], [[[0.0, 1.0]]]]>
              : tensor<3x1x1x2xF8>}> : () -> tensor<3x1x1x2xF8>
          %b = "tosa.const"() <{values = dense<1.0> : tensor<3xf16>}> : () -> tensor<3xf16>
          %r = tosa.reverse %x {axis = 1 : i32} : (!x) -> !x
          %0 = tosa.conv2d %r, %w, %b, %z, %z {acc_type = f16, dilation = array<i64: 1, 1>,
              pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
              : (!x, tensor<3x1x1x2xF8>, tensor<3xf16>, !z, !z) -> tensor<1x4x4x3xf16>
          %1 = tosa.max_pool2d %x {WINDOW} : (!x) -> !p
          %2 = tosa.avg_pool2d %x, %z, %z {acc_type = f16, WINDOW} : (!x, !z, !z) -> !p
          %3 = tosa.argmax %x {axis = 3 : i32} : (!x) -> tensor<1x4x4xi32>
          return %0, %1, %2, %3 : tensor<1x4x4x3xf16>, !p, !p, tensor<1x4x4xi32>
        }"""
    window = "kernel = array<i64: 2, 2>, stride = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>"
    load_text(tmp_path, text.replace("F8", name).replace("WINDOW", window)).save(
        tmp_path / "m.tosa"
    )
    torch.manual_seed(0)
    x = torch.randn(1, 4, 4, 2).to(dtype)
    wide, weights = x.float(), torch.tensor([[1, 2], [-0.5, 3], [0, 1]])
    windows = wide.view(1, 2, 2, 2, 2, 2)
    expected = [
        (wide.flip(1) @ weights.T + 1).half(),
        windows.amax((2, 4)).to(dtype),
        windows.mean((2, 4)).to(dtype),
        wide.argmax(3).int(),
    ]
    for actual, right in zip(etymon.load(tmp_path / "m.tosa")(x), expected, strict=True):
        assert actual.dtype == right.dtype and torch.equal(actual.float(), right.float())
