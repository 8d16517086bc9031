// DEFINE: %{opt} = etymon-opt %s --mlir-print-debuginfo --mlir-print-local-scope
// RUN: %{opt} --etymon-lower-reductions='vector-bits=128 vector-registers=16 dot-bits=8' | FileCheck %s
// RUN: %{opt} --etymon-lower-reductions='vector-bits=128 vector-registers=16 dot-bits=16' | FileCheck %s --check-prefix=PAIRS
// RUN: not %{opt} --etymon-lower-reductions=dot-bits=4 2>&1 | FileCheck %s --check-prefix=BAD

// BAD: error: dot-bits must be 8 or 16, not 4

// The input becomes unsigned, so its zero point of 2 is 130, which also pads it.
// The nine bytes of a window's line are three dot products, and one more column
// keeps the last inside the image.
// CHECK-LABEL: func @first_layer
// CHECK: tosa.bitwise_xor %arg0, {{.*}} loc("conv")
// CHECK: dense<130> : tensor<1x1xi32>
// CHECK: tosa.sub {{.*}} -> tensor<4xi32> loc("conv")
// CHECK: dense<-126> : tensor<1xi8>
// CHECK: tosa.pad {{.*}} -> tensor<1x7x8x3xi8>
// CHECK: linalg.generic {{.*}} : tensor<1x7x24xi8>, tensor<1x3x1x3x4x4xi8>)
// CHECK: arith.extui
// CHECK-NEXT: arith.extsi
// PAIRS-LABEL: func @first_layer
// PAIRS: linalg.generic {{.*}} : tensor<1x7x24xi16>, tensor<1x3x1x5x4x2xi16>)
func.func @first_layer(%x: tensor<1x5x5x3xi8>) -> tensor<1x5x5x4xi32> {
  %w = "tosa.const"() {values = dense<7> : tensor<4x3x3x3xi8>} : () -> tensor<4x3x3x3xi8>
  %bias = "tosa.const"() {values = dense<[1, 2, 3, 4]> : tensor<4xi32>} : () -> tensor<4xi32>
  %two = "tosa.const"() {values = dense<2> : tensor<1xi8>} : () -> tensor<1xi8>
  %zero = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %0 = tosa.conv2d %x, %w, %bias, %two, %zero
      {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}
      : (tensor<1x5x5x3xi8>, tensor<4x3x3x3xi8>, tensor<4xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x5x5x4xi32> loc("conv")
  return %0 : tensor<1x5x5x4xi32>
}

// Weights that have a zero point, or that vary, go in pairs.
// CHECK-LABEL: func @pairs
// CHECK-COUNT-2: linalg.generic {{.*}}x2xi16>) outs
// CHECK-NOT: linalg.generic
!m = tensor<1x4x4xi8>
!z = tensor<1xi8>
func.func @pairs(%x: !m) -> (tensor<1x4x4xi32>, tensor<1x4x4xi32>) {
  %w = "tosa.const"() {values = dense<7> : !m} : () -> !m
  %two = "tosa.const"() {values = dense<2> : !z} : () -> !z
  %zero = "tosa.const"() {values = dense<0> : !z} : () -> !z
  %0 = tosa.matmul %x, %w, %zero, %two : (!m, !m, !z, !z) -> tensor<1x4x4xi32>
  %1 = tosa.matmul %x, %x, %zero, %zero : (!m, !m, !z, !z) -> tensor<1x4x4xi32>
  return %0, %1 : tensor<1x4x4xi32>, tensor<1x4x4xi32>
}
