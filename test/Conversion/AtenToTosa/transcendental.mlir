// RUN: etymon-opt %s --etymon-attach-provenance --etymon-convert-aten-to-tosa --etymon-verify-provenance \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | sed -Ef %S/../../Inputs/short-origins.sed | FileCheck %s --implicit-check-not=aten.
// RUN: etymon-opt %s --etymon-capture-pipeline | mlir-opt --tosa-validate=strict-op-spec-alignment -o /dev/null

// CHECK-LABEL: func @tan(
// CHECK-NEXT: tosa.sin %arg0 {{.*}} loc(<n>)
// CHECK-NEXT: tosa.cos %arg0 {{.*}} loc(<n>)
// CHECK: tosa.mul {{.*}} loc(value<n>{shape = [4]})
func.func @tan(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = aten.op "aten.tan.default"(%x)
      {self = #aten.operand<0>}
      : (tensor<4xf32>) -> tensor<4xf32> loc("n")
  return %0 : tensor<4xf32>
}

// A power of two gives a whole number.
// CHECK-LABEL: func @log2(
// CHECK: tosa.pow
// CHECK: tosa.select {{.*}} loc(value<n>{shape = [4]})
func.func @log2(%x: tensor<4xi32>) -> tensor<4xf32> {
  %0 = aten.op "aten.log2.default"(%x)
      {self = #aten.operand<0>}
      : (tensor<4xi32>) -> tensor<4xf32> loc("n")
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func @narrow(
// CHECK-NEXT: tosa.cast %arg0 {{.*}} -> tensor<4xf32>
// CHECK-NOT: bf16
// CHECK: tosa.cast {{.*}} -> tensor<4xbf16> loc(value<n>{shape = [4]})
func.func @narrow(%x: tensor<4xbf16>) -> tensor<4xbf16> {
  %0 = aten.op "aten.atanh.default"(%x)
      {self = #aten.operand<0>}
      : (tensor<4xbf16>) -> tensor<4xbf16> loc("n")
  return %0 : tensor<4xbf16>
}
