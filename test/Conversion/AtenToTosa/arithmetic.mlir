// RUN: etymon-opt %s --etymon-attach-provenance --etymon-convert-aten-to-tosa --etymon-verify-provenance \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | sed -Ef %S/../../Inputs/short-origins.sed | FileCheck %s --implicit-check-not=aten.
// RUN: etymon-opt %s --etymon-capture-pipeline | mlir-opt --tosa-validate=strict-op-spec-alignment -o /dev/null
// RUN: etymon-opt %s --etymon-capture-pipeline | mlir-opt --canonicalize | FileCheck %s --check-prefix=FOLDED

// TOSA broadcasts only between equal ranks. An alpha of 1 costs nothing.
// CHECK-LABEL: func @broadcast(
// CHECK: %[[ROW:.*]] = tosa.reshape %arg1, {{.*}} -> tensor<1x3xf32> loc(<n>)
// CHECK-NEXT: tosa.add %arg0, %[[ROW]] {{.*}} loc(value<n>{shape = [2, 3]})
func.func @broadcast(%x: tensor<2x3xf32>, %y: tensor<3xf32>) -> tensor<2x3xf32> {
  %0 = aten.op "aten.add.Tensor"(%x, %y) {self = #aten.operand<0>, other = #aten.operand<1>, alpha = 1}
      : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32> loc("n")
  return %0 : tensor<2x3xf32>
}

// CHECK-LABEL: func @alpha(
// CHECK: dense<3.000000e+00>
// CHECK: %[[SCALED:.*]] = tosa.mul %arg1
// CHECK-NEXT: tosa.sub %arg0, %[[SCALED]]
func.func @alpha(%x: tensor<4xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = aten.op "aten.sub.Tensor"(%x, %y) {self = #aten.operand<0>, other = #aten.operand<1>, alpha = 3}
      : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32> loc("n")
  return %0 : tensor<4xf32>
}

// Operands take the dtype of the result.
// CHECK-LABEL: func @promotion(
// CHECK-NEXT: %[[Y:.*]] = tosa.cast %arg1 {{.*}} -> tensor<4xf32>
// CHECK-NEXT: tosa.add %arg0, %[[Y]]
func.func @promotion(%x: tensor<4xf32>, %y: tensor<4xi32>) -> tensor<4xf32> {
  %0 = aten.op "aten.add.Tensor"(%x, %y) {self = #aten.operand<0>, other = #aten.operand<1>}
      : (tensor<4xf32>, tensor<4xi32>) -> tensor<4xf32> loc("n")
  return %0 : tensor<4xf32>
}

// An int64 does not go through a double.
// CHECK-LABEL: func @large_integer(
// CHECK: dense<9007199254740993> : tensor<1xi64>
func.func @large_integer(%x: tensor<4xi64>) -> tensor<4xi64> {
  %0 = aten.op "aten.add.Scalar"(%x) {self = #aten.operand<0>, other = 9007199254740993}
      : (tensor<4xi64>) -> tensor<4xi64> loc("n")
  return %0 : tensor<4xi64>
}

// NaN times 0 is NaN. Upstream would fold a product with a dense zero.
// CHECK-LABEL: func @times_zero(
// CHECK: %[[ZERO:.*]] = "tosa.const"() <{values = dense_resource<zero> : tensor<1xf32>}>
// CHECK: %[[OPAQUE:.*]] = tosa.identity %[[ZERO]]
// CHECK: %[[PRODUCT:.*]] = tosa.mul %arg0, %[[OPAQUE]]
// CHECK-NEXT: return %[[PRODUCT]]
// FOLDED-LABEL: func @times_zero(
// FOLDED: tosa.mul %arg0
// FOLDED-LABEL: func @divide(
func.func @times_zero(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = aten.op "aten.mul.Tensor"(%x) {self = #aten.operand<0>, other = 0.0}
      : (tensor<4xf32>) -> tensor<4xf32> loc("n")
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func @divide(
// CHECK-NEXT: %[[R:.*]] = tosa.reciprocal %arg1
// CHECK: tosa.mul %arg0, %[[R]]
func.func @divide(%x: tensor<4xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = aten.op "aten.div.Tensor"(%x, %y) {self = #aten.operand<0>, other = #aten.operand<1>}
      : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32> loc("n")
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func @divide_trunc(
// CHECK-NEXT: %[[Q:.*]] = tosa.intdiv %arg0, %arg1
// CHECK-NEXT: return %[[Q]]
func.func @divide_trunc(%x: tensor<4xi32>, %y: tensor<4xi32>) -> tensor<4xi32> {
  %0 = aten.op "aten.div.Tensor_mode"(%x, %y) {self = #aten.operand<0>, other = #aten.operand<1>, rounding_mode = "trunc"}
      : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32> loc("n")
  return %0 : tensor<4xi32>
}

// Flooring corrects the quotient in integers, so large values stay exact.
// CHECK-LABEL: func @divide_floor(
// CHECK-NEXT: %[[Q:.*]] = tosa.intdiv %arg0, %arg1
// CHECK-NOT: f32
// CHECK: %[[LESS:.*]] = tosa.sub %[[Q]]
// CHECK-NEXT: tosa.select %{{.*}}, %[[LESS]], %[[Q]]
func.func @divide_floor(%x: tensor<4xi64>, %y: tensor<4xi64>) -> tensor<4xi64> {
  %0 = aten.op "aten.div.Tensor_mode"(%x, %y) {self = #aten.operand<0>, other = #aten.operand<1>, rounding_mode = "floor"}
      : (tensor<4xi64>, tensor<4xi64>) -> tensor<4xi64> loc("n")
  return %0 : tensor<4xi64>
}

// `tosa.pow` is undefined for a negative base.
// CHECK-LABEL: func @cube(
// CHECK-NOT: tosa.pow
// CHECK: %[[SQUARE:.*]] = tosa.mul %arg0, %arg0
// CHECK: tosa.mul %[[SQUARE]], %arg0
func.func @cube(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = aten.op "aten.pow.Tensor_Scalar"(%x) {self = #aten.operand<0>, exponent = 3}
      : (tensor<4xf32>) -> tensor<4xf32> loc("n")
  return %0 : tensor<4xf32>
}

// A constant result is widened to the shape of the node.
// CHECK-LABEL: func @power_zero(
// CHECK: dense<1.000000e+00>
// CHECK: return {{.*}} : tensor<4xf32>
func.func @power_zero(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = aten.op "aten.pow.Tensor_Scalar"(%x) {self = #aten.operand<0>, exponent = 0}
      : (tensor<4xf32>) -> tensor<4xf32> loc("n")
  return %0 : tensor<4xf32>
}

// The reciprocal stays unfolded, so that the JIT can divide exactly.
// CHECK-LABEL: func @divide_by_number(
// CHECK-NEXT: dense<7.000000e+00>
// CHECK-NEXT: tosa.identity
// CHECK-NEXT: tosa.reciprocal
func.func @divide_by_number(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = aten.op "aten.div.Scalar"(%x)
      {self = #aten.operand<0>, other = 7}
      : (tensor<4xf32>) -> tensor<4xf32> loc("n")
  return %0 : tensor<4xf32>
}

// It is exact, and needs no int64, which a flatbuffer cannot hold.
// CHECK-LABEL: func @remainder_of_floats(
// CHECK-NOT: xi64
// CHECK-COUNT-5: tosa.intdiv {{.*}} -> tensor<4xi32> loc(<n>)
// CHECK-NOT: xi64
func.func @remainder_of_floats(%x: tensor<4xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = aten.op "aten.remainder.Tensor"(%x, %y)
      {self = #aten.operand<0>, other = #aten.operand<1>}
      : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32> loc("n")
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func @remainder_by_a_power_of_two(
// CHECK: tosa.floor
// CHECK-NOT: tosa.intdiv
func.func @remainder_by_a_power_of_two(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = aten.op "aten.remainder.Scalar"(%x) {self = #aten.operand<0>, other = 2}
      : (tensor<4xf32>) -> tensor<4xf32> loc("n")
  return %0 : tensor<4xf32>
}
