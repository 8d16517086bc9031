// RUN: etymon-opt %s --split-input-file --verify-diagnostics --etymon-open-regions --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | FileCheck %s

!t = tensor<2xf32>

// CHECK-LABEL: func @branch
// CHECK-NEXT: tosa.cond_if %arg0 : tensor<i1> -> tensor<2xf32> {
// CHECK-NEXT: tosa.abs %arg1 {{.*}} loc("abs")
// CHECK: tosa.yield %arg1
// CHECK-NEXT: } loc("if")
func.func @branch(%c: tensor<i1>, %x: !t) -> !t {
  %0 = "tosa.cond_if"(%c, %x) ({
  ^bb0(%a: !t):
    %1 = tosa.abs %a : (!t) -> !t loc("abs")
    tosa.yield %1 : !t
  }, {
  ^bb0(%a: !t):
    tosa.yield %a : !t
  }) : (tensor<i1>, !t) -> !t loc("if")
  return %0 : !t
}

// Only the sum changes from round to round.
// CHECK-LABEL: func @loop
// CHECK-NEXT: %[[SUM:.*]] = tosa.while_loop (%[[A:[a-z0-9]+]] = %arg1) :
// CHECK: tosa.yield %arg0
// CHECK: tosa.add %{{.*}}, %arg2 {{.*}} loc("add")
// CHECK: } loc("while")
// CHECK-NEXT: return %[[SUM]], %arg2
func.func @loop(%c: tensor<i1>, %x: !t, %y: !t) -> (!t, !t) {
  %0:3 = "tosa.while_loop"(%c, %x, %y) ({
  ^bb0(%more: tensor<i1>, %a: !t, %b: !t):
    tosa.yield %more : tensor<i1>
  }, {
  ^bb0(%more: tensor<i1>, %a: !t, %b: !t):
    %1 = tosa.add %a, %b : (!t, !t) -> !t loc("add")
    %2 = tosa.identity %b : (!t) -> !t
    tosa.yield %more, %1, %2 : tensor<i1>, !t, !t
  }) : (tensor<i1>, !t, !t) -> (tensor<i1>, !t, !t) loc("while")
  return %0#1, %0#2 : !t, !t
}

// -----

func.func @loose_types(%c: tensor<i1>, %x: tensor<2xf32>) {
  // expected-error @+1 {{region 0 of 'tosa.cond_if' must yield ('tensor<?xf32>')}}
  %0 = "tosa.cond_if"(%c) ({
    tosa.yield %x : tensor<2xf32>
  }, {
    tosa.yield %x : tensor<2xf32>
  }) : (tensor<i1>) -> tensor<?xf32>
  return
}
