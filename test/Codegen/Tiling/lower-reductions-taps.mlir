// RUN: etymon-opt %s --etymon-lower-reductions='vector-bits=128 vector-registers=16' --mlir-print-debuginfo \
// RUN:     --mlir-print-local-scope | FileCheck %s

!z = tensor<1xf32>
!image = tensor<1x8x8x64xf32>
!filter = tensor<64x3x3x64xf32>
!volume = tensor<1x4x16x16x64xf32>

// Only the middle line of the window meets the image, and its ends only in two
// columns each.
// CHECK-LABEL: func @dilated
// CHECK: } -> tensor<1x8x2x64xf32> loc("conv")
// CHECK: tosa.pad {{.*}} -> tensor<1x8x8x64xf32> loc("conv")
// CHECK: } -> tensor<1x8x8x64xf32> loc("conv")
// CHECK: } -> tensor<1x8x2x64xf32> loc("conv")
// CHECK-NOT: linalg.generic
func.func @dilated(%x: !image, %w: !filter) -> !image {
  %zero = "tosa.const"() {values = dense<0.0> : !z} : () -> !z
  %0 = tosa.conv2d %x, %w, %zero, %zero, %zero
      {acc_type = f32, dilation = array<i64: 12, 6>, pad = array<i64: 12, 12, 6, 6>, stride = array<i64: 1, 1>}
      : (!image, !filter, !z, !z, !z) -> !image loc("conv")
  return %0 : !image
}

// CHECK-LABEL: func @ordinary
// CHECK: linalg.generic {{.*}} : tensor<1x10x10x64xf32>,
// CHECK-NOT: linalg.generic
func.func @ordinary(%x: !image, %w: !filter) -> !image {
  %zero = "tosa.const"() {values = dense<0.0> : !z} : () -> !z
  %0 = tosa.conv2d %x, %w, %zero, %zero, %zero
      {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}
      : (!image, !filter, !z, !z, !z) -> !image
  return %0 : !image
}

// The frames that a plane of the window meets are a batch of images.
// CHECK-LABEL: func @volume
// CHECK: outs({{.*}} : tensor<3x16x16x64xf32>) {{.*}}etymon.winograd
// CHECK: outs({{.*}} : tensor<4x16x16x64xf32>) {{.*}}etymon.winograd
// CHECK: outs({{.*}} : tensor<3x16x16x64xf32>) {{.*}}etymon.winograd
func.func @volume(%x: !volume) -> !volume {
  %zero = "tosa.const"() {values = dense<0.0> : !z} : () -> !z
  %w = "tosa.const"() {values = dense<1.0> : tensor<64x3x3x3x64xf32>} : () -> tensor<64x3x3x3x64xf32>
  %0 = tosa.conv3d %x, %w, %zero, %zero, %zero
      {acc_type = f32, dilation = array<i64: 1, 1, 1>, pad = array<i64: 1, 1, 1, 1, 1, 1>, stride = array<i64: 1, 1, 1>}
      : (!volume, tensor<64x3x3x3x64xf32>, !z, !z, !z) -> !volume
  return %0 : !volume
}
