// Our own pipelines lose nothing, with no flag for tracking.
// REQUIRES: full-build
// RUN: etymon-opt %S/../Pipelines/capture-pipeline.mlir --etymon-capture-pipeline --etymon-audit-strict -o /dev/null 2>&1 | FileCheck %s
// RUN: etymon-opt %s --etymon-capture-pipeline --etymon-codegen-pipeline --etymon-audit-strict -o /dev/null 2>&1 | FileCheck %s
// RUN: etymon-opt %s --etymon-capture-pipeline --etymon-codegen-pipeline=debug=true --etymon-audit-strict -o /dev/null 2>&1 | FileCheck %s
// CHECK: etymon audit: no findings in {{[1-9][0-9]*}} passes

!t = tensor<1x8x8xf32>

func.func @main(%x: !t, %y: !t) -> (!t, !t) {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32> loc("zero")
  %0 = tosa.abs %x : (!t) -> !t loc("abs1")
  %1 = tosa.abs %x : (!t) -> !t loc("abs2")
  %2 = tosa.transpose %1 {perms = array<i32: 0, 2, 1>} : (!t) -> !t loc("transpose")
  %3 = tosa.matmul %0, %2, %zero, %zero : (!t, !t, tensor<1xf32>, tensor<1xf32>) -> !t loc("product")
  %4 = tosa.add %3, %y : (!t, !t) -> !t loc("sum")
  %5 = tosa.tanh %4 : (!t) -> !t loc("tanh")
  %6 = tosa.exp %4 : (!t) -> !t loc("spare")
  %7 = tosa.abs %y : (!t) -> !t loc("shared_kernel")
  return %5, %7 : !t, !t
}
