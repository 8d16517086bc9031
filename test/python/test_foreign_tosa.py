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
