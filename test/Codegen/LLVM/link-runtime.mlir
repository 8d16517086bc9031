// RUN: etymon-opt %s --etymon-link-runtime --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// Kernels stay out of line, and their buffers do not alias.
// CHECK-LABEL: llvm.func internal @task(
// CHECK-SAME: !llvm.ptr {llvm.noalias}
// CHECK-SAME: no_inline
llvm.func @task(%begin: i64, %end: i64, %buffer: !llvm.ptr, %value: f32) attributes {sym_visibility = "private"} {
  llvm.return
}

// A parallel call hands the pool its bounds and a record of the rest.
// CHECK-LABEL: llvm.func internal @kernel(
// CHECK: %[[RECORD:.*]] = llvm.alloca {{.*}} x !llvm.struct<(ptr, f32)>
// CHECK-COUNT-2: llvm.store
// CHECK: %[[ENTRY:.*]] = llvm.mlir.addressof @task_entry
// CHECK-NEXT: llvm.call @etymon_{{.*}}parallel_for(%[[ENTRY]], %{{[0-9]+}}, %{{[0-9]+}}, %[[RECORD]]) {{.*}} loc("loop")
// CHECK-NOT: llvm.call
llvm.func @kernel(%buffer: !llvm.ptr) attributes {sym_visibility = "private"} {
  %begin = llvm.mlir.constant(0 : i64) : i64
  %end = llvm.mlir.constant(8 : i64) : i64
  %value = llvm.mlir.constant(1.0 : f32) : f32
  llvm.call @task(%begin, %end, %buffer, %value) {etymon.parallel} : (i64, i64, !llvm.ptr, f32) -> () loc("loop")
  llvm.return
}

// Each site is announced before it runs. The caller's inputs may alias.
// CHECK-LABEL: llvm.func internal @main(
// CHECK-NOT: noalias
// CHECK: %[[SITE:.*]] = llvm.mlir.constant(7 : i32)
// CHECK-NEXT: llvm.call @etymon_{{.*}}enter_site(%[[SITE]]) {{.*}} loc("site")
// CHECK-NEXT: llvm.call @kernel(
llvm.func @main(%input: !llvm.ptr, %output: !llvm.ptr) {
  llvm.call @kernel(%output) {etymon.site = 7 : i32} : (!llvm.ptr) -> () loc("site")
  llvm.return
}

// CHECK-LABEL: llvm.func internal @prepare(
llvm.func @prepare(%arena: !llvm.ptr) {
  llvm.return
}

// CHECK-LABEL: llvm.func internal @task_entry(
// CHECK: llvm.call @task(%arg0, %arg1,

// CHECK-LABEL: llvm.func @etymon_main(
// CHECK-NEXT: llvm.getelementptr %arg0[0]
// CHECK-NEXT: %[[INPUT:.*]] = llvm.load
// CHECK-NEXT: llvm.getelementptr %arg0[1]
// CHECK-NEXT: %[[OUTPUT:.*]] = llvm.load
// CHECK-NEXT: llvm.call @main(%[[INPUT]], %[[OUTPUT]])

// CHECK-LABEL: llvm.func @etymon_prepare(
// CHECK: llvm.call @prepare(
