// RUN: etymon-opt %s --etymon-attach-provenance --etymon-fold-descriptors --mlir-print-debuginfo \
// RUN:   --mlir-print-local-scope | FileCheck %s

!descriptor = !llvm.struct<(ptr, i64)>

// The body of a kernel is left to a tracked pass.
// CHECK-LABEL: llvm.func @kernel(
// CHECK-NEXT: llvm.getelementptr %arg0[0]
llvm.func @kernel(%buffer: !llvm.ptr) -> !llvm.ptr {
  %0 = llvm.getelementptr %buffer[0] : (!llvm.ptr) -> !llvm.ptr, i8
  llvm.return %0 : !llvm.ptr
}

// The first call gets the origin that no call has, and not that of the second.
// CHECK-LABEL: llvm.func @main(
// CHECK-NEXT: llvm.call @kernel(%arg0)
// CHECK-NOT: "second"
// CHECK-SAME: "first"
// CHECK-NOT: "second"
// CHECK-SAME: "weight"
// CHECK-NOT: "second"
// CHECK-NEXT: %[[VIEW:.*]] = llvm.getelementptr %arg0[64] {{.*}}"second"
// CHECK-NEXT: llvm.call @kernel(%[[VIEW]])
// CHECK-NOT: {{"first"|"weight"}}
// CHECK: llvm.return
llvm.func @main(%arena: !llvm.ptr) {
  %0 = llvm.mlir.poison : !descriptor loc("second")
  %1 = llvm.insertvalue %arena, %0[0] : !descriptor loc("second")
  %2 = llvm.extractvalue %1[0] : !descriptor loc("weight")
  %3 = llvm.call @kernel(%2) {etymon.site = 0 : i32} : (!llvm.ptr) -> !llvm.ptr loc("first")
  %offset = llvm.mlir.constant(64 : index) : i64 loc("second")
  %start = llvm.extractvalue %1[0] : !descriptor loc("second")
  %4 = llvm.getelementptr %start[%offset] : (!llvm.ptr, i64) -> !llvm.ptr, i8 loc("second")
  %5 = llvm.call @kernel(%4) {etymon.site = 1 : i32} : (!llvm.ptr) -> !llvm.ptr loc("second")
  llvm.return
}
