// RUN: etymon-opt %s --etymon-attach-provenance --etymon-convert-aten-to-tosa --etymon-verify-provenance \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | sed -Ef %S/../../Inputs/short-origins.sed | FileCheck %s --implicit-check-not=aten.
// RUN: etymon-opt %s --etymon-capture-pipeline | mlir-opt --tosa-validate=strict-op-spec-alignment -o /dev/null

// The convolution holds the result in NHWC, and its mark says how to read it.
// CHECK-LABEL: func @plain(
// CHECK-DAG: %[[X:.*]] = tosa.transpose %arg0 {perms = array<i32: 0, 2, 3, 1>}
// CHECK-DAG: %[[W:.*]] = tosa.transpose %arg1 {perms = array<i32: 0, 2, 3, 1>}
// CHECK: %[[Y:.*]] = tosa.conv2d %[[X]], %[[W]], %arg2, {{.*}} pad = array<i64: 1, 1, 0, 0>
// CHECK-SAME: -> tensor<1x8x6x4xf32> loc(value<n>{permutation = [0, 3, 1, 2], shape = [1, 4, 8, 6]})
// CHECK-NEXT: tosa.transpose %[[Y]] {perms = array<i32: 0, 3, 1, 2>} {{.*}} loc(<n>)
func.func @plain(%x: tensor<1x2x8x8xf32>, %y: tensor<4x2x3x3xf32>, %z: tensor<4xf32>) -> tensor<1x4x8x6xf32> {
  %0 = aten.op "aten.convolution.default"(%x, %y, %z) {input = #aten.operand<0>, weight = #aten.operand<1>, bias = #aten.operand<2>, stride = [1], padding = [1, 0],
       dilation = [1], transposed = false, groups = 1}
      : (tensor<1x2x8x8xf32>, tensor<4x2x3x3xf32>, tensor<4xf32>) -> tensor<1x4x8x6xf32> loc("n")
  return %0 : tensor<1x4x8x6xf32>
}

// TOSA wants the windows to end with the input: padding that none reads goes.
// CHECK-LABEL: func @unused_padding(
// CHECK: tosa.conv2d {{.*}} pad = array<i64: 1, 0, 1, 0>, stride = array<i64: 2, 2>
func.func @unused_padding(%x: tensor<1x2x8x8xf32>, %y: tensor<4x2x3x3xf32>) -> tensor<1x4x4x4xf32> {
  %0 = aten.op "aten.convolution.default"(%x, %y) {input = #aten.operand<0>, weight = #aten.operand<1>, bias = unit, stride = [2, 2], padding = [1, 1],
       dilation = [1], transposed = false, groups = 1}
      : (tensor<1x2x8x8xf32>, tensor<4x2x3x3xf32>) -> tensor<1x4x4x4xf32> loc("n")
  return %0 : tensor<1x4x4x4xf32>
}

// So do rows and columns that none reads.
// CHECK-LABEL: func @unused_input(
// CHECK: tosa.conv2d {{.*}} : (tensor<1x7x7x2xf32>,
func.func @unused_input(%x: tensor<1x2x8x8xf32>, %y: tensor<4x2x3x3xf32>) -> tensor<1x4x3x3xf32> {
  %0 = aten.op "aten.convolution.default"(%x, %y) {input = #aten.operand<0>, weight = #aten.operand<1>, bias = unit, stride = [2, 2], padding = [0],
       dilation = [1], transposed = false, groups = 1}
      : (tensor<1x2x8x8xf32>, tensor<4x2x3x3xf32>) -> tensor<1x4x3x3xf32> loc("n")
  return %0 : tensor<1x4x3x3xf32>
}

// One input channel for each group, here with two outputs for each.
// CHECK-LABEL: func @depthwise(
// CHECK: tosa.depthwise_conv2d {{.*}} : (tensor<1x8x8x4xf32>, tensor<3x3x4x2xf32>,
// CHECK-NOT: tosa.conv2d
func.func @depthwise(%x: tensor<1x4x8x8xf32>, %y: tensor<8x1x3x3xf32>) -> tensor<1x8x6x6xf32> {
  %0 = aten.op "aten.convolution.default"(%x, %y) {input = #aten.operand<0>, weight = #aten.operand<1>, bias = unit, stride = [1], padding = [0],
       dilation = [1], transposed = false, groups = 4}
      : (tensor<1x4x8x8xf32>, tensor<8x1x3x3xf32>) -> tensor<1x8x6x6xf32> loc("n")
  return %0 : tensor<1x8x6x6xf32>
}

