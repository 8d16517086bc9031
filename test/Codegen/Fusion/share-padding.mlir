// RUN: etymon-opt %s --etymon-share-padding --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

!t = tensor<4x8xf32>
!padded = tensor<7x8xf32>

// Each other user gets a slice of its own, at its own location, also one that
// came before the pad.
// CHECK-LABEL: func @shared
// CHECK: %[[X:.*]] = tosa.exp
// CHECK: %[[PAD:.*]] = tosa.pad %[[X]], {{.*}} loc("pad")
// CHECK: %[[START:.*]] = tosa.const_shape {values = dense<[1, 0]>
// CHECK: %[[A:.*]] = tosa.slice %[[PAD]], %[[START]], {{.*}} loc("abs")
// CHECK-NEXT: tosa.abs %[[A]]
// CHECK: %[[B:.*]] = tosa.slice %[[PAD]], {{.*}} loc("tanh")
// CHECK-NEXT: tosa.tanh %[[B]]
func.func @shared(%x: !t) -> (!t, !padded, !t) {
  %0 = tosa.exp %x : (!t) -> !t
  %1 = tosa.abs %0 : (!t) -> !t loc("abs")
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %sides = tosa.const_shape {values = dense<[1, 2, 0, 0]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %2 = tosa.pad %0, %sides, %zero : (!t, !tosa.shape<4>, tensor<1xf32>) -> !padded loc("pad")
  %3 = tosa.tanh %0 : (!t) -> !t loc("tanh")
  return %1, %2, %3 : !t, !padded, !t
}

// An output would need a copy, and an input has no kernel for the pad to join.
// CHECK-LABEL: func @left
// CHECK-NOT: tosa.slice
func.func @left(%x: !t) -> (!t, !padded, !padded) {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %sides = tosa.const_shape {values = dense<[1, 2, 0, 0]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %0 = tosa.exp %x : (!t) -> !t
  %1 = tosa.pad %0, %sides, %zero : (!t, !tosa.shape<4>, tensor<1xf32>) -> !padded
  %2 = tosa.pad %x, %sides, %zero : (!t, !tosa.shape<4>, tensor<1xf32>) -> !padded
  return %0, %1, %2 : !t, !padded, !padded
}
