"""TOSA that capture never writes, against NumPy."""

import numpy as np
import pytest

import etymon


@pytest.fixture
def load(tmp_path):
    def from_text(text):
        (tmp_path / "model.mlir").write_text(text)
        return etymon.load(tmp_path / "model.mlir")

    return from_text


def test_maxima_that_ignore_nan(load):
    program = load("""
    !x = tensor<1x3x20x1xf32>
    !y = tensor<1x3x1x1xf32>
    func.func @main(%x: !x) -> (!y, !y, !y, tensor<1x3x1xi32>) {
      %0 = tosa.reduce_max %x {axis = 2 : i32, nan_mode = IGNORE} : (!x) -> !y
      %1 = tosa.reduce_min %x {axis = 2 : i32, nan_mode = IGNORE} : (!x) -> !y
      %2 = tosa.max_pool2d %x {kernel = array<i64: 1, 21>, stride = array<i64: 1, 1>,
          pad = array<i64: 0, 0, 1, 0>, nan_mode = IGNORE} : (!x) -> !y
      %3 = tosa.argmax %x {axis = 2 : i32, nan_mode = IGNORE} : (!x) -> tensor<1x3x1xi32>
      return %0, %1, %2, %3 : !y, !y, !y, tensor<1x3x1xi32>
    }""")
    x = np.full((1, 3, 20, 1), np.nan, np.float32)
    x[0, 0, 5], x[0, 1, 3], x[0, 1, 18] = -np.inf, 1, 2
    largest, smallest, pooled, index = program(x)
    np.testing.assert_array_equal(largest, np.fmax.reduce(x, 2, keepdims=True))
    np.testing.assert_array_equal(smallest, np.fmin.reduce(x, 2, keepdims=True))
    np.testing.assert_array_equal(pooled, largest)
    assert index.flatten().tolist() == [5, 18, 0]


MATMUL = """
func.func @main(%a: tensor<1x3x4xi8>, %b: tensor<1x4x5xi8>) -> tensor<1x3xWIDTHxi32> {
  %zp = "tosa.const"() <{values = dense_resource<zp> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.matmul %a, %b, %zp, %zp : (tensor<1x3x4xi8>, tensor<1x4x5xi8>, tensor<1xi8>,
      tensor<1xi8>) -> tensor<1x3xWIDTHxi32> loc("net.py":7:0)
  return %0 : tensor<1x3xWIDTHxi32>
}
{-# dialect_resources: {builtin: {zp: "0x0100000003"}} #-}
"""
A = np.arange(12, dtype=np.int8).reshape(1, 3, 4)
B = np.arange(-10, 10, dtype=np.int8).reshape(1, 4, 5)


def test_zero_points_may_be_resources(load):
    actual = load(MATMUL.replace("WIDTH", "5"))(A, B)
    np.testing.assert_array_equal(actual, (A.astype(np.int32) - 3) @ (B.astype(np.int32) - 3))


def test_a_result_that_does_not_follow_from_the_operands_is_refused(load):
    with pytest.raises(etymon.EtymonError, match=r"net\.py:7: .*operands give .*1x3x5xi32"):
        load(MATMUL.replace("WIDTH", "4"))(A, B)


def test_the_int4_and_int16_extensions_use_wider_integers(load):
    program = load("""
    !x = tensor<1x1x1x2xi8>
    !y = tensor<1x1x2xi16>
    func.func @main(%x: !x, %y: !y, %z: tensor<1x2x1xi16>)
        -> (tensor<1x1x1x1xi32>, tensor<1x1x1xi48>) {
      %w = "tosa.const"() <{values = dense<[[[[-8, 7]]]]> : tensor<1x1x1x2xi4>}>
          : () -> tensor<1x1x1x2xi4>
      %zp4 = "tosa.const"() <{values = dense<0> : tensor<1xi4>}> : () -> tensor<1xi4>
      %zp8 = "tosa.const"() <{values = dense<1> : tensor<1xi8>}> : () -> tensor<1xi8>
      %zp16 = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
      %bias = "tosa.const"() <{values = dense<5> : tensor<1xi32>}> : () -> tensor<1xi32>
      %0 = tosa.conv2d %x, %w, %bias, %zp8, %zp4 {acc_type = i32, dilation = array<i64: 1, 1>,
          pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
          : (!x, tensor<1x1x1x2xi4>, tensor<1xi32>, tensor<1xi8>, tensor<1xi4>)
          -> tensor<1x1x1x1xi32>
      %1 = tosa.matmul %y, %z, %zp16, %zp16
          : (!y, tensor<1x2x1xi16>, tensor<1xi16>, tensor<1xi16>) -> tensor<1x1x1xi48>
      return %0, %1 : tensor<1x1x1x1xi32>, tensor<1x1x1xi48>
    }""")
    y = np.full((1, 1, 2), -32768, np.int16)
    small, large = program(np.array([[[[101, 11]]]], np.int8), y, y.reshape(1, 2, 1))
    assert small.item() == -800 + 70 + 5
    assert (large.dtype, large.item()) == (np.int64, 2**31)


