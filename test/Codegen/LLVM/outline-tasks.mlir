// RUN: etymon-opt %s --etymon-outline-tasks --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// The task takes the bounds first. Constants and views are made again inside,
// so it gets the whole buffer; other values are passed.
// CHECK-LABEL: func private @kernel_task
// CHECK-SAME: (%[[BEGIN:.*]]: index loc(unknown), %[[END:.*]]: index loc(unknown), %[[VALUE:.*]]: f32 loc(unknown), %[[WHOLE:.*]]: memref<2x4xf32> loc(unknown))
// CHECK: %[[FLAT:.*]] = memref.collapse_shape %[[WHOLE]]
// CHECK: scf.for %{{.*}} = %[[BEGIN]] to %[[END]]
// CHECK-NEXT: memref.store %[[VALUE]], %[[FLAT]]{{.*}} loc("store")
// CHECK-NEXT: } loc("loop")
// CHECK-LABEL: func @kernel(
// CHECK-NOT: {{scf.for|collapse_shape|constant 1 }}
// CHECK: call @kernel_task(%c0, %c8, %arg1, %arg0) {etymon.parallel} {{.*}} loc("loop")
func.func @kernel(%buffer: memref<2x4xf32>, %value: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %flat = memref.collapse_shape %buffer [[0, 1]] : memref<2x4xf32> into memref<8xf32>
  scf.for %i = %c0 to %c8 step %c1 {
    memref.store %value, %flat[%i] : memref<8xf32> loc("store")
  } {etymon.parallel} loc("loop")
  return
}

// A loop stays if it is not marked, or if a cut could miss its step.
// CHECK-LABEL: func @left(
// CHECK-COUNT-2: scf.for
// CHECK-NOT: call
func.func @left(%begin: index, %end: index) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.for %i = %begin to %end step %c1 {
  }
  scf.for %i = %begin to %end step %c2 {
  } {etymon.parallel}
  return
}

// Two tasks of one function get different names.
// CHECK-LABEL: func @twice(
// CHECK: call @twice_task(
// CHECK: call @twice_task_{{[0-9]+}}(
func.func @twice(%begin: index, %end: index) {
  %c1 = arith.constant 1 : index
  scf.for %i = %begin to %end step %c1 {
  } {etymon.parallel}
  scf.for %i = %begin to %end step %c1 {
  } {etymon.parallel}
  return
}

// Each call of a task gets its scratch memory once.
// CHECK-LABEL: func private @scratch_task
// CHECK: memref.alloca() {{.*}} loc("scratch")
// CHECK-NEXT: scf.for
func.func @scratch(%end: index, %value: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %end step %c1 {
    %scratch = memref.alloca() : memref<f32> loc("scratch")
    memref.store %value, %scratch[] : memref<f32>
  } {etymon.parallel}
  return
}
