// RUN: etymon-opt %s --etymon-isolate-regions --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

!t = tensor<2xf32>
!b = tensor<i1>

// CHECK-LABEL: func @branch
// CHECK: tosa.cond_if %arg0 (%[[X:[^ ]*]] = %arg1)
// CHECK: %[[ONE:.*]] = "tosa.const"{{.*}} loc("one")
// CHECK-NEXT: tosa.add %[[X]], %[[ONE]] {{.*}} loc("add")
// CHECK: } loc("if")
func.func @branch(%is_set: !b, %x: !t) -> !t {
  %one = "tosa.const"() <{values = dense<1.0> : !t}> : () -> !t loc("one")
  %0 = tosa.cond_if %is_set : !b -> !t {
    %1 = tosa.add %x, %one : (!t, !t) -> !t loc("add")
    tosa.yield %1 : !t
  } else {
    tosa.yield %x : !t
  } loc("if")
  return %0 : !t
}

// CHECK-LABEL: func @loop
// CHECK: %[[LOOP:.*]]:2 = tosa.while_loop (%{{.*}} = %arg0, %{{.*}} = %arg1)
// CHECK: ^bb0(%[[NOW:[^:]*]]: {{.*}}, %[[MASK:[^:]*]]: {{.*}}):
// CHECK-NEXT: %[[NEXT:.*]] = tosa.logical_and %[[NOW]], %[[MASK]] {{.*}} loc("and")
// CHECK-NEXT: tosa.yield %[[NEXT]], %[[MASK]]
// CHECK: return %[[LOOP]]#0
func.func @loop(%x: !b, %mask: !b) -> !b {
  %0 = tosa.while_loop (%now = %x) : (!b) -> !b {
    tosa.yield %now : !b
  } do {
  ^bb0(%now: !b):
    %1 = tosa.logical_and %now, %mask : (!b, !b) -> !b loc("and")
    tosa.yield %1 : !b
  } loc("while")
  return %0 : !b
}
