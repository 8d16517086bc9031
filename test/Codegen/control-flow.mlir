// RUN: etymon-opt %s --etymon-outline-kernels --etymon-plan-memory --etymon-guard-kernels --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | FileCheck %s
// RUN: etymon-opt %s --etymon-codegen-pipeline --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | FileCheck %s --check-prefix=LLVM

// The branches and the calls keep their origins to the end.
// LLVM-LABEL: llvm.func internal @main
// LLVM: llvm.cond_br {{.*}}node = "while"
// LLVM: llvm.cond_br {{.*}}node = "if"
// LLVM: llvm.call @kernel{{.*}}node = "divide"

!t = tensor<2xi32>

// Work on weights leaves the loop, unless it may fault.
// CHECK-LABEL: func @prepare
// CHECK: call {{.*}} loc("weights")
// CHECK-NEXT: return

// The loop's state lives in the outputs, and the loop ends at a fault.
// CHECK-LABEL: func @main
// CHECK: memref.copy %arg0, %arg2
// CHECK-NEXT: memref.copy %arg1, %arg3
// CHECK-NEXT: scf.while
// CHECK: memref.load %arg2[]
// CHECK: call @etymon_get_fault
// CHECK: scf.condition
// CHECK: scf.if
// CHECK: call {{.*}}etymon.site = 1{{.*}} loc("divide")
// CHECK: } else {
// CHECK: call {{.*}}etymon.site = 2{{.*}} loc("add")
// CHECK-NEXT: } loc("if")
// CHECK: memref.copy %{{.*}}, %arg3
// CHECK: } loc("while")
func.func @main(%c: tensor<i1>, %x: !t) -> (tensor<i1>, !t) {
  %0:2 = "tosa.while_loop"(%c, %x) ({
  ^bb0(%more: tensor<i1>, %a: !t):
    tosa.yield %more : tensor<i1>
  }, {
  ^bb0(%more: tensor<i1>, %a: !t):
    %w = "tosa.const"() <{values = dense<[-1, 2]> : !t}> : () -> !t loc("w")
    %abs = tosa.abs %w : (!t) -> !t loc("weights")
    %1 = "tosa.cond_if"(%more) ({
      %2 = tosa.intdiv %w, %abs : (!t, !t) -> !t loc("divide")
      tosa.yield %2 : !t
    }, {
      %2 = tosa.add %a, %abs : (!t, !t) -> !t loc("add")
      tosa.yield %2 : !t
    }) : (tensor<i1>) -> !t loc("if")
    %stop = tosa.logical_not %more : (tensor<i1>) -> tensor<i1> loc("not")
    tosa.yield %stop, %1 : tensor<i1>, !t
  }) : (tensor<i1>, !t) -> (tensor<i1>, !t) loc("while")
  return %0#0, %0#1 : tensor<i1>, !t
}
