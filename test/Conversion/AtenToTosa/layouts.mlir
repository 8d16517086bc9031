// RUN: etymon-opt %s --etymon-attach-provenance --etymon-convert-aten-to-tosa --etymon-verify-provenance \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | sed -Ef %S/../../Inputs/short-origins.sed | FileCheck %s --implicit-check-not=aten.
// RUN: etymon-opt %s --etymon-capture-pipeline | mlir-opt --tosa-validate=strict-op-spec-alignment -o /dev/null

!image = tensor<1x2x4x4xf32>
!filter = tensor<2x2x1x1xf32>

// Between two convolutions nothing is transposed: the ops there work in NHWC,
// on the axis that their dimension has in it.
// CHECK-LABEL: func @chain(
// CHECK: tosa.conv2d {{.*}} loc(value<first>{permutation = [0, 3, 1, 2], shape = [1, 2, 4, 4]})
// CHECK-NEXT: tosa.clamp {{.*}} loc(value<relu>{permutation = [0, 3, 1, 2], shape = [1, 2, 4, 4]})
// CHECK-NEXT: %[[FLIPPED:.*]] = tosa.reverse {{.*}} {axis = 3 : i32}
// CHECK-NOT: tosa.transpose
// CHECK: %[[SECOND:.*]] = tosa.conv2d %[[FLIPPED]]
// CHECK-NEXT: tosa.transpose %[[SECOND]] {perms = array<i32: 0, 3, 1, 2>} {{.*}} loc(<second>)
func.func @chain(%x: !image, %w: !filter) -> !image {
  %0 = aten.op "aten.convolution.default"(%x, %w) {input = #aten.operand<0>, weight = #aten.operand<1>, bias = unit, stride = [1], padding = [0],
       dilation = [1], transposed = false, groups = 1}
      : (!image, !filter) -> !image loc("first")
  %1 = aten.op "aten.relu.default"(%0) {self = #aten.operand<0>} : (!image) -> !image loc("relu")
  %2 = aten.op "aten.flip.default"(%1) {self = #aten.operand<0>, dims = [1]} : (!image) -> !image loc("flip")
  %3 = aten.op "aten.convolution.default"(%2, %w) {input = #aten.operand<0>, weight = #aten.operand<1>, bias = unit, stride = [1], padding = [0],
       dilation = [1], transposed = false, groups = 1}
      : (!image, !filter) -> !image loc("second")
  return %3 : !image
}

// The smaller operand follows the larger one's layout. A view needs PyTorch's
// order of elements, and the transpose back is the view's work.
// CHECK-LABEL: func @mixed(
// CHECK: tosa.reshape %arg1, {{.*}} -> tensor<1x1x1x2xf32> loc(<add>)
// CHECK-NEXT: %[[SUM:.*]] = tosa.add {{.*}} loc(value<add>{permutation = [0, 3, 1, 2], shape = [1, 2, 4, 4]})
// CHECK-NEXT: tosa.transpose %[[SUM]] {perms = array<i32: 0, 3, 1, 2>} {{.*}} loc(<view>)
// CHECK: tosa.reshape {{.*}} loc(value<view>{shape = [32]})
func.func @mixed(%x: tensor<1x2x8x8xf32>, %b: tensor<2x1x1xf32>) -> tensor<32xf32> {
  %0 = aten.op "aten._adaptive_avg_pool2d.default"(%x) {self = #aten.operand<0>} : (tensor<1x2x8x8xf32>) -> !image loc("pool")
  %1 = aten.op "aten.add.Tensor"(%b, %0) {self = #aten.operand<0>, other = #aten.operand<1>} : (tensor<2x1x1xf32>, !image) -> !image loc("add")
  %2 = aten.op "aten.view.default"(%1) {self = #aten.operand<0>} : (!image) -> tensor<32xf32> loc("view")
  return %2 : tensor<32xf32>
}

// A permute to the layout that the value has is free. One op then holds both
// results, under different permutations.
// CHECK-LABEL: func @free_permute(
// CHECK: %[[POOL:.*]] = tosa.avg_pool2d
// CHECK-SAME: loc(fused[value<pool>{permutation = [0, 3, 1, 2], shape = [1, 2, 4, 4]}, value<permute>{shape = [1, 4, 4, 2]}])
// CHECK-NEXT: return %[[POOL]]
func.func @free_permute(%x: tensor<1x2x8x8xf32>) -> tensor<1x4x4x2xf32> {
  %0 = aten.op "aten._adaptive_avg_pool2d.default"(%x) {self = #aten.operand<0>} : (tensor<1x2x8x8xf32>) -> !image loc("pool")
  %1 = aten.op "aten.permute.default"(%0) {self = #aten.operand<0>, dims = [0, 2, 3, 1]} : (!image) -> tensor<1x4x4x2xf32> loc("permute")
  return %1 : tensor<1x4x4x2xf32>
}

// Reducing a dimension away renumbers the layout of the others.
// CHECK-LABEL: func @reduced(
// CHECK: tosa.reduce_sum {{.*}} {axis = 1 : i32}
// CHECK: tosa.reshape {{.*}} -> tensor<1x4x2xf32> loc(value<sum>{permutation = [0, 2, 1], shape = [1, 2, 4]})
func.func @reduced(%x: tensor<1x2x8x8xf32>) -> tensor<1x2x4xf32> {
  %0 = aten.op "aten._adaptive_avg_pool2d.default"(%x) {self = #aten.operand<0>} : (tensor<1x2x8x8xf32>) -> !image loc("pool")
  %1 = aten.op "aten.sum.dim_IntList"(%0) {self = #aten.operand<0>, dim = [2]} : (!image) -> tensor<1x2x4xf32> loc("sum")
  return %1 : tensor<1x2x4xf32>
}
