// RUN: etymon-opt %s --etymon-attach-provenance --etymon-convert-aten-to-tosa --etymon-verify-provenance \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | sed -Ef %S/../../Inputs/short-origins.sed | FileCheck %s --implicit-check-not=aten.
// RUN: etymon-opt %s --etymon-capture-pipeline | mlir-opt --tosa-validate=strict-op-spec-alignment -o /dev/null

// The statistics are combined as vectors; the input sees a product and a sum.
// CHECK-LABEL: func @batch_norm(
// CHECK: tosa.rsqrt {{.*}} -> tensor<3xf32>
// CHECK: tosa.sub %arg2, {{.*}} -> tensor<3xf32>
// CHECK: %[[SCALED:.*]] = tosa.mul %arg0, {{.*}} : (tensor<2x3x4xf32>, tensor<1x3x1xf32>,
// CHECK-NEXT: tosa.add %[[SCALED]], {{.*}} loc(value<n>{shape = [2, 3, 4]})
func.func @batch_norm(%x: tensor<2x3x4xf32>, %y: tensor<3xf32>, %z: tensor<3xf32>, %u: tensor<3xf32>, %v: tensor<3xf32>) -> tensor<2x3x4xf32> {
  %0 = aten.op "aten._native_batch_norm_legit_no_training.default"(%x, %y, %z, %u, %v) {input = #aten.operand<0>, weight = #aten.operand<1>, bias = #aten.operand<2>,
       running_mean = #aten.operand<3>, running_var = #aten.operand<4>, eps = 1.0e-5}
      : (tensor<2x3x4xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<2x3x4xf32> loc("n")
  return %0 : tensor<2x3x4xf32>
}

// Each result has its own mark. The variance is of the centered values.
// CHECK-LABEL: func @layer_norm(
// CHECK: tosa.reduce_sum %arg0 {axis = 1 : i32}
// CHECK: tosa.mul {{.*}} loc(value<n>{node_result = 1 : i64, shape = [2, 1]})
// CHECK-NEXT: %[[CENTERED:.*]] = tosa.sub %arg0
// CHECK: tosa.mul %[[CENTERED]], %[[CENTERED]]
// CHECK: tosa.rsqrt {{.*}} loc(value<n>{node_result = 2 : i64, shape = [2, 1]})
// CHECK: tosa.mul %[[CENTERED]], {{.*}} loc(value<n>{shape = [2, 8]})
func.func @layer_norm(%x: tensor<2x8xf32>) -> (tensor<2x8xf32>, tensor<2x1xf32>, tensor<2x1xf32>) {
  %0:3 = aten.op "aten.native_layer_norm.default"(%x) {input = #aten.operand<0>, normalized_shape = [8], weight = unit, bias = unit, eps = 1.0e-5}
      : (tensor<2x8xf32>) -> (tensor<2x8xf32>, tensor<2x1xf32>, tensor<2x1xf32>) loc("n")
  return %0#0, %0#1, %0#2 : tensor<2x8xf32>, tensor<2x1xf32>, tensor<2x1xf32>
}

// CHECK-LABEL: func @group_norm(
// CHECK: tosa.reduce_sum {{.*}} : (tensor<2x3x8xf32>) -> tensor<2x3x1xf32>
// CHECK: tosa.reshape %arg1, {{.*}} -> tensor<1x6x1xf32>
func.func @group_norm(%x: tensor<2x6x4xf32>, %y: tensor<6xf32>) -> tensor<2x6x4xf32> {
  %0 = aten.op "aten.native_group_norm.default"(%x, %y) {input = #aten.operand<0>, weight = #aten.operand<1>, bias = unit, group = 3, eps = 1.0e-5}
      : (tensor<2x6x4xf32>, tensor<6xf32>) -> tensor<2x6x4xf32> loc("n")
  return %0 : tensor<2x6x4xf32>
}

// The maximum is taken off first. Every op names the node, constants too.
// CHECK-LABEL: func @softmax(
// CHECK-NEXT: tosa.reduce_max %arg0 {axis = 1 : i32} {{.*}} loc(<n>)
// CHECK-NEXT: tosa.sub {{.*}} loc(<n>)
// CHECK-NEXT: tosa.exp {{.*}} loc(<n>)
// CHECK-NEXT: tosa.reduce_sum {{.*}} loc(<n>)
// CHECK-NEXT: tosa.reciprocal {{.*}} loc(<n>)
// CHECK-NEXT: "tosa.const"{{.*}} loc(<n>)
// CHECK-NEXT: tosa.mul {{.*}} loc(value<n>{shape = [2, 8]})
func.func @softmax(%x: tensor<2x8xf32>) -> tensor<2x8xf32> {
  %0 = aten.op "aten._softmax.default"(%x) {self = #aten.operand<0>, dim = -1}
      : (tensor<2x8xf32>) -> tensor<2x8xf32> loc("n")
  return %0 : tensor<2x8xf32>
}

// The logarithm is of the sum alone, so a tiny probability keeps its value.
// CHECK-LABEL: func @log_softmax(
// CHECK: %[[SHIFTED:.*]] = tosa.sub %arg0
// CHECK: %[[LOG:.*]] = tosa.log {{.*}} -> tensor<1x8xf32>
// CHECK-NEXT: tosa.sub %[[SHIFTED]], %[[LOG]]
func.func @log_softmax(%x: tensor<2x8xf32>) -> tensor<2x8xf32> {
  %0 = aten.op "aten._log_softmax.default"(%x) {self = #aten.operand<0>, dim = 0}
      : (tensor<2x8xf32>) -> tensor<2x8xf32> loc("n")
  return %0 : tensor<2x8xf32>
}
