// RUN: etymon-opt %s --etymon-attach-provenance --etymon-convert-aten-to-tosa --etymon-verify-provenance \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | sed -Ef %S/../../Inputs/short-origins.sed | FileCheck %s --implicit-check-not=aten.
// RUN: etymon-opt %s --etymon-capture-pipeline | mlir-opt --tosa-validate=strict-op-spec-alignment -o /dev/null

// Swapping the operands keeps NaN false; a negation would not.
// CHECK-LABEL: func @less(
// CHECK-NEXT: tosa.greater %arg1, %arg0 {{.*}} loc(value<n>{shape = [4]})
// CHECK-NEXT: return
func.func @less(%x: tensor<4xf32>, %y: tensor<4xf32>) -> tensor<4xi1> {
  %0 = aten.op "aten.lt.Tensor"(%x, %y) {self = #aten.operand<0>, other = #aten.operand<1>}
      : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1> loc("n")
  return %0 : tensor<4xi1>
}

// CHECK-LABEL: func @less_equal(
// CHECK-NEXT: tosa.greater_equal %arg1, %arg0
func.func @less_equal(%x: tensor<4xf32>, %y: tensor<4xf32>) -> tensor<4xi1> {
  %0 = aten.op "aten.le.Tensor"(%x, %y) {self = #aten.operand<0>, other = #aten.operand<1>}
      : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1> loc("n")
  return %0 : tensor<4xi1>
}

// CHECK-LABEL: func @not_equal(
// CHECK-NEXT: %[[EQUAL:.*]] = tosa.equal %arg0, %arg1
// CHECK-NEXT: tosa.logical_not %[[EQUAL]]
func.func @not_equal(%x: tensor<4xf32>, %y: tensor<4xf32>) -> tensor<4xi1> {
  %0 = aten.op "aten.ne.Tensor"(%x, %y) {self = #aten.operand<0>, other = #aten.operand<1>}
      : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1> loc("n")
  return %0 : tensor<4xi1>
}

// The comparison is in the promoted dtype.
// CHECK-LABEL: func @integers_with_float(
// CHECK-DAG: %[[X:.*]] = tosa.cast %arg0
// CHECK-DAG: %[[Y:.*]] = "tosa.const"() <{values = dense<1.500000e+00>
// CHECK: tosa.greater %[[X]], %[[Y]]
func.func @integers_with_float(%x: tensor<4xi32>) -> tensor<4xi1> {
  %0 = aten.op "aten.gt.Scalar"(%x) {self = #aten.operand<0>, other = 1.5}
      : (tensor<4xi32>) -> tensor<4xi1> loc("n")
  return %0 : tensor<4xi1>
}

// CHECK-LABEL: func @bitwise(
// CHECK-NEXT: tosa.bitwise_and %arg0, %arg1
func.func @bitwise(%x: tensor<4xi32>, %y: tensor<4xi32>) -> tensor<4xi32> {
  %0 = aten.op "aten.bitwise_and.Tensor"(%x, %y) {self = #aten.operand<0>, other = #aten.operand<1>}
      : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32> loc("n")
  return %0 : tensor<4xi32>
}

// CHECK-LABEL: func @bitwise_on_bools(
// CHECK-NEXT: tosa.logical_xor %arg0, %arg1
func.func @bitwise_on_bools(%x: tensor<4xi1>, %y: tensor<4xi1>) -> tensor<4xi1> {
  %0 = aten.op "aten.bitwise_xor.Tensor"(%x, %y) {self = #aten.operand<0>, other = #aten.operand<1>}
      : (tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1> loc("n")
  return %0 : tensor<4xi1>
}

// 1 and 2 is true.
// CHECK-LABEL: func @logical_on_integers(
// CHECK-NOT: tosa.bitwise_and
// CHECK-COUNT-2: tosa.equal
// CHECK: tosa.logical_and
func.func @logical_on_integers(%x: tensor<4xi32>, %y: tensor<4xi32>) -> tensor<4xi1> {
  %0 = aten.op "aten.logical_and.default"(%x, %y) {self = #aten.operand<0>, other = #aten.operand<1>}
      : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi1> loc("n")
  return %0 : tensor<4xi1>
}

// CHECK-LABEL: func @isnan(
// CHECK-NEXT: %[[SAME:.*]] = tosa.equal %arg0, %arg0
// CHECK-NEXT: tosa.logical_not %[[SAME]]
func.func @isnan(%x: tensor<4xf32>) -> tensor<4xi1> {
  %0 = aten.op "aten.isnan.default"(%x) {self = #aten.operand<0>}
      : (tensor<4xf32>) -> tensor<4xi1> loc("n")
  return %0 : tensor<4xi1>
}

// CHECK-LABEL: func @where(
// CHECK: %[[Z:.*]] = tosa.reshape %arg2, {{.*}} -> tensor<1xf32>
// CHECK-NEXT: tosa.select %arg0, %arg1, %[[Z]]
func.func @where(%x: tensor<4xi1>, %y: tensor<4xf32>, %z: tensor<f32>) -> tensor<4xf32> {
  %0 = aten.op "aten.where.self"(%x, %y, %z) {condition = #aten.operand<0>, self = #aten.operand<1>, other = #aten.operand<2>}
      : (tensor<4xi1>, tensor<4xf32>, tensor<f32>) -> tensor<4xf32> loc("n")
  return %0 : tensor<4xf32>
}
