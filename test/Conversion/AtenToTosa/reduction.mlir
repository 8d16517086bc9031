// RUN: etymon-opt %s --etymon-attach-provenance --etymon-convert-aten-to-tosa --etymon-verify-provenance \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | sed -Ef %S/../../Inputs/short-origins.sed | FileCheck %s --implicit-check-not=aten.
// RUN: etymon-opt %s --etymon-capture-pipeline | mlir-opt --tosa-validate=strict-op-spec-alignment -o /dev/null

// TOSA reduces one axis at a time, and keeps it.
// CHECK-LABEL: func @sum(
// CHECK-DAG: tosa.reduce_sum {{.*}} {axis = 0 : i32}
// CHECK-DAG: tosa.reduce_sum {{.*}} {axis = 2 : i32}
// CHECK: tosa.reshape {{.*}} loc(value<n>{shape = [3]})
func.func @sum(%x: tensor<2x3x4xf32>) -> tensor<3xf32> {
  %0 = aten.op "aten.sum.dim_IntList"(%x) {self = #aten.operand<0>, dim = [0, -1], keepdim = false}
      : (tensor<2x3x4xf32>) -> tensor<3xf32> loc("n")
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: func @keepdim(
// CHECK-NEXT: tosa.reduce_max %arg0 {axis = 1 : i32} {{.*}} loc(value<n>{shape = [2, 1]})
func.func @keepdim(%x: tensor<2x3xf32>) -> tensor<2x1xf32> {
  %0 = aten.op "aten.amax.default"(%x) {self = #aten.operand<0>, dim = [1], keepdim = true}
      : (tensor<2x3xf32>) -> tensor<2x1xf32> loc("n")
  return %0 : tensor<2x1xf32>
}

// Bools are widened before they are summed.
// CHECK-LABEL: func @count(
// CHECK: tosa.reduce_sum {{.*}} : (tensor<4xi64>)
func.func @count(%x: tensor<4xi1>) -> tensor<i64> {
  %0 = aten.op "aten.sum.dim_IntList"(%x) {self = #aten.operand<0>, dim = []}
      : (tensor<4xi1>) -> tensor<i64> loc("n")
  return %0 : tensor<i64>
}

// For `any` alone, an empty list reduces nothing.
// CHECK-LABEL: func @any_of_nothing(
// CHECK-NEXT: tosa.identity %arg0 {{.*}} loc(value<n>{shape = [4]})
// CHECK-NEXT: return
func.func @any_of_nothing(%x: tensor<4xi1>) -> tensor<4xi1> {
  %0 = aten.op "aten.any.dims"(%x) {self = #aten.operand<0>, dim = []}
      : (tensor<4xi1>) -> tensor<4xi1> loc("n")
  return %0 : tensor<4xi1>
}

// CHECK-LABEL: func @mean(
// CHECK-COUNT-2: tosa.reduce_sum
// CHECK: dense<1.250000e-01>
func.func @mean(%x: tensor<2x4xf32>) -> tensor<f32> {
  %0 = aten.op "aten.mean.default"(%x) {self = #aten.operand<0>}
      : (tensor<2x4xf32>) -> tensor<f32> loc("n")
  return %0 : tensor<f32>
}

// The correction defaults to 1: five elements are divided by four.
// CHECK-LABEL: func @variance(
// CHECK: dense<5.000000e+00>
// CHECK: tosa.sub %arg0
// CHECK: dense<2.500000e-01>
func.func @variance(%x: tensor<5xf32>) -> tensor<f32> {
  %0 = aten.op "aten.var.correction"(%x) {self = #aten.operand<0>, dim = unit, correction = unit}
      : (tensor<5xf32>) -> tensor<f32> loc("n")
  return %0 : tensor<f32>
}

// TOSA 1.0 has no argmax of int32, so this takes the first place of the minimum.
// CHECK-LABEL: func @argmin(
// CHECK-NEXT: %[[LEAST:.*]] = tosa.reduce_min %arg0
// CHECK: tosa.equal %arg0, %[[LEAST]]
// CHECK: %[[PLACES:.*]] = tosa.select
// CHECK-NEXT: tosa.reduce_min %[[PLACES]]
func.func @argmin(%x: tensor<2x3xi32>) -> tensor<2xi64> {
  %0 = aten.op "aten.argmin.default"(%x) {self = #aten.operand<0>, dim = 1}
      : (tensor<2x3xi32>) -> tensor<2xi64> loc("n")
  return %0 : tensor<2xi64>
}

// CHECK-LABEL: func @max_with_index(
// CHECK: tosa.reduce_max %arg0
// CHECK: value<n>{shape = [2]}
// CHECK: tosa.argmax %arg0
// CHECK: value<n>{node_result = 1 : i64, shape = [2]}
func.func @max_with_index(%x: tensor<2x3xf32>) -> (tensor<2xf32>, tensor<2xi64>) {
  %0:2 = aten.op "aten.max.dim"(%x) {self = #aten.operand<0>, dim = 1}
      : (tensor<2x3xf32>) -> (tensor<2xf32>, tensor<2xi64>) loc("n")
  return %0#0, %0#1 : tensor<2xf32>, tensor<2xi64>
}

// Each step doubles the reach.
// CHECK-LABEL: func @cumsum(
// CHECK-COUNT-3: tosa.add
// CHECK-NOT: tosa.add
// CHECK: return
func.func @cumsum(%x: tensor<2x8xf32>) -> tensor<2x8xf32> {
  %0 = aten.op "aten.cumsum.default"(%x)
      {self = #aten.operand<0>, dim = -1}
      : (tensor<2x8xf32>) -> tensor<2x8xf32> loc("n")
  return %0 : tensor<2x8xf32>
}

// CHECK-LABEL: func @integer_product(
// CHECK-NOT: tosa.reduce_product
// CHECK-COUNT-2: tosa.mul
func.func @integer_product(%x: tensor<3xi64>) -> tensor<i64> {
  %0 = aten.op "aten.prod.default"(%x)
      {self = #aten.operand<0>}
      : (tensor<3xi64>) -> tensor<i64> loc("n")
  return %0 : tensor<i64>
}

// CHECK-LABEL: func @sum_of_nothing(
// CHECK-NEXT: dense<0.000000e+00> : tensor<3xf32>{{.*}} loc(value<n>{shape = [3]})
// CHECK-NEXT: return
func.func @sum_of_nothing(%x: tensor<0x3xf32>) -> tensor<3xf32> {
  %0 = aten.op "aten.sum.dim_IntList"(%x)
      {self = #aten.operand<0>, dim = [0]}
      : (tensor<0x3xf32>) -> tensor<3xf32> loc("n")
  return %0 : tensor<3xf32>
}
