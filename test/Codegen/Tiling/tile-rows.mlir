// RUN: etymon-opt %s --split-input-file --verify-diagnostics --linalg-generalize-named-ops --etymon-tile-rows --canonicalize \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// The fifth tile of four rows moves back to end at the 19th.
// CHECK-NOT: func private @square
// CHECK-LABEL: func @rows(
// CHECK: memref.alloca() {{.*}} memref<32xf32>
// CHECK: scf.for {{.*}} to %c5{{[ _]}}
// CHECK: arith.minsi {{.*}}, %c15
// CHECK: linalg.generic {{.*}} outs({{.*}} : memref<4x8xf32
// CHECK: } loc("square")
// CHECK: linalg.generic {{.*}} outs({{.*}} : memref<4x8xf32
// CHECK: } loc("abs")
func.func private @square(%x: memref<19x8xf32>, %y: memref<19x8xf32>) {
  linalg.square ins(%x : memref<19x8xf32>) outs(%y : memref<19x8xf32>) loc("square")
  return
}
func.func @rows(%x: memref<19x8xf32>, %y: memref<19x8xf32>) attributes {etymon.rows = {count = 19, tile = 4}} {
  %between = memref.alloc() : memref<19x8xf32>
  call @square(%x, %between) : (memref<19x8xf32>, memref<19x8xf32>) -> ()
  linalg.abs ins(%between : memref<19x8xf32>) outs(%y : memref<19x8xf32>) loc("abs")
  return
}

// -----

// A sum down the columns needs all rows, so the steps stay whole.
// CHECK-LABEL: func @columns(
// CHECK-NOT: scf.for
// CHECK: outs(%arg1
// CHECK-NOT: linalg.generic
// CHECK: return
func.func @columns(%x: memref<8x8xf32>, %y: memref<8xf32>) attributes {etymon.rows = {count = 8, tile = 4}} {
  %between = memref.alloc() : memref<8x8xf32>
  linalg.abs ins(%x : memref<8x8xf32>) outs(%between : memref<8x8xf32>)
  linalg.reduce {arith.addf} ins(%between : memref<8x8xf32>) outs(%y : memref<8xf32>) dimensions = [0]
  return
}

// -----

// expected-error @+1 {{'etymon.rows' needs a positive count and tile}}
func.func @no_tile(%x: memref<8xf32>) attributes {etymon.rows = {count = 8}} {
  return
}
