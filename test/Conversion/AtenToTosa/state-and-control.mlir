// RUN: etymon-opt %s --split-input-file --etymon-convert-aten-to-tosa --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

!t = tensor<2xf32>

// CHECK: tosa.variable @count = dense<1.0{{.*}}> : tensor<2xf32>
// CHECK-LABEL: func @state
// CHECK: %[[OLD:.*]] = tosa.variable_read @count {{.*}}"read"
// CHECK: %[[NEW:.*]] = tosa.abs %[[OLD]] {{.*}}"abs"
// CHECK: tosa.variable_write @count, %[[NEW]] {{.*}}"write"
func.func @state() -> !t {
  %0 = aten.read_state "count" = dense<1.0> : !t loc("read")
  %1 = aten.op "aten.abs.default"(%0) {self = #aten.operand<0>} : (!t) -> !t loc("abs")
  aten.write_state "count", %1 : !t loc("write")
  return %1 : !t
}

// -----

!t = tensor<2xf32>

// CHECK-LABEL: func @branch
// CHECK: tosa.cond_if
// CHECK: tosa.abs {{.*}}"abs"
// CHECK: } else {
// CHECK: tosa.yield
// CHECK-NEXT: } loc({{.*}}"cond"
func.func @branch(%is_set: tensor<i1>, %x: !t) -> !t {
  %0 = aten.cond(%is_set : tensor<i1>) -> (!t) {
    %1 = aten.op "aten.abs.default"(%x) {self = #aten.operand<0>} : (!t) -> !t loc("abs")
    aten.yield %1 : !t
  } else {
    aten.yield %x : !t
  } loc("cond")
  return %0 : !t
}

// -----

!b = tensor<i1>

// CHECK-LABEL: func @loop
// CHECK: tosa.while_loop
// CHECK: } do {
// CHECK: tosa.logical_not {{.*}}"not"
// CHECK: } loc({{.*}}"while"
func.func @loop(%x: !b) -> !b {
  %0 = aten.while_loop(%x) : (!b) -> (!b) {
  ^bb0(%now: !b):
    aten.yield %now : !b
  } do {
  ^bb0(%now: !b):
    %1 = aten.op "aten.logical_not.default"(%now) {self = #aten.operand<0>} : (!b) -> !b loc("not")
    aten.yield %1 : !b
  } loc("while")
  return %0 : !b
}
