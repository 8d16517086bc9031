// RUN: etymon-opt %s --etymon-attach-provenance --etymon-convert-aten-to-tosa --etymon-verify-provenance \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | sed -Ef %S/../../Inputs/short-origins.sed | FileCheck %s --implicit-check-not=aten.
// RUN: etymon-opt %s --etymon-capture-pipeline | mlir-opt --tosa-validate=strict-op-spec-alignment -o /dev/null

// CHECK-LABEL: func @euclidean(
// CHECK: tosa.sub {{.*}} -> tensor<2x3x5xf32>
// CHECK: tosa.reduce_sum
// CHECK: tosa.rsqrt
func.func @euclidean(%x: tensor<2x5xf32>, %y: tensor<3x5xf32>) -> tensor<2x3xf32> {
  %0 = aten.op "aten._cdist_forward.default"(%x, %y)
      {x1 = #aten.operand<0>, x2 = #aten.operand<1>, p = 2.0}
      : (tensor<2x5xf32>, tensor<3x5xf32>) -> tensor<2x3xf32> loc("n")
  return %0 : tensor<2x3xf32>
}

// CHECK-LABEL: func @pairs(
// CHECK: tosa.reduce_max
// CHECK: dense<{{\[\[}}1, 2, 5]]>
func.func @pairs(%x: tensor<3x5xf32>) -> tensor<3xf32> {
  %0 = aten.op "aten._pdist_forward.default"(%x)
      {self = #aten.operand<0>, p = 0x7FF0000000000000 : f64}
      : (tensor<3x5xf32>) -> tensor<3xf32> loc("n")
  return %0 : tensor<3xf32>
}
