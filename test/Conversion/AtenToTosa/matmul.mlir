// RUN: etymon-opt %s --etymon-attach-provenance --etymon-convert-aten-to-tosa --etymon-verify-provenance \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | sed -Ef %S/../../Inputs/short-origins.sed | FileCheck %s --implicit-check-not=aten.
// RUN: etymon-opt %s --etymon-capture-pipeline | mlir-opt --tosa-validate=strict-op-spec-alignment -o /dev/null

// TOSA wants a batch dimension.
// CHECK-LABEL: func @mm(
// CHECK: tosa.matmul {{.*}} : (tensor<1x2x3xf32>, tensor<1x3x4xf32>, {{.*}} loc(<n>)
// CHECK: tosa.reshape {{.*}} loc(value<n>{shape = [2, 4]})
func.func @mm(%x: tensor<2x3xf32>, %y: tensor<3x4xf32>) -> tensor<2x4xf32> {
  %0 = aten.op "aten.mm.default"(%x, %y) {self = #aten.operand<0>, mat2 = #aten.operand<1>}
      : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32> loc("n")
  return %0 : tensor<2x4xf32>
}

// CHECK-LABEL: func @bmm(
// CHECK-NOT: tosa.reshape
// CHECK: tosa.matmul %arg0, %arg1, {{.*}} loc(value<n>{shape = [5, 2, 4]})
func.func @bmm(%x: tensor<5x2x3xf32>, %y: tensor<5x3x4xf32>) -> tensor<5x2x4xf32> {
  %0 = aten.op "aten.bmm.default"(%x, %y) {self = #aten.operand<0>, mat2 = #aten.operand<1>}
      : (tensor<5x2x3xf32>, tensor<5x3x4xf32>) -> tensor<5x2x4xf32> loc("n")
  return %0 : tensor<5x2x4xf32>
}

// The sum is in f32.
// CHECK-LABEL: func @half(
// CHECK: tosa.matmul {{.*}} -> tensor<5x2x4xf32>
// CHECK-NEXT: tosa.cast {{.*}} -> tensor<5x2x4xbf16>
func.func @half(%x: tensor<5x2x3xbf16>, %y: tensor<5x3x4xbf16>) -> tensor<5x2x4xbf16> {
  %0 = aten.op "aten.bmm.default"(%x, %y) {self = #aten.operand<0>, mat2 = #aten.operand<1>}
      : (tensor<5x2x3xbf16>, tensor<5x3x4xbf16>) -> tensor<5x2x4xbf16> loc("n")
  return %0 : tensor<5x2x4xbf16>
}

// Factors of 1 cost nothing.
// CHECK-LABEL: func @addmm(
// CHECK: %[[PRODUCT:.*]] = tosa.matmul
// CHECK-NOT: tosa.mul
// CHECK: tosa.add %[[PRODUCT]], {{.*}} : (tensor<1x2x4xf32>, tensor<1x1x4xf32>)
func.func @addmm(%x: tensor<4xf32>, %y: tensor<2x3xf32>, %z: tensor<3x4xf32>) -> tensor<2x4xf32> {
  %0 = aten.op "aten.addmm.default"(%x, %y, %z) {self = #aten.operand<0>, mat1 = #aten.operand<1>, mat2 = #aten.operand<2>, beta = 1, alpha = 1}
      : (tensor<4xf32>, tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32> loc("n")
  return %0 : tensor<2x4xf32>
}

// The addend is not read at all, so a NaN in it does not spread.
// CHECK-LABEL: func @beta_zero(
// CHECK: %[[PRODUCT:.*]] = tosa.matmul
// CHECK: tosa.mul %[[PRODUCT]]
// CHECK-NOT: tosa.add
func.func @beta_zero(%x: tensor<4xf32>, %y: tensor<2x3xf32>, %z: tensor<3x4xf32>) -> tensor<2x4xf32> {
  %0 = aten.op "aten.addmm.default"(%x, %y, %z) {self = #aten.operand<0>, mat1 = #aten.operand<1>, mat2 = #aten.operand<2>, beta = 0, alpha = 2}
      : (tensor<4xf32>, tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32> loc("n")
  return %0 : tensor<2x4xf32>
}
