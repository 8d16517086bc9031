// RUN: etymon-opt %s --split-input-file --verify-diagnostics --etymon-open-regions --etymon-lower-variables \
// RUN:   --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// A read after a write sees what was written.
// CHECK-NOT: tosa.variable
// CHECK: func @main(%[[X:[^:]*]]: {{.*}}, %[[OLD:[^:]*]]: tensor<2xf32> {etymon.state
// CHECK-NEXT: %[[NEW:.*]] = tosa.add %[[OLD]], %[[X]] {{.*}} loc("add")
// CHECK-NEXT: return %[[NEW]], %[[NEW]]
!t = tensor<2xf32>
tosa.variable @sum = dense<0.0> : !t
func.func @main(%x: !t) -> !t {
  %0 = tosa.variable_read @sum : !t
  %1 = tosa.add %0, %x : (!t, !t) -> !t loc("add")
  tosa.variable_write @sum, %1 : !t
  %2 = tosa.variable_read @sum : !t
  return %2 : !t
}

// -----

// The branch that does not write passes the old value on.
// CHECK: func @main(%{{[^:]*}}: tensor<i1> {{.*}}, %[[X:[^:]*]]: {{.*}}, %[[OLD:[^:]*]]: tensor<2xf32> {etymon.state
// CHECK: %[[IF:.*]]:2 = tosa.cond_if
// CHECK-NEXT: tosa.yield %[[X]], %[[X]]
// CHECK: tosa.yield %[[X]], %[[OLD]]
// CHECK-NEXT: } loc("if")
// CHECK-NEXT: return %[[IF]]#0, %[[IF]]#1
!t = tensor<2xf32>
tosa.variable @last = dense<0.0> : !t
func.func @main(%is_set: tensor<i1>, %x: !t) -> !t {
  %0 = tosa.cond_if %is_set : tensor<i1> -> !t {
    tosa.variable_write @last, %x : !t
    tosa.yield %x : !t
  } else {
    tosa.yield %x : !t
  } loc("if")
  return %0 : !t
}

// -----

tosa.variable @sum = dense<0.0> : tensor<2xf32>
// expected-error @below {{must be the only function, and one block}}
func.func @main() -> tensor<2xf32> {
  %0 = tosa.variable_read @sum : tensor<2xf32>
  return %0 : tensor<2xf32>
}
func.func private @other() {
  return
}
