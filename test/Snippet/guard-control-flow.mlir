// RUN: etymon-opt %s --etymon-guard-control-flow | FileCheck %s

// The inner loop stays free of polls, and the small buffer leaves the loops.
// CHECK-LABEL: @loops
// CHECK-NEXT: memref.alloca() : memref<4xf32>
// CHECK:      scf.for
// CHECK:        snippet.poll %c256
// CHECK:        snippet.poll
// CHECK-NEXT:   scf.for
// CHECK-NEXT:     memref.store
func.func @loops(%start: index, %stop: index, %step: index, %x: f32) {
  scf.for %i = %start to %stop step %step {
    %m = memref.alloca() : memref<4xf32>
    scf.for %j = %start to %stop step %step {
      memref.store %x, %m[%j] : memref<4xf32>
    }
  }
  return
}

// CHECK-LABEL: @ping
// CHECK:      snippet.check_stack %{{.*}} site -7
// CHECK-NEXT: call @pong
// CHECK-NEXT: snippet.keep
func.func @ping() {
  call @pong() : () -> () loc("f.mlir":7:1)
  return
}
func.func @pong() {
  call @ping() : () -> ()
  return
}

// CHECK-LABEL: @outside
// CHECK-NEXT: call @ping
// CHECK:      snippet.check_stack
// CHECK-NEXT: memref.alloca
func.func @outside(%n: index) {
  call @ping() : () -> ()
  %m = memref.alloca(%n) : memref<?xf32>
  return
}

// CHECK-LABEL: @indirect
// CHECK:      snippet.check_stack
// CHECK-NEXT: call_indirect
func.func @indirect() {
  %self = constant @indirect : () -> ()
  call_indirect %self() : () -> ()
  return
}
