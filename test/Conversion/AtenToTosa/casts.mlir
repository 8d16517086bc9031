// RUN: etymon-opt %s --etymon-attach-provenance --etymon-convert-aten-to-tosa --etymon-verify-provenance \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | sed -Ef %S/../../Inputs/short-origins.sed | FileCheck %s --implicit-check-not=aten.
// RUN: etymon-opt %s --etymon-capture-pipeline | mlir-opt --tosa-validate=strict-op-spec-alignment -o /dev/null

// PyTorch truncates, and `tosa.cast` rounds to nearest.
// CHECK-LABEL: func @float_to_int(
// CHECK-DAG: %[[DOWN:.*]] = tosa.floor %arg0
// CHECK-DAG: %[[UP:.*]] = tosa.ceil %arg0
// CHECK: %[[WHOLE:.*]] = tosa.select %{{.*}}, %[[DOWN]], %[[UP]]
// CHECK-NEXT: tosa.cast %[[WHOLE]] {{.*}} -> tensor<4xi32> loc(value<n>{shape = [4]})
func.func @float_to_int(%x: tensor<4xf32>) -> tensor<4xi32> {
  %0 = aten.op "aten._to_copy.default"(%x) {self = #aten.operand<0>}
      : (tensor<4xf32>) -> tensor<4xi32> loc("n")
  return %0 : tensor<4xi32>
}

// 0.25 is true.
// CHECK-LABEL: func @float_to_bool(
// CHECK-NOT: tosa.cast
// CHECK: %[[ZERO:.*]] = tosa.equal %arg0
// CHECK-NEXT: tosa.logical_not %[[ZERO]]
func.func @float_to_bool(%x: tensor<4xf32>) -> tensor<4xi1> {
  %0 = aten.op "aten._to_copy.default"(%x) {self = #aten.operand<0>}
      : (tensor<4xf32>) -> tensor<4xi1> loc("n")
  return %0 : tensor<4xi1>
}

// The signature becomes signless, so the extended sign is masked off.
// CHECK-LABEL: func @from_uint8(
// CHECK-SAME: %arg0: tensor<4xi8>
// CHECK: %[[WIDE:.*]] = tosa.cast %arg0
// CHECK: dense<255>
// CHECK-NEXT: tosa.bitwise_and %[[WIDE]]
func.func @from_uint8(%x: tensor<4xui8>) -> tensor<4xf32> {
  %0 = aten.op "aten._to_copy.default"(%x) {self = #aten.operand<0>}
      : (tensor<4xui8>) -> tensor<4xf32> loc("n")
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func @to_uint8(
// CHECK-SAME: -> tensor<4xi8>
// CHECK-NEXT: tosa.cast %arg0 {{.*}} -> tensor<4xi8>
func.func @to_uint8(%x: tensor<4xi32>) -> tensor<4xui8> {
  %0 = aten.op "aten._to_copy.default"(%x) {self = #aten.operand<0>}
      : (tensor<4xi32>) -> tensor<4xui8> loc("n")
  return %0 : tensor<4xui8>
}

// TOSA has no cast between i64 and f32, and one through i32 would wrap.
// CHECK-LABEL: func @from_int64(
// CHECK-NOT: tosa.cast %arg0
// CHECK: tosa.arithmetic_right_shift
// CHECK: -> tensor<4xf32> loc(value<n>
func.func @from_int64(%x: tensor<4xi64>) -> tensor<4xf32> {
  %0 = aten.op "aten._to_copy.default"(%x) {self = #aten.operand<0>}
      : (tensor<4xi64>) -> tensor<4xf32> loc("n")
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func @to_int64(
// CHECK-NOT: tosa.cast %arg0
// CHECK: tosa.select {{.*}} -> tensor<4xi64> loc(value<n>
func.func @to_int64(%x: tensor<4xf32>) -> tensor<4xi64> {
  %0 = aten.op "aten._to_copy.default"(%x) {self = #aten.operand<0>}
      : (tensor<4xf32>) -> tensor<4xi64> loc("n")
  return %0 : tensor<4xi64>
}

// CHECK-LABEL: func @between_halves(
// CHECK-NEXT: tosa.cast {{.*}} -> tensor<4xf32>
// CHECK-NEXT: tosa.cast {{.*}} -> tensor<4xbf16>
func.func @between_halves(%x: tensor<4xf16>) -> tensor<4xbf16> {
  %0 = aten.op "aten._to_copy.default"(%x) {self = #aten.operand<0>}
      : (tensor<4xf16>) -> tensor<4xbf16> loc("n")
  return %0 : tensor<4xbf16>
}
