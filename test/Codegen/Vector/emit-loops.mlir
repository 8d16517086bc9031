// RUN: etymon-opt %s --linalg-generalize-named-ops --canonicalize --etymon-choose-schedules='vector-bits=128 vector-registers=16' \
// RUN:     --etymon-emit-loops --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s
// RUN: etymon-opt %s --linalg-generalize-named-ops --etymon-choose-schedules='vector-bits=256 vector-registers=16' \
// RUN:     --etymon-emit-loops | FileCheck %s --check-prefix=WIDE

// A small loop is not worth a thread.
// CHECK-LABEL: func @divides(
// CHECK: scf.for
// CHECK-NOT: scf.if
// CHECK: %[[X:.*]] = vector.load {{.*}} vector<4xf32> loc("abs")
// CHECK-NEXT: %[[Y:.*]] = math.absf %[[X]] : vector<4xf32>
// CHECK: vector.store %[[Y]], {{.*}} loc("abs")
// CHECK-NOT: {{etymon.parallel|linalg\.}}
// WIDE-LABEL: func @divides(
// WIDE: math.absf {{.*}} : vector<8xf32>
func.func @divides(%x: memref<2x8xf32>, %y: memref<2x8xf32>) {
  linalg.abs ins(%x : memref<2x8xf32>) outs(%y : memref<2x8xf32>) loc("abs")
  return
}

// The last tile is narrower, so that nothing past the end is touched.
// CHECK-LABEL: func @remainder(
// CHECK: scf.if
// CHECK: vector.store {{.*}} vector<4xf32>
// CHECK: } else {
// CHECK-NOT: vector<4xf32>
// CHECK: vector.store {{.*}} vector<3xf32>
func.func @remainder(%x: memref<11xf32>, %y: memref<11xf32>) {
  linalg.abs ins(%x : memref<11xf32>) outs(%y : memref<11xf32>)
  return
}

// CHECK-LABEL: func @large_copy(
// CHECK-NOT: memref.copy
// CHECK: vector.store
// CHECK: } {etymon.parallel} loc("copy")
func.func @large_copy(%x: memref<1024x1024xf32>, %y: memref<1024x1024xf32>) {
  memref.copy %x, %y : memref<1024x1024xf32> to memref<1024x1024xf32> loc("copy")
  return
}

// The fill and the op after the product join its loops: the accumulators are
// loop-carried vectors, and their buffer is never read or written. They wait on
// the stack for a loop that finishes one row at a time.
// CHECK-LABEL: func @fused(
// CHECK: %[[SUMS:.*]] = memref.alloc()
// CHECK: %[[SCRATCH:.*]] = memref.alloca()
// CHECK-NOT: %[[SUMS]]{{[ \[]}}
// CHECK: scf.for {{.*}} iter_args({{.*}} -> (vector<4xf32>, vector<4xf32>
// CHECK-NOT: vector.store
// CHECK: scf.yield {{.*}} vector<4xf32>
// CHECK-COUNT-8: vector.store {{.*}}, %[[SCRATCH]]
// CHECK: scf.for
// CHECK: math.absf {{.*}} vector<8xf32>
// CHECK-NOT: math.absf
// CHECK: vector.store
// CHECK-NOT: linalg.
func.func @fused(%a: memref<4x32xf32>, %b: memref<32x8xf32>, %c: memref<4x8xf32>) {
  %zero = arith.constant 0.0 : f32
  %sums = memref.alloc() : memref<4x8xf32>
  linalg.fill ins(%zero : f32) outs(%sums : memref<4x8xf32>)
  linalg.matmul ins(%a, %b : memref<4x32xf32>, memref<32x8xf32>) outs(%sums : memref<4x8xf32>)
  linalg.abs ins(%sums : memref<4x8xf32>) outs(%c : memref<4x8xf32>)
  return
}

// With no fill, the sums start from the output. Neither size divides.
// CHECK-LABEL: func @accumulates(
// CHECK: %[[C:.*]] = memref.reinterpret_cast %arg2
// CHECK-COUNT-2: scf.if
// CHECK: vector.load %[[C]]
// CHECK: iter_args
// CHECK: vector.store {{.*}} vector<3xf32>
func.func @accumulates(%a: memref<23x5xf32>, %b: memref<5x43xf32>, %c: memref<23x43xf32>) {
  linalg.matmul ins(%a, %b : memref<23x5xf32>, memref<5x43xf32>) outs(%c : memref<23x43xf32>)
  return
}

// The 7 x 7 positions are one run of rows, whose last tile moves back. Each row
// finds its line of the image by a division.
// CHECK-LABEL: func @joins_rows(
// CHECK-NOT: scf.if
// CHECK: arith.minsi
// CHECK: arith.divui
// CHECK-NOT: scf.if
func.func @joins_rows(%image: memref<1x9x9x4xf32>, %filter: memref<3x3x4x8xf32>, %y: memref<1x7x7x8xf32>) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%y : memref<1x7x7x8xf32>)
  linalg.conv_2d_nhwc_hwcf ins(%image, %filter : memref<1x9x9x4xf32>, memref<3x3x4x8xf32>) outs(%y : memref<1x7x7x8xf32>)
  return
}

// Eight windows of three share ten loads, beside the three of the filter.
// CHECK-LABEL: func @shares_loads(
// CHECK-COUNT-13: vector.load
// CHECK-NOT: vector.load
func.func @shares_loads(%x: memref<1x10x4xf32>, %filter: memref<3x4xf32>, %y: memref<1x8x4xf32>) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%y : memref<1x8x4xf32>)
  linalg.depthwise_conv_1d_nwc_wc ins(%x, %filter : memref<1x10x4xf32>, memref<3x4xf32>) outs(%y : memref<1x8x4xf32>)
  return
}

// A sum along memory puts the lanes along the reduced loop, and then adds the
// two elements that are left over.
// CHECK-LABEL: func @across_lanes(
// CHECK: vector.reduction <add>, {{.*}} : vector<4xf32> into f32
// CHECK: vector.reduction <add>, {{.*}} : vector<2xf32> into f32
// CHECK: memref.store
func.func @across_lanes(%x: memref<18xf32>, %sum: memref<f32>) {
  linalg.reduce {arith.addf} ins(%x : memref<18xf32>) outs(%sum : memref<f32>) dimensions = [0]
  return
}

// Dynamic shapes and tensors are left for upstream.
// CHECK-LABEL: func @left(
// CHECK-COUNT-2: linalg.generic
// CHECK-NOT: scf.for
func.func @left(%x: memref<?xf32>, %y: memref<?xf32>, %t: tensor<4xf32>) -> tensor<4xf32> {
  linalg.abs ins(%x : memref<?xf32>) outs(%y : memref<?xf32>)
  %0 = linalg.abs ins(%t : tensor<4xf32>) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
