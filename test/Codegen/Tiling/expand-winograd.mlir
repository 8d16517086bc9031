// DEFINE: %{target} = 'vector-bits=256 vector-registers=16'
// RUN: etymon-opt %s --etymon-lower-reductions=%{target} | FileCheck %s --check-prefix=MARKED
// RUN: etymon-opt %s --etymon-codegen-pipeline=%{target} --mlir-print-ir-after=etymon-expand-winograd \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope -o /dev/null 2>&1 | FileCheck %s

// Weights that are an input would have to be transformed at each call.
// MARKED: etymon.winograd = {tile = 4
// MARKED-NOT: etymon.winograd

// There is a product for each of the 36 points, and a direct one on a branch.
// CHECK: call @kernel{{.*}}"fixed"
// CHECK-NOT: etymon.winograd
// CHECK: linalg.generic {{.*}} ins({{.*}} : memref<36x
// CHECK: vector.reduction <maxsi>
// CHECK: scf.if
// CHECK: linalg.generic {{.*}} ins({{.*}} : memref<4x576xf32
func.func @main(%x: tensor<1x30x30x64xf32>, %given: tensor<64x3x3x64xf32>) -> tensor<1x26x26x64xf32> {
  %w = "tosa.const"() <{values = dense<0.5> : tensor<64x3x3x64xf32>}> : () -> tensor<64x3x3x64xf32>
  %z = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.conv2d %x, %w, %z, %z, %z {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x30x30x64xf32>, tensor<64x3x3x64xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x28x28x64xf32> loc("fixed")
  %1 = tosa.conv2d %0, %given, %z, %z, %z {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x28x28x64xf32>, tensor<64x3x3x64xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x26x26x64xf32>
  return %1 : tensor<1x26x26x64xf32>
}
