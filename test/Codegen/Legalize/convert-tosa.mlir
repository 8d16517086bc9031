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

// CHECK-LABEL: func @tiles
// CHECK: linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (0, d1)>,
// CHECK: } -> tensor<3x2xf32> loc("broadcast")
// CHECK-NOT: tensor.collapse_shape
// CHECK: } -> tensor<1x1x3x2xf32> loc("repeat")
func.func @tiles(%x: tensor<1x2xf32>) -> (tensor<3x2xf32>, tensor<1x6xf32>) {
  %down = tosa.const_shape {values = dense<[3, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %across = tosa.const_shape {values = dense<[1, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.tile %x, %down : (tensor<1x2xf32>, !tosa.shape<2>) -> tensor<3x2xf32> loc("broadcast")
  %1 = tosa.tile %x, %across : (tensor<1x2xf32>, !tosa.shape<2>) -> tensor<1x6xf32> loc("repeat")
  return %0, %1 : tensor<3x2xf32>, tensor<1x6xf32>
}

// -----

func.func @custom(%x: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @below {{failed to legalize operation 'tosa.custom'}}
  %0 = tosa.custom %x {domain_name = "npu", implementation_attrs = "", operator_name = "warp"}
      : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