def test_unsigned_and_quantized_types_are_their_integers(load):
    program = load("""
    !q = tensor<3x!quant.uniform<i8:f32, 0.5:-128>>
    func.func @main(%x: tensor<3xui8>) -> !q {
      %one = "tosa.const"() <{values = dense<16384> : tensor<1xi16>}> : () -> tensor<1xi16>
      %shift = "tosa.const"() <{values = dense<14> : tensor<1xi8>}> : () -> tensor<1xi8>
      %from = "tosa.const"() <{values = dense<0> : tensor<1xui8>}> : () -> tensor<1xui8>
      %to = "tosa.const"() <{values = dense<-128> : tensor<1xi8>}> : () -> tensor<1xi8>
      %0 = tosa.rescale %x, %one, %shift, %from, %to {input_unsigned = true,
          output_unsigned = false, per_channel = false, rounding_mode = INEXACT_ROUND,
          scale32 = false}
          : (tensor<3xui8>, tensor<1xi16>, tensor<1xi8>, tensor<1xui8>, tensor<1xi8>) -> !q
      %1 = tosa.clamp %0 {min_val = -100 : i8, max_val = 127 : i8} : (!q) -> !q
      return %1 : !q
    }""")
    assert program(np.array([0, 130, 255], np.uint8)).tolist() == [-100, 2, 127]


def test_fourier_transforms(load):
    program = load("""
    !x = tensor<2x4x8xf32>
    !y = tensor<2x4x5xf32>
    func.func @main(%a: !x, %b: !x) -> (!x, !x, !x, !x, !y, !y) {
      %0:2 = tosa.fft2d %a, %b {inverse = false} : (!x, !x) -> (!x, !x)
      %1:2 = tosa.fft2d %a, %b {inverse = true} : (!x, !x) -> (!x, !x)
      %2:2 = tosa.rfft2d %a : (!x) -> (!y, !y)
      return %0#0, %0#1, %1#0, %1#1, %2#0, %2#1 : !x, !x, !x, !x, !y, !y
    }""")
    a, b = np.random.default_rng(0).standard_normal((2, 2, 4, 8), np.float32)
    results = program(a, b)
    expected = [np.fft.fft2(a + 1j * b), np.fft.ifft2(a + 1j * b) * 32, np.fft.rfft2(a)]
    for real, imaginary, spectrum in zip(results[::2], results[1::2], expected, strict=True):
        np.testing.assert_allclose(real + 1j * imaginary, spectrum, rtol=0, atol=1e-5)


def test_nine_bfloat16_in_a_row(load):
    """LLVM aborts on such a vector, if the CPU has bf16 instructions."""
    program = load("""
    !x = tensor<9xbf16>
    func.func @main(%x: tensor<9xf32>) -> (tensor<18xf32>, tensor<1xf32>) {
      %0 = tosa.cast %x : (tensor<9xf32>) -> !x
      %1 = tosa.concat %0, %0 {axis = 0 : i32} : (!x, !x) -> tensor<18xbf16>
      %2 = tosa.cast %1 : (tensor<18xbf16>) -> tensor<18xf32>
      %3 = tosa.concat %0, %0, %0, %0, %0, %0, %0, %0, %0 {axis = 0 : i32}
          : (!x, !x, !x, !x, !x, !x, !x, !x, !x) -> tensor<81xbf16>
      %4 = tosa.reduce_max %3 {axis = 0 : i32} : (tensor<81xbf16>) -> tensor<1xbf16>
      %5 = tosa.cast %4 : (tensor<1xbf16>) -> tensor<1xf32>
      return %2, %5 : tensor<18xf32>, tensor<1xf32>
    }""")
    twice, largest = program(np.arange(9, dtype=np.float32))
    assert (twice.tolist(), largest.item()) == ([*range(9)] * 2, 8)


