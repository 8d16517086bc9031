// RUN: etymon-opt %s --etymon-track --etymon-merge-transposes --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | FileCheck %s

// CHECK-LABEL: func @tokens
// CHECK-NOT: tosa.transpose
// CHECK: tosa.reshape %arg0, {{.*}} loc(fused["back", "there", "flatten"
// CHECK-NOT: tosa.transpose
// CHECK: return
func.func @tokens(%x: tensor<1x2x3x4xf32>) -> tensor<1x6x4xf32> {
  %shape = tosa.const_shape {values = dense<[1, 4, 6]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %0 = tosa.transpose %x {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x2x3x4xf32>) -> tensor<1x4x2x3xf32> loc("there")
  %1 = tosa.reshape %0, %shape : (tensor<1x4x2x3xf32>, !tosa.shape<3>) -> tensor<1x4x6xf32> loc("flatten")
  %2 = tosa.transpose %1 {perms = array<i32: 0, 2, 1>} : (tensor<1x4x6xf32>) -> tensor<1x6x4xf32> loc("back")
  return %2 : tensor<1x6x4xf32>
}

// CHECK-LABEL: func @one_left
// CHECK: tosa.reshape %arg0, {{.*}} -> tensor<2x3x4xf32>
// CHECK-NEXT: tosa.transpose {{.*}} {perms = array<i32: 1, 0, 2>}
// CHECK-NEXT: return
func.func @one_left(%x: tensor<6x4xf32>) -> tensor<3x2x4xf32> {
  %shape = tosa.const_shape {values = dense<[4, 2, 3]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %0 = tosa.transpose %x {perms = array<i32: 1, 0>} : (tensor<6x4xf32>) -> tensor<4x6xf32>
  %1 = tosa.reshape %0, %shape : (tensor<4x6xf32>, !tosa.shape<3>) -> tensor<4x2x3xf32>
  %2 = tosa.transpose %1 {perms = array<i32: 2, 1, 0>} : (tensor<4x2x3xf32>) -> tensor<3x2x4xf32>
  return %2 : tensor<3x2x4xf32>
}

// This reshape joins elements that were not neighbours, and sizes may be unknown.
// CHECK-LABEL: func @kept
// CHECK-COUNT-4: tosa.transpose
func.func @kept(%x: tensor<6x4xf32>, %y: tensor<?x4xf32>) -> (tensor<8x3xf32>, tensor<?x4xf32>) {
  %shape = tosa.const_shape {values = dense<[3, 8]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.transpose %x {perms = array<i32: 1, 0>} : (tensor<6x4xf32>) -> tensor<4x6xf32>
  %1 = tosa.reshape %0, %shape : (tensor<4x6xf32>, !tosa.shape<2>) -> tensor<3x8xf32>
  %2 = tosa.transpose %1 {perms = array<i32: 1, 0>} : (tensor<3x8xf32>) -> tensor<8x3xf32>
  %3 = tosa.transpose %y {perms = array<i32: 1, 0>} : (tensor<?x4xf32>) -> tensor<4x?xf32>
  %4 = tosa.transpose %3 {perms = array<i32: 1, 0>} : (tensor<4x?xf32>) -> tensor<?x4xf32>
  return %2, %4 : tensor<8x3xf32>, tensor<?x4xf32>
}
