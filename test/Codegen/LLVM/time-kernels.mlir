// RUN: etymon-opt %s --etymon-time-kernels --split-input-file --verify-diagnostics \
// RUN:   --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// CHECK-DAG: llvm.func @etymon_start_kernel()
// CHECK-DAG: llvm.func @etymon_stop_kernel(i32)
llvm.func @task()

// A kernel's body is shared, so it holds no probe.
// CHECK-LABEL: llvm.func @kernel(
// CHECK-NEXT: llvm.call @task()
// CHECK-NEXT: llvm.return
llvm.func @kernel(%buffer: !llvm.ptr) {
  llvm.call @task() : () -> ()
  llvm.return
}

// Each call is timed under its own site, in whichever block, and the probes take its location.
// CHECK-LABEL: llvm.func @main(
// CHECK-NEXT: llvm.call @etymon_start_kernel() {{.*}} loc("first")
// CHECK-NEXT: llvm.call @kernel(%arg0) {etymon.site = 3 : i32}
// CHECK-NEXT: %[[FIRST:.*]] = llvm.mlir.constant(3 : i32) : i32 loc("first")
// CHECK-NEXT: llvm.call @etymon_stop_kernel(%[[FIRST]]) {{.*}} loc("first")
// CHECK: ^bb1:
// CHECK-NEXT: llvm.call @etymon_start_kernel() {{.*}} loc("second")
// CHECK-NEXT: llvm.call @kernel(%arg0) {etymon.site = 4 : i32}
// CHECK-NEXT: %[[SECOND:.*]] = llvm.mlir.constant(4 : i32)
// CHECK-NEXT: llvm.call @etymon_stop_kernel(%[[SECOND]]) {{.*}} loc("second")
// CHECK-NEXT: llvm.cond_br
llvm.func @main(%buffer: !llvm.ptr, %again: i1) {
  llvm.call @kernel(%buffer) {etymon.site = 3 : i32} : (!llvm.ptr) -> () loc("first")
  llvm.br ^loop
^loop:
  llvm.call @kernel(%buffer) {etymon.site = 4 : i32} : (!llvm.ptr) -> () loc("second")
  llvm.cond_br %again, ^loop, ^end
^end:
  llvm.return
}

// -----

// Without a site nothing is declared.
// CHECK-LABEL: module @untimed
// CHECK-NOT: etymon_
module @untimed {
  llvm.func @main() {
    llvm.return
  }
}

// -----

// expected-error @below {{redefinition of reserved function 'etymon_stop_kernel'}}
llvm.func @etymon_stop_kernel(f32)

llvm.func @main() {
  llvm.call @main() {etymon.site = 0 : i32} : () -> ()
  llvm.return
}