def test_constants_and_views_of_other_dialects_run_and_export(load, tmp_path):
    program = load("""
    !x = tensor<4x6xf32>
    func.func @main(%x: !x) -> (tensor<3xf32>, !x, tensor<3x2x4xf32>, tensor<9x6xf32>) {
      %w = arith.constant dense<[[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]]> : tensor<1x6xf32>
      %half = arith.constant 0.5 : f32
      %sum = tosa.add %x, %w : (!x, tensor<1x6xf32>) -> !x
      %row = tensor.extract_slice %sum[2, 1] [1, 3] [1, 2] : !x to tensor<3xf32>
      %put = tensor.insert_slice %row into %x[1, 0] [1, 3] [1, 2] : tensor<3xf32> into !x
      %split = tensor.expand_shape %sum [[0], [1, 2]] output_shape [4, 2, 3]
          : !x into tensor<4x2x3xf32>
      %empty = tensor.empty() : tensor<3x2x4xf32>
      %turned = linalg.transpose ins(%split : tensor<4x2x3xf32>) outs(%empty : tensor<3x2x4xf32>)
          permutation = [2, 1, 0]
      %padded = tensor.pad %x low[1, 0] high[0, 0] {
      ^bb0(%i: index, %j: index):
        tensor.yield %half : f32
      } : !x to tensor<5x6xf32>
      %both = tensor.concat dim(0) %padded, %sum : (tensor<5x6xf32>, !x) -> tensor<9x6xf32>
      return %row, %put, %turned, %both : tensor<3xf32>, !x, tensor<3x2x4xf32>, tensor<9x6xf32>
    }""")
    x = np.arange(24, dtype=np.float32).reshape(4, 6)
    total, put = x + np.arange(1, 7, dtype=np.float32), x.copy()
    put[1, ::2] = total[2, 1::2]
    both = np.concatenate([np.full((1, 6), 0.5), x, total])
    program.save(tmp_path / "model.tosa")
    for each in (program, etymon.load(tmp_path / "model.tosa")):
        np.testing.assert_equal(each(x), (total[2, 1::2], put, total.reshape(4, 2, 3).T, both))


@pytest.mark.parametrize("type", ["tensor<?x2xf32>", "tensor<*xf32>"])
def test_an_unused_input_may_have_a_dynamic_shape(load, type):
    program = load(f"""func.func @main(%x: {type}) -> tensor<f32> {{
      %0 = "tosa.const"() <{{values = dense<1.0> : tensor<f32>}}> : () -> tensor<f32>
      return %0 : tensor<f32>
    }}""")
    assert program(np.ones((3, 2), np.float32)) == 1


def test_an_input_beyond_int4_is_refused(load):
    program = load("func.func @main(%x: tensor<2xi4>) -> tensor<2xi4> { return %x : tensor<2xi4> }")
    assert program(np.int8([-8, 7])).tolist() == [-8, 7]
    with pytest.raises(etymon.EtymonError, match="input '0' is of i4, but holds 8"):
        program(np.int8([0, 8]))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_text_as_windows_saves_it(inputs, run_tool, tmp_path, encoding):
    path = tmp_path / "saved.mlir"
    path.write_text((inputs / "net.v1.mlir").read_text(), encoding, newline="\r\n")
    assert etymon.load(path).ops == etymon.load(inputs / "net.v1.mlir").ops
    assert run_tool("etymon-opt", path) == run_tool("etymon-opt", inputs / "net.v1.mlir")


def test_enums_as_llvm_21_writes_them(load):
    program = load("""
    !x = tensor<2xf32>
    func.func @main(%x: !x, %y: !x) -> (!x, !x) {
      %0 = tosa.maximum %x, %y {nan_mode = "IGNORE"} : (!x, !x) -> !x
      %1 = "tosa.minimum"(%x, %y) <{nan_mode = "IGNORE"}> : (!x, !x) -> !x
      return %0, %1 : !x, !x
    }""")
    x, y = np.float32([np.nan, 1]), np.float32([2, 3])
    np.testing.assert_equal(program(x, y), (np.fmax(x, y), np.fmin(x, y)))
