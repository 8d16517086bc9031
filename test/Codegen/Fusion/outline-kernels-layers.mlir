// A profile gives a kernel's time to the origins on its call, so a call must not
// have those of a neighbouring layer.

// DEFINE: %{opt} = etymon-opt %s --split-input-file --mlir-print-debuginfo --mlir-print-local-scope
// RUN: %{opt} --etymon-lower-reductions=dot-bits=8 --etymon-sink-reshapes --etymon-outline-kernels \
// RUN:   | FileCheck %s
// RUN: %{opt} --etymon-lower-reductions=dot-bits=16 --etymon-sink-reshapes --etymon-outline-kernels \
// RUN:   | FileCheck %s

// The first kernel stores its result as the second reads it.
// CHECK-LABEL: func @main
// CHECK: call {{.*}} -> tensor<1x4x4xi{{8|16}}> loc(fused["first", "narrow"])
// CHECK: call {{.*}} -> tensor<1x4x4xi32> loc("second")
!m = tensor<1x4x4xi8>
!z = tensor<1xi8>
func.func @main(%x: !m) -> tensor<1x4x4xi32> {
  %w = "tosa.const"() {values = dense<7> : !m} : () -> !m
  %two = "tosa.const"() {values = dense<2> : !z} : () -> !z
  %zero = "tosa.const"() {values = dense<0> : !z} : () -> !z
  %0 = tosa.matmul %x, %w, %two, %zero : (!m, !m, !z, !z) -> tensor<1x4x4xi32> loc("first")
  %1 = tosa.cast %0 : (tensor<1x4x4xi32>) -> !m loc("narrow")
  %2 = tosa.matmul %1, %w, %two, %zero : (!m, !m, !z, !z) -> tensor<1x4x4xi32> loc("second")
  return %2 : tensor<1x4x4xi32>
}

// -----

// So it does with 16-bit floats, which are widened.
// CHECK-LABEL: func @main
// CHECK: call {{.*}} -> tensor<1x4x4xf32> loc("exp")
// CHECK: call {{.*}} -> tensor<1x4x4xf16> loc("product")
!m = tensor<1x4x4xf16>
!z = tensor<1xf16>
func.func @main(%x: !m, %w: !m) -> !m {
  %zero = "tosa.const"() {values = dense<0.0> : !z} : () -> !z
  %0 = tosa.exp %x : (!m) -> !m loc("exp")
  %1 = tosa.matmul %0, %w, %zero, %zero : (!m, !m, !z, !z) -> !m loc("product")
  return %1 : !m
}

// -----

// Where two layers meet, each finishes its own result.
// CHECK-LABEL: func @main
// CHECK: call {{.*}} loc(fused["left", "left scale"])
// CHECK: call {{.*}} loc(fused["right", "join"])
!m = tensor<1x4x4xf32>
!z = tensor<1xf32>
func.func @main(%x: !m, %y: !m) -> !m {
  %zero = "tosa.const"() {values = dense<0.0> : !z} : () -> !z
  %0 = tosa.matmul %x, %y, %zero, %zero : (!m, !m, !z, !z) -> !m loc("left")
  %1 = tosa.abs %0 : (!m) -> !m loc("left scale")
  %2 = tosa.matmul %y, %x, %zero, %zero : (!m, !m, !z, !z) -> !m loc("right")
  %3 = tosa.add %1, %2 : (!m, !m) -> !m loc("join")
  return %3 : !m
}
