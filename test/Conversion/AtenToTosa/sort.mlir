// RUN: etymon-opt %s --etymon-attach-provenance --etymon-convert-aten-to-tosa --etymon-verify-provenance \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | sed -Ef %S/../../Inputs/short-origins.sed | FileCheck %s --implicit-check-not=aten.
// RUN: etymon-opt %s --etymon-capture-pipeline | mlir-opt --tosa-validate=strict-op-spec-alignment -o /dev/null

// CHECK-LABEL: func @sort(
// CHECK: tosa.reduce_sum {{.*}} : (tensor<2x5x5xi32>)
// CHECK: tosa.scatter
// CHECK: tosa.gather
func.func @sort(%x: tensor<2x5xf32>) -> (tensor<2x5xf32>, tensor<2x5xi64>) {
  %0:2 = aten.op "aten.sort.default"(%x)
      {self = #aten.operand<0>, dim = -1, descending = false}
      : (tensor<2x5xf32>) -> (tensor<2x5xf32>, tensor<2x5xi64>) loc("n")
  return %0#0, %0#1 : tensor<2x5xf32>, tensor<2x5xi64>
}

// Blocks are sorted first, and then their winners.
// CHECK-LABEL: func @few_of_many(
// CHECK: tosa.reduce_sum {{.*}} : (tensor<8x128x128xi32>)
// CHECK: tosa.reduce_sum {{.*}} : (tensor<1x16x16xi32>)
func.func @few_of_many(%x: tensor<1000xf32>) -> (tensor<2xf32>, tensor<2xi64>) {
  %0:2 = aten.op "aten.topk.default"(%x)
      {self = #aten.operand<0>, k = 2, dim = 0, largest = true}
      : (tensor<1000xf32>) -> (tensor<2xf32>, tensor<2xi64>) loc("n")
  return %0#0, %0#1 : tensor<2xf32>, tensor<2xi64>
}
