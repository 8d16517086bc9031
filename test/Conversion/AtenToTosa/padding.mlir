// RUN: etymon-opt %s --etymon-attach-provenance --etymon-convert-aten-to-tosa --etymon-verify-provenance \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | sed -Ef %S/../../Inputs/short-origins.sed | FileCheck %s --implicit-check-not=aten.
// RUN: etymon-opt %s --etymon-capture-pipeline | mlir-opt --tosa-validate=strict-op-spec-alignment -o /dev/null

// CHECK-LABEL: func @reflect(
// CHECK: %[[FRONT:[0-9]+]] = tosa.reverse
// CHECK: tosa.concat %[[FRONT]], %arg0, {{.*}} loc(value<n>{shape = [1, 8]})
func.func @reflect(%x: tensor<1x5xf32>) -> tensor<1x8xf32> {
  %0 = aten.op "aten.reflection_pad1d.default"(%x)
      {self = #aten.operand<0>, padding = [2, 1]}
      : (tensor<1x5xf32>) -> tensor<1x8xf32> loc("n")
  return %0 : tensor<1x8xf32>
}

// CHECK-LABEL: func @replicate(
// CHECK: %[[FRONT:[0-9]+]] = tosa.tile
// CHECK: tosa.concat %[[FRONT]], %arg0
// CHECK: tosa.slice {{.*}} -> tensor<1x6xf32>
func.func @replicate(%x: tensor<1x5xf32>) -> tensor<1x6xf32> {
  %0 = aten.op "aten.replication_pad1d.default"(%x)
      {self = #aten.operand<0>, padding = [2, -1]}
      : (tensor<1x5xf32>) -> tensor<1x6xf32> loc("n")
  return %0 : tensor<1x6xf32>
}

// CHECK-LABEL: func @fold(
// CHECK: tosa.reduce_sum {{.*}} -> tensor<2x1x3x2xf32>
// CHECK: tosa.reduce_sum {{.*}} -> tensor<1x1x3x3xf32>
func.func @fold(%x: tensor<4x4xf32>) -> tensor<1x3x3xf32> {
  %0 = aten.op "aten.col2im.default"(%x)
      {self = #aten.operand<0>, kernel_size = [2], dilation = [1], padding = [0], stride = [1]}
      : (tensor<4x4xf32>) -> tensor<1x3x3xf32> loc("n")
  return %0 : tensor<1x3x3xf32>
}
