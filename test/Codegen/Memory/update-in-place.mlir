// RUN: etymon-opt %s --split-input-file --etymon-lower-variables --etymon-outline-kernels --etymon-update-in-place \
// RUN:   --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: func @main
// CHECK: call @[[KERNEL:[a-z0-9_]*]]({{.*}} loc("update")
// CHECK: func private @[[KERNEL]]({{.*}}tensor<1x8x4xf32> {etymon.in_place
!cache = tensor<1x8x4xf32>
tosa.variable @cache = dense<0.0> : !cache
func.func @main(%at: tensor<1x1xi32>, %row: tensor<1x1x4xf32>) {
  %0 = tosa.variable_read @cache : !cache
  %1 = tosa.scatter %0, %at, %row : (!cache, tensor<1x1xi32>, tensor<1x1x4xf32>) -> !cache loc("update")
  tosa.variable_write @cache, %1 : !cache
  return
}

// -----

// The old value is a result, so it must outlive the scatter.
// CHECK-LABEL: func @main
// CHECK-NOT: etymon.in_place
!cache = tensor<1x8x4xf32>
tosa.variable @cache = dense<0.0> : !cache
func.func @main(%at: tensor<1x1xi32>, %row: tensor<1x1x4xf32>) -> !cache {
  %0 = tosa.variable_read @cache : !cache
  %1 = tosa.scatter %0, %at, %row : (!cache, tensor<1x1xi32>, tensor<1x1x4xf32>) -> !cache
  tosa.variable_write @cache, %1 : !cache
  return %0 : !cache
}
