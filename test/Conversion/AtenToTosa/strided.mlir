// RUN: etymon-opt %s --etymon-attach-provenance --etymon-convert-aten-to-tosa --etymon-verify-provenance \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | sed -Ef %S/../../Inputs/short-origins.sed | FileCheck %s --implicit-check-not=aten.
// RUN: etymon-opt %s --etymon-capture-pipeline | mlir-opt --tosa-validate=strict-op-spec-alignment -o /dev/null

// CHECK-LABEL: func @windows(
// CHECK: dense<{{\[\[}}0], [2]]>
// CHECK: dense<{{\[\[}}0, 1, 2]]>
// CHECK: tosa.gather
func.func @windows(%x: tensor<5xf32>) -> tensor<2x3xf32> {
  %0 = aten.op "aten.as_strided.default"(%x)
      {self = #aten.operand<0>, size = [2, 3], stride = [2, 1]}
      : (tensor<5xf32>) -> tensor<2x3xf32> loc("n")
  return %0 : tensor<2x3xf32>
}

// CHECK-LABEL: func @storage_of_transposed(
// CHECK-NEXT: tosa.transpose %arg0
// CHECK-NOT: tosa.gather
// CHECK: return
func.func @storage_of_transposed(%x: tensor<2x3xf32>) -> tensor<6xf32> {
  %0 = aten.op "aten.as_strided.default"(%x)
      {self = #aten.operand<0>, size = [6], stride = [1], self_stride = [1, 2], self_offset = 4}
      : (tensor<2x3xf32>) -> tensor<6xf32> loc("n")
  return %0 : tensor<6xf32>
}

// CHECK-LABEL: func @diagonal(
// CHECK: dense<[0, 4]>
// CHECK: tosa.gather
func.func @diagonal(%x: tensor<3x3xf32>) -> tensor<2xf32> {
  %0 = aten.op "aten.diagonal.default"(%x)
      {self = #aten.operand<0>, offset = 1, dim1 = 0, dim2 = 1}
      : (tensor<3x3xf32>) -> tensor<2xf32> loc("n")
  return %0 : tensor<2xf32>
}
