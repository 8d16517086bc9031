// RUN: etymon-opt %s --etymon-lower-reductions='vector-bits=128 vector-registers=16' --etymon-sink-reshapes \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

!in = tensor<6x4x8xf32>
!sum = tensor<6x4x1xf32>
!out = tensor<2x3x4xf32>

// The reshape passes a whole chain. An operand that is broadcast along the last
// dimensions takes the new shape too. Each op keeps its location.
// CHECK-LABEL: func @chain
// CHECK: %[[SUM:.*]] = linalg.generic
// CHECK: %[[BIAS:.*]] = tosa.reshape %arg1, {{.*}} -> tensor<1x4x1xf32>
// CHECK-NEXT: %[[ADD:.*]] = tosa.add %[[SUM]], %[[BIAS]] {{.*}} loc("add")
// CHECK-NEXT: %[[TANH:.*]] = tosa.tanh %[[ADD]] {{.*}} loc("tanh")
// CHECK: tosa.reshape %[[TANH]], {{.*}} -> tensor<2x3x4xf32> loc("tanh")
func.func @chain(%x: !in, %bias: tensor<1x1x4xf32>) -> !out {
  %shape = tosa.const_shape {values = dense<[2, 3, 4]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %0 = tosa.reduce_sum %x {axis = 2 : i32} : (!in) -> !sum
  %1 = tosa.reshape %0, %shape : (!sum, !tosa.shape<3>) -> !out
  %2 = tosa.add %1, %bias : (!out, tensor<1x1x4xf32>) -> !out loc("add")
  %3 = tosa.tanh %2 : (!out) -> !out loc("tanh")
  return %3 : !out
}

// No shape broadcasts the middle dimension once it is merged with the first.
// CHECK-LABEL: func @blocked
// CHECK: %[[VIEW:.*]] = tosa.reshape
// CHECK-NEXT: tosa.add %[[VIEW]], %arg1
func.func @blocked(%x: !in, %bias: tensor<1x3x1xf32>) -> !out {
  %shape = tosa.const_shape {values = dense<[2, 3, 4]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %0 = tosa.reduce_sum %x {axis = 2 : i32} : (!in) -> !sum
  %1 = tosa.reshape %0, %shape : (!sum, !tosa.shape<3>) -> !out
  %2 = tosa.add %1, %bias : (!out, tensor<1x3x1xf32>) -> !out
  return %2 : !out
}

// With no reduction before it, there is nothing to gain.
// CHECK-LABEL: func @no_reduction
// CHECK: %[[VIEW:.*]] = tosa.reshape
// CHECK-NEXT: tosa.tanh %[[VIEW]]
func.func @no_reduction(%x: !sum) -> !out {
  %shape = tosa.const_shape {values = dense<[2, 3, 4]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %0 = tosa.reshape %x, %shape : (!sum, !tosa.shape<3>) -> !out
  %1 = tosa.tanh %0 : (!out) -> !out
  return %1 : !out
}