// Other groups are convolutions of their own, and the join holds the result.
// CHECK-LABEL: func @groups(
// CHECK-COUNT-2: tosa.conv2d {{.*}} -> tensor<1x6x6x3xf32> loc(<n>)
// CHECK-NEXT: tosa.concat {{.*}} {axis = 3 : i32} {{.*}} loc(value<n>
func.func @groups(%x: tensor<1x4x8x8xf32>, %y: tensor<6x2x3x3xf32>) -> tensor<1x6x6x6xf32> {
  %0 = aten.op "aten.convolution.default"(%x, %y) {input = #aten.operand<0>, weight = #aten.operand<1>, bias = unit, stride = [1], padding = [0],
       dilation = [1], transposed = false, groups = 2}
      : (tensor<1x4x8x8xf32>, tensor<6x2x3x3xf32>) -> tensor<1x6x6x6xf32> loc("n")
  return %0 : tensor<1x6x6x6xf32>
}

// CHECK-LABEL: func @one_dimension(
// CHECK: tosa.conv2d {{.*}} dilation = array<i64: 1, 2>, {{.*}} -> tensor<1x1x4x5xf32>
// CHECK: tosa.reshape {{.*}} loc(value<n>{permutation = [0, 2, 1], shape = [1, 5, 4]})
func.func @one_dimension(%x: tensor<1x2x8xf32>, %y: tensor<5x2x3xf32>) -> tensor<1x5x4xf32> {
  %0 = aten.op "aten.convolution.default"(%x, %y) {input = #aten.operand<0>, weight = #aten.operand<1>, bias = unit, stride = [1], padding = [0],
       dilation = [2], transposed = false, groups = 1}
      : (tensor<1x2x8xf32>, tensor<5x2x3xf32>) -> tensor<1x5x4xf32> loc("n")
  return %0 : tensor<1x5x4xf32>
}

// CHECK-LABEL: func @transposed(
// CHECK: tosa.transpose_conv2d {{.*}} out_pad = array<i64: -1, 0, -1, 0>, stride = array<i64: 2, 2>}
// CHECK-SAME: loc(value<n>{permutation = [0, 3, 1, 2], shape = [1, 3, 8, 8]})
func.func @transposed(%x: tensor<1x2x4x4xf32>, %y: tensor<2x3x3x3xf32>) -> tensor<1x3x8x8xf32> {
  %0 = aten.op "aten.convolution.default"(%x, %y)
      {input = #aten.operand<0>, weight = #aten.operand<1>, bias = unit, stride = [2], padding = [1], dilation = [1], transposed = true, groups = 1}
      : (tensor<1x2x4x4xf32>, tensor<2x3x3x3xf32>) -> tensor<1x3x8x8xf32> loc("n")
  return %0 : tensor<1x3x8x8xf32>
}

// TOSA's transposed convolution has no dilation, so its taps are added up here.
// CHECK-LABEL: func @transposed_dilated(
// CHECK: tosa.conv2d {{.*}} tensor<27x1x1x2xf32>{{.*}} -> tensor<1x4x4x27xf32>
// CHECK-COUNT-2: tosa.reduce_sum {{.*}} loc(<n>)
func.func @transposed_dilated(%x: tensor<1x2x4x4xf32>, %y: tensor<2x3x3x3xf32>) -> tensor<1x3x11x11xf32> {
  %0 = aten.op "aten.convolution.default"(%x, %y)
      {input = #aten.operand<0>, weight = #aten.operand<1>, bias = unit, stride = [2], padding = [0], dilation = [2], transposed = true, groups = 1}
      : (tensor<1x2x4x4xf32>, tensor<2x3x3x3xf32>) -> tensor<1x3x11x11xf32> loc("n")
  return %0 : tensor<1x3x11x11xf32>
}

// CHECK-LABEL: func @volume(
// CHECK: tosa.conv3d {{.*}} -> tensor<1x2x2x2x3xf32> loc(value<n>{permutation = [0, 4, 1, 2, 3]
func.func @volume(%x: tensor<1x2x4x4x4xf32>, %y: tensor<3x2x3x3x3xf32>) -> tensor<1x3x2x2x2xf32> {
  %0 = aten.op "aten.convolution.default"(%x, %y)
      {input = #aten.operand<0>, weight = #aten.operand<1>, bias = unit, stride = [1], padding = [0], dilation = [1], transposed = false, groups = 1}
      : (tensor<1x2x4x4x4xf32>, tensor<3x2x3x3x3xf32>) -> tensor<1x3x2x2x2xf32> loc("n")
  return %0 : tensor<1x3x2x2x2xf32>
}

// CHECK-LABEL: func @integers(
// CHECK-NOT: f32
// CHECK: tosa.reduce_sum
// CHECK-NOT: f32
// CHECK: return
func.func @integers(%x: tensor<1x2x4xi64>, %y: tensor<3x2x3xi64>) -> tensor<1x3x4xi64> {
  %0 = aten.op "aten.convolution.default"(%x, %y)
      {input = #aten.operand<0>, weight = #aten.operand<1>, bias = unit, stride = [1], padding = [1], dilation = [1], transposed = false, groups = 1}
      : (tensor<1x2x4xi64>, tensor<3x2x3xi64>) -> tensor<1x3x4xi64> loc("n")
  return %0 : tensor<1x3x4xi64>
}
