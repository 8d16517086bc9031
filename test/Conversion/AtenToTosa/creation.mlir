// RUN: etymon-opt %s --etymon-attach-provenance --etymon-convert-aten-to-tosa --etymon-verify-provenance \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | sed -Ef %S/../../Inputs/short-origins.sed | FileCheck %s --implicit-check-not=aten.
// RUN: etymon-opt %s --etymon-capture-pipeline | mlir-opt --tosa-validate=strict-op-spec-alignment -o /dev/null

// CHECK-LABEL: func @full(
// CHECK-NEXT: dense<7.000000e+00> : tensor<2x3xf16>{{.*}} loc(value<n>{shape = [2, 3]})
func.func @full() -> tensor<2x3xf16> {
  %0 = aten.op "aten.full.default"() {size = [2, 3], fill_value = 7}
      : () -> tensor<2x3xf16> loc("n")
  return %0 : tensor<2x3xf16>
}

// A float is truncated, and the operand gives only its shape.
// CHECK-LABEL: func @full_like(
// CHECK-NEXT: %[[FULL:.*]] = "tosa.const"() <{values = dense<-2> : tensor<4xi32>}>
// CHECK-NEXT: return %[[FULL]]
func.func @full_like(%x: tensor<4xi32>) -> tensor<4xi32> {
  %0 = aten.op "aten.full_like.default"(%x) {self = #aten.operand<0>, fill_value = -2.75}
      : (tensor<4xi32>) -> tensor<4xi32> loc("n")
  return %0 : tensor<4xi32>
}

// CHECK-LABEL: func @scalar(
// CHECK-NEXT: dense<true> : tensor<i1>
func.func @scalar() -> tensor<i1> {
  %0 = aten.op "aten.scalar_tensor.default"() {s = 0.5}
      : () -> tensor<i1> loc("n")
  return %0 : tensor<i1>
}

// CHECK-LABEL: func @arange(
// CHECK-NEXT: dense<[5, 3, 1]> : tensor<3xi64>
func.func @arange() -> tensor<3xi64> {
  %0 = aten.op "aten.arange.start_step"() {start = 5, end = 0, step = -2}
      : () -> tensor<3xi64> loc("n")
  return %0 : tensor<3xi64>
}

// CHECK-LABEL: func @arange_of_floats(
// CHECK-NEXT: dense<[1.000000e+00, 1.500000e+00]>
func.func @arange_of_floats() -> tensor<2xf32> {
  %0 = aten.op "aten.arange.start_step"() {start = 1, end = 2, step = 0.5}
      : () -> tensor<2xf32> loc("n")
  return %0 : tensor<2xf32>
}

// A copy is its source, broadcast to the destination.
// CHECK-LABEL: func @copy(
// CHECK: %[[WIDE:.*]] = tosa.tile %arg1
// CHECK-NEXT: return %[[WIDE]]
func.func @copy(%x: tensor<2x3xf32>, %y: tensor<1x3xf32>) -> tensor<2x3xf32> {
  %0 = aten.op "aten.copy.default"(%x, %y) {self = #aten.operand<0>, src = #aten.operand<1>}
      : (tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<2x3xf32> loc("n")
  return %0 : tensor<2x3xf32>
}

// A parameter keeps its resource, under the storage type. An assertion of
// static facts leaves nothing.
// CHECK-LABEL: func @parameter(
// CHECK-NEXT: dense_resource<table> : tensor<2xi8>{{.*}} loc(value<p>{shape = [2]})
// CHECK-NEXT: return
func.func @parameter() -> tensor<2xui8> {
  %0 = aten.parameter dense_resource<table> : tensor<2xui8> loc("p")
  aten.op "aten._assert_tensor_metadata.default"(%0) {a = #aten.operand<0>} : (tensor<2xui8>) -> () loc("assert")
  return %0 : tensor<2xui8>
}

{-# dialect_resources: {builtin: {table: "0x0100000001FF"}} #-}
