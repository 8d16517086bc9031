// RUN: etymon-opt %s --etymon-split-batch=cache-bytes=100 --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s
// RUN: etymon-opt %s --etymon-split-batch | FileCheck %s --check-prefix=SMALL
// RUN: etymon-opt %s --etymon-attach-provenance --etymon-track --etymon-split-batch=cache-bytes=100 \
// RUN:   --etymon-lower-reductions | FileCheck %s --check-prefix=PACKED

!whole = tensor<2x4x4x2xf32>

// The sum over the batch ends what can be split.
// CHECK: tosa.slice %arg0
// CHECK-COUNT-3: tosa.conv2d {{.*}} -> tensor<1x4x4x2xf32> loc("conv")
// CHECK: tosa.slice %arg0
// CHECK-COUNT-3: tosa.conv2d {{.*}} -> tensor<1x4x4x2xf32> loc("conv")
// CHECK-NEXT: tosa.concat {{.*}} -> tensor<2x4x4x2xf32> loc("conv")
// CHECK-NEXT: tosa.reduce_sum
// SMALL-NOT: tosa.concat
// SMALL: tosa.reduce_sum
// PACKED: tosa.const{{.*}} -> tensor<1x1x1x2x2xf32>
// PACKED-NOT: tosa.const{{.*}} -> tensor<1x1x1x2x2xf32>
func.func @main(%x: !whole) -> tensor<1x4x4x2xf32> {
  %w = "tosa.const"() <{values = dense<0.5> : tensor<2x1x1x2xf32>}> : () -> tensor<2x1x1x2xf32>
  %z = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.conv2d %x, %w, %z, %z, %z {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (!whole, tensor<2x1x1x2xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> !whole loc("conv")
  %1 = tosa.conv2d %0, %w, %z, %z, %z {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (!whole, tensor<2x1x1x2xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> !whole loc("conv")
  %2 = tosa.conv2d %1, %w, %z, %z, %z {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (!whole, tensor<2x1x1x2xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> !whole loc("conv")
  %3 = tosa.reduce_sum %2 {axis = 0 : i32} : (!whole) -> tensor<1x4x4x2xf32>
  return %3 : tensor<1x4x4x2xf32>
}
