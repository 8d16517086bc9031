// RUN: etymon-translate --export-tosa %s -o %t.tosa
// RUN: etymon-translate --import-tosa %t.tosa | FileCheck %s

// CHECK-NOT: @helper
func.func private @helper(%x: tensor<f64>) -> tensor<f64> {
  return %x : tensor<f64>
}

// CHECK-LABEL: func.func @main(
func.func @forward(%x: tensor<f32>, %unused: tensor<2xi8>, %go: tensor<i1>)
    -> (tensor<f32>, tensor<f32>, tensor<f32>) {
  %limit = "tosa.const"() {values = dense<9.0> : tensor<f32>} : () -> tensor<f32>

  // A branch gets outer values as inputs, and its own copy of a constant.
  // CHECK: %[[IF:.*]] = tosa.cond_if %arg2 (%[[X:.*]] = %arg0)
  // CHECK: %[[LIMIT:.*]] = "tosa.const"() <{values = dense<9.0
  // CHECK: tosa.minimum %[[X]], %[[LIMIT]]
  // CHECK: else
  // CHECK: %[[SAME:.*]] = tosa.identity %[[X]]
  // CHECK: tosa.yield %[[SAME]]
  %0 = tosa.cond_if %go : tensor<i1> -> tensor<f32> {
    %less = tosa.minimum %x, %limit : (tensor<f32>, tensor<f32>) -> tensor<f32>
    tosa.yield %less : tensor<f32>
  } else {
    tosa.yield %x : tensor<f32>
  }

  // A loop carries them around.
  // CHECK: %[[LOOP:.*]]:2 = tosa.while_loop (%[[SUM:.*]] = %[[IF]], %[[STEP:.*]] = %arg0)
  // CHECK: do
  // CHECK: %[[NEXT:.*]] = tosa.add %[[SUM]], %[[STEP]]
  // CHECK: %[[KEPT:.*]] = tosa.identity %[[STEP]]
  // CHECK: tosa.yield %[[NEXT]], %[[KEPT]]
  %1 = tosa.while_loop (%sum = %0) : (tensor<f32>) -> tensor<f32> {
    %more = tosa.greater %limit, %sum : (tensor<f32>, tensor<f32>) -> tensor<i1>
    tosa.yield %more : tensor<i1>
  } do {
  ^bb0(%sum: tensor<f32>):
    %next = tosa.add %sum, %x : (tensor<f32>, tensor<f32>) -> tensor<f32>
    tosa.yield %next : tensor<f32>
  }

  // Each output has an operator of its own, and each input a user.
  // CHECK: %[[INPUT:.*]] = tosa.identity %arg0
  // CHECK: %[[AGAIN:.*]] = tosa.identity %[[LOOP]]#0
  // CHECK: tosa.identity %arg1
  // CHECK: return %[[LOOP]]#0, %[[INPUT]], %[[AGAIN]]
  return %1, %x, %1 : tensor<f32>, tensor<f32>, tensor<f32>
}
