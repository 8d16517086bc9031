// RUN: etymon-opt %s --etymon-convert-tosa --split-input-file --verify-diagnostics \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// Upstream's pass would fold this to -1.
// CHECK-LABEL: func @cast
// CHECK: arith.constant dense<true>
// CHECK: arith.uitofp {{.*}} : i1 to f32 loc("cast")
func.func @cast() -> tensor<2xf32> {
  %0 = "tosa.const"() <{values = dense<true> : tensor<2xi1>}> : () -> tensor<2xi1>
  %1 = tosa.cast %0 : (tensor<2xi1>) -> tensor<2xf32> loc("cast")
  return %1 : tensor<2xf32>
}

// -----

func.func @custom(%x: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @below {{failed to legalize operation 'tosa.custom'}}
  %0 = tosa.custom %x {domain_name = "npu", implementation_attrs = "", operator_name = "warp"}
      : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
