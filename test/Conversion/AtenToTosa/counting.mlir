// RUN: etymon-opt %s --etymon-attach-provenance --etymon-convert-aten-to-tosa --etymon-verify-provenance \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | sed -Ef %S/../../Inputs/short-origins.sed | FileCheck %s --implicit-check-not=aten.
// RUN: etymon-opt %s --etymon-capture-pipeline | mlir-opt --tosa-validate=strict-op-spec-alignment -o /dev/null

// CHECK-LABEL: func @search(
// CHECK: tosa.greater_equal {{.*}} -> tensor<1x5x6xi1> loc(<n>)
// CHECK: tosa.reduce_sum
// CHECK: -> tensor<2x3xi64> loc(value<n>{shape = [2, 3]})
func.func @search(%x: tensor<2x3xf32>, %y: tensor<5xf32>) -> tensor<2x3xi64> {
  %0 = aten.op "aten.bucketize.Tensor"(%x, %y) {self = #aten.operand<0>, boundaries = #aten.operand<1>, right = true}
      : (tensor<2x3xf32>, tensor<5xf32>) -> tensor<2x3xi64> loc("n")
  return %0 : tensor<2x3xi64>
}

// Without a range, that of the data counts.
// CHECK-LABEL: func @histogram(
// CHECK: tosa.reduce_min
// CHECK: tosa.reduce_max
// CHECK: tosa.equal {{.*}} -> tensor<7x4xi1>
func.func @histogram(%x: tensor<7xf32>) -> tensor<4xf32> {
  %0 = aten.op "aten.histc.default"(%x) {self = #aten.operand<0>, min = 0, max = 0}
      : (tensor<7xf32>) -> tensor<4xf32> loc("n")
  return %0 : tensor<4xf32>
}
