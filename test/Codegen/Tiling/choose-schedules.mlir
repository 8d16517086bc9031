// RUN: etymon-opt %s --linalg-generalize-named-ops --etymon-choose-schedules='vector-bits=256 vector-registers=16' \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// The fill and the op after the product get no schedule of their own.
// CHECK-LABEL: func @neighbours(
// CHECK-NOT: etymon.schedule
// CHECK: ins(%arg0, %arg1 {{.*}}etymon.schedule = {epilogue, fill, lanes = 8{{.*}}tile = [4, 24]}
// CHECK: } loc("product")
// CHECK-NOT: etymon.schedule
func.func @neighbours(%a: memref<4x32xf32>, %b: memref<32x24xf32>, %c: memref<4x24xf32>) {
  %zero = arith.constant 0.0 : f32
  %sums = memref.alloc() : memref<4x24xf32>
  linalg.fill ins(%zero : f32) outs(%sums : memref<4x24xf32>)
  linalg.matmul ins(%a, %b : memref<4x32xf32>, memref<32x24xf32>) outs(%sums : memref<4x24xf32>) loc("product")
  linalg.abs ins(%sums : memref<4x24xf32>) outs(%c : memref<4x24xf32>)
  return
}

// Small weights are reread for each tile of rows.
// CHECK-LABEL: func @cached_weights(
// CHECK: order = [0, 1], parallel
func.func @cached_weights(%a: memref<600x32xf32>, %b: memref<32x512xf32>, %c: memref<600x512xf32>) {
  linalg.matmul ins(%a, %b : memref<600x32xf32>, memref<32x512xf32>) outs(%c : memref<600x512xf32>)
  return
}

// Large ones are read once for each panel of rows, which stays in the cache.
// CHECK-LABEL: func @panels(
// CHECK: order = [1, 0], panel = {{[0-9]+}}
func.func @panels(%a: memref<600x512xf32>, %b: memref<512x512xf32>, %c: memref<600x512xf32>) {
  linalg.matmul ins(%a, %b : memref<600x512xf32>, memref<512x512xf32>) outs(%c : memref<600x512xf32>)
  return
}

// CHECK-LABEL: func @across_lanes(
// CHECK: reduced_lanes = 8
func.func @across_lanes(%x: memref<18xf32>, %sum: memref<f32>) {
  linalg.reduce {arith.addf} ins(%x : memref<18xf32>) outs(%sum : memref<f32>) dimensions = [0]
  return
}

// CHECK-LABEL: func @dynamic(
// CHECK-NOT: etymon.schedule
func.func @dynamic(%x: memref<?xf32>, %y: memref<?xf32>) {
  linalg.abs ins(%x : memref<?xf32>) outs(%y : memref<?xf32>)
  return
}
