// RUN: etymon-opt %s --etymon-attach-provenance --etymon-convert-aten-to-tosa --etymon-verify-provenance \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | sed -Ef %S/../../Inputs/short-origins.sed | FileCheck %s --implicit-check-not=aten.
// RUN: etymon-opt %s --etymon-capture-pipeline | mlir-opt --tosa-validate=strict-op-spec-alignment -o /dev/null

// CHECK-LABEL: func @bilinear(
// CHECK: dense<[4, 2, 4, 2]>
// CHECK: dense<-1>
// CHECK: tosa.resize {{.*}} {etymon.torch_taps = unit, mode = BILINEAR} {{.*}} loc(value<n>{permutation = [0, 3, 1, 2]
func.func @bilinear(%x: tensor<1x2x3x3xf32>) -> tensor<1x2x6x6xf32> {
  %0 = aten.op "aten.upsample_bilinear2d.vec"(%x)
      {input = #aten.operand<0>, align_corners = false, scale_factors = [2.0, 2.0]}
      : (tensor<1x2x3x3xf32>) -> tensor<1x2x6x6xf32> loc("n")
  return %0 : tensor<1x2x6x6xf32>
}

// PyTorch samples by the factor, which the sizes do not give back.
// CHECK-LABEL: func @uneven_factor(
// CHECK-NOT: tosa.resize
// CHECK: dense<{{\[\[}}0, 0, 1, 2, 2, 3, 4, 4]]>
// CHECK: tosa.gather
func.func @uneven_factor(%x: tensor<1x1x1x6xf32>) -> tensor<1x1x1x8xf32> {
  %0 = aten.op "aten.upsample_nearest2d.vec"(%x)
      {input = #aten.operand<0>, scale_factors = [1.0, 1.49]}
      : (tensor<1x1x1x6xf32>) -> tensor<1x1x1x8xf32> loc("n")
  return %0 : tensor<1x1x1x8xf32>
}
