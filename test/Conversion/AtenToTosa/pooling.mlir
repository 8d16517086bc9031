// RUN: etymon-opt %s --etymon-attach-provenance --etymon-convert-aten-to-tosa --etymon-verify-provenance \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | sed -Ef %S/../../Inputs/short-origins.sed | FileCheck %s --implicit-check-not=aten.
// RUN: etymon-opt %s --etymon-capture-pipeline | mlir-opt --tosa-validate=strict-op-spec-alignment -o /dev/null

// Indices that nothing uses are no obstacle. An empty stride is the kernel.
// CHECK-LABEL: func @max(
// CHECK: tosa.max_pool2d {{.*}} stride = array<i64: 2, 2>
// CHECK-SAME: value<n>{permutation = [0, 3, 1, 2], shape = [1, 3, 4, 4]}
// CHECK-SAME: value<pick>{permutation = [0, 3, 1, 2], shape = [1, 3, 4, 4]}
// CHECK-NEXT: tosa.transpose {{.*}} loc(<n>)
func.func @max(%x: tensor<1x3x8x8xf32>) -> tensor<1x3x4x4xf32> {
  %0:2 = aten.op "aten.max_pool2d_with_indices.default"(%x)
      {self = #aten.operand<0>, kernel_size = [2, 2], stride = [], padding = [0, 0], dilation = [1, 1]}
      : (tensor<1x3x8x8xf32>) -> (tensor<1x3x4x4xf32>, tensor<1x3x4x4xi64>) loc("n")
  %1 = aten.op "operator.getitem"(%0#0) {self = #aten.operand<0>} : (tensor<1x3x4x4xf32>) -> tensor<1x3x4x4xf32> loc("pick")
  return %1 : tensor<1x3x4x4xf32>
}

// The last window hangs over the end.
// CHECK-LABEL: func @ceil_mode(
// CHECK: tosa.max_pool2d {{.*}} pad = array<i64: 0, 1, 0, 1>
func.func @ceil_mode(%x: tensor<1x3x5x5xf32>) -> tensor<1x3x3x3xf32> {
  %0 = aten.op "aten.max_pool2d_with_indices.default"(%x) {self = #aten.operand<0>, kernel_size = [2], stride = [2], padding = [0], dilation = [1], ceil_mode = true}
      : (tensor<1x3x5x5xf32>) -> tensor<1x3x3x3xf32> loc("n")
  return %0 : tensor<1x3x3x3xf32>
}

// TOSA never counts its own padding.
// CHECK-LABEL: func @padding_counts(
// CHECK: %[[PADDED:.*]] = tosa.pad {{.*}} -> tensor<1x6x6x3xf32>
// CHECK: tosa.avg_pool2d %[[PADDED]], {{.*}} pad = array<i64: 0, 0, 0, 0>
func.func @padding_counts(%x: tensor<1x3x4x4xf32>) -> tensor<1x3x4x4xf32> {
  %0 = aten.op "aten.avg_pool2d.default"(%x) {self = #aten.operand<0>, kernel_size = [3], stride = [1], padding = [1], count_include_pad = true}
      : (tensor<1x3x4x4xf32>) -> tensor<1x3x4x4xf32> loc("n")
  return %0 : tensor<1x3x4x4xf32>
}

// Here with no batch dimension.
// CHECK-LABEL: func @padding_does_not_count(
// CHECK-NOT: tosa.pad
// CHECK: tosa.avg_pool2d {{.*}} pad = array<i64: 1, 1, 1, 1>
// CHECK: value<n>{permutation = [2, 0, 1], shape = [3, 4, 4]}
func.func @padding_does_not_count(%x: tensor<3x4x4xf32>) -> tensor<3x4x4xf32> {
  %0 = aten.op "aten.avg_pool2d.default"(%x) {self = #aten.operand<0>, kernel_size = [3], stride = [1], padding = [1], count_include_pad = false}
      : (tensor<3x4x4xf32>) -> tensor<3x4x4xf32> loc("n")
  return %0 : tensor<3x4x4xf32>
}

// The division by the four elements of each window is undone first.
// CHECK-LABEL: func @divisor(
// CHECK: tosa.avg_pool2d
// CHECK: dense<4.000000e+00>
// CHECK: dense<1.250000e-01>
func.func @divisor(%x: tensor<1x3x2x2xf32>) -> tensor<1x3x2x2xf32> {
  %0 = aten.op "aten.avg_pool2d.default"(%x) {self = #aten.operand<0>, kernel_size = [3], stride = [1], padding = [1], count_include_pad = false, divisor_override = 8}
      : (tensor<1x3x2x2xf32>) -> tensor<1x3x2x2xf32> loc("n")
  return %0 : tensor<1x3x2x2xf32>
}

// CHECK-LABEL: func @adaptive(
// CHECK: tosa.avg_pool2d {{.*}} kernel = array<i64: 4, 2>, {{.*}} stride = array<i64: 4, 2>
func.func @adaptive(%x: tensor<1x3x8x8xf32>) -> tensor<1x3x2x4xf32> {
  %0 = aten.op "aten._adaptive_avg_pool2d.default"(%x) {self = #aten.operand<0>}
      : (tensor<1x3x8x8xf32>) -> tensor<1x3x2x4xf32> loc("n")
  return %0 : tensor<1x3x2x4xf32>
}

// Five to three takes windows of two, three and two.
// CHECK-LABEL: func @adaptive_uneven(
// CHECK: dense<{{\[\[}}0, 1, 5, 1, 2, 3, 3, 4, 5]]>
// CHECK: tosa.gather
// CHECK: tosa.reduce_sum {{.*}} : (tensor<1x1x3x3x1xf32>)
func.func @adaptive_uneven(%x: tensor<1x1x1x5xf32>) -> tensor<1x1x1x3xf32> {
  %0 = aten.op "aten._adaptive_avg_pool2d.default"(%x) {self = #aten.operand<0>}
      : (tensor<1x1x1x5xf32>) -> tensor<1x1x1x3xf32> loc("n")
  return %0 : tensor<1x1x1x3xf32>
}

// A volume is pooled within its planes, and then across them.
// CHECK-LABEL: func @volume(
// CHECK: tosa.max_pool2d {{.*}} -> tensor<4x2x2x3xf32>
// CHECK: tosa.max_pool2d {{.*}} {kernel = array<i64: 2, 1>, {{.*}} -> tensor<1x2x4x3xf32>
func.func @volume(%x: tensor<1x3x4x4x4xf32>) -> tensor<1x3x2x2x2xf32> {
  %0 = aten.op "aten.max_pool3d_with_indices.default"(%x)
      {self = #aten.operand<0>, kernel_size = [2], stride = [], padding = [0], dilation = [1]}
      : (tensor<1x3x4x4x4xf32>) -> tensor<1x3x2x2x2xf32> loc("n")
  return %0 : tensor<1x3x2x2x2xf32>
}

// CHECK-LABEL: func @indices(
// CHECK-NOT: tosa.max_pool2d
// CHECK: tosa.reduce_max
// CHECK: tosa.reduce_min
// CHECK-> tensor<1x2x2x1xi64> loc(value<n>{
func.func @indices(%x: tensor<1x1x4x4xf32>) -> (tensor<1x1x2x2xf32>, tensor<1x1x2x2xi64>) {
  %0:2 = aten.op "aten.max_pool2d_with_indices.default"(%x)
      {self = #aten.operand<0>, kernel_size = [2], stride = [1], padding = [0], dilation = [2]}
      : (tensor<1x1x4x4xf32>) -> (tensor<1x1x2x2xf32>, tensor<1x1x2x2xi64>) loc("n")
  return %0#0, %0#1 : tensor<1x1x2x2xf32>, tensor<1x1x2x2xi64>
}
