// RUN: etymon-opt %s --etymon-attach-provenance --etymon-convert-aten-to-tosa --etymon-verify-provenance \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | sed -Ef %S/../../Inputs/short-origins.sed | FileCheck %s --implicit-check-not=aten.
// RUN: etymon-opt %s --etymon-capture-pipeline | mlir-opt --tosa-validate=strict-op-spec-alignment -o /dev/null

// The op that holds the result gets the value mark.
// CHECK-LABEL: func @relu(
// CHECK-NEXT: tosa.clamp %arg0 {max_val = 0x7F800000 : f32, min_val = 0.000000e+00 : f32} {{.*}} loc(value<n>{shape = [4]})
func.func @relu(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = aten.op "aten.relu.default"(%x) {self = #aten.operand<0>}
      : (tensor<4xf32>) -> tensor<4xf32> loc("n")
  return %0 : tensor<4xf32>
}

// TOSA clamps no i32.
// CHECK-LABEL: func @relu_of_integers(
// CHECK-NOT: tosa.clamp
// CHECK: tosa.maximum %arg0
func.func @relu_of_integers(%x: tensor<4xi32>) -> tensor<4xi32> {
  %0 = aten.op "aten.relu.default"(%x) {self = #aten.operand<0>}
      : (tensor<4xi32>) -> tensor<4xi32> loc("n")
  return %0 : tensor<4xi32>
}

// Narrow floats are computed in f32, and only the final cast holds the result.
// CHECK-LABEL: func @half(
// CHECK-NEXT: tosa.cast {{.*}} -> tensor<4xf32> loc(<n>)
// CHECK-NEXT: tosa.sigmoid {{.*}} loc(<n>)
// CHECK-NEXT: tosa.cast {{.*}} -> tensor<4xf16> loc(value<n>{shape = [4]})
func.func @half(%x: tensor<4xf16>) -> tensor<4xf16> {
  %0 = aten.op "aten.sigmoid.default"(%x) {self = #aten.operand<0>}
      : (tensor<4xf16>) -> tensor<4xf16> loc("n")
  return %0 : tensor<4xf16>
}

// A product with rsqrt would make NaN of 0.
// CHECK-LABEL: func @sqrt(
// CHECK-NEXT: %[[R:.*]] = tosa.rsqrt %arg0
// CHECK-NEXT: tosa.reciprocal %[[R]]
func.func @sqrt(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = aten.op "aten.sqrt.default"(%x) {self = #aten.operand<0>}
      : (tensor<4xf32>) -> tensor<4xf32> loc("n")
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func @floor_of_integers(
// CHECK-NEXT: tosa.identity %arg0 {{.*}} loc(value<n>{shape = [4]})
// CHECK-NEXT: return
func.func @floor_of_integers(%x: tensor<4xi32>) -> tensor<4xi32> {
  %0 = aten.op "aten.floor.default"(%x) {self = #aten.operand<0>}
      : (tensor<4xi32>) -> tensor<4xi32> loc("n")
  return %0 : tensor<4xi32>
}

// A bound of None is infinite.
// CHECK-LABEL: func @clamp_one_side(
// CHECK-NEXT: tosa.clamp %arg0 {max_val = 6.000000e+00 : f32, min_val = 0xFF800000 : f32}
func.func @clamp_one_side(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = aten.op "aten.clamp.default"(%x) {self = #aten.operand<0>, min = unit, max = 6}
      : (tensor<4xf32>) -> tensor<4xf32> loc("n")
  return %0 : tensor<4xf32>
}

// With crossed bounds the upper one wins, so it is applied last.
// CHECK-LABEL: func @clamp_crossed(
// CHECK-NOT: tosa.clamp
// CHECK: %[[LOW:.*]] = tosa.maximum %arg0
// CHECK: tosa.minimum %[[LOW]]
func.func @clamp_crossed(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = aten.op "aten.clamp.default"(%x) {self = #aten.operand<0>, min = 2.0, max = 1.0}
      : (tensor<4xf32>) -> tensor<4xf32> loc("n")
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func @leaky_relu(
// CHECK: %[[POSITIVE:.*]] = tosa.greater %arg0
// CHECK: dense<2.500000e-01>
// CHECK: %[[SCALED:.*]] = tosa.mul %arg0
// CHECK-NEXT: tosa.select %[[POSITIVE]], %arg0, %[[SCALED]]
func.func @leaky_relu(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = aten.op "aten.leaky_relu.default"(%x) {self = #aten.operand<0>, negative_slope = 0.25}
      : (tensor<4xf32>) -> tensor<4xf32> loc("n")
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func @gelu(
// CHECK-NOT: tosa.tanh
// CHECK: tosa.erf {{.*}} loc(<n>)
// CHECK-NOT: tosa.tanh
func.func @gelu(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = aten.op "aten.gelu.default"(%x) {self = #aten.operand<0>, approximate = "none"}
      : (tensor<4xf32>) -> tensor<4xf32> loc("n")
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func @gelu_tanh(
// CHECK-NOT: tosa.erf
// CHECK: tosa.tanh
// CHECK-NOT: tosa.erf
func.func @gelu_tanh(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = aten.op "aten.gelu.default"(%x) {self = #aten.operand<0>, approximate = "tanh"}
      : (tensor<4xf32>) -> tensor<4xf32> loc("n")
  return %0 : tensor<4xf32>
}
