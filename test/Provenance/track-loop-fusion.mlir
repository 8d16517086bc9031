// RUN: etymon-opt %s --etymon-track --etymon-attach-provenance --affine-loop-fusion --etymon-audit-strict \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | sed -Ef %S/../Inputs/short-origins.sed | FileCheck %s --implicit-check-not=dead

// The producer's loop goes to the consumer's. The buffer between them is replaced
// by a smaller one, and its origin goes to the ops that use that.
// CHECK-LABEL: func @producer
// CHECK: affine.load {{.*}} loc(<load1>)
// CHECK-NEXT: math.sin {{.*}} loc(<sin>)
// CHECK-NEXT: affine.store {{.*}} loc(fused[<store1>, <alloc>])
// CHECK-NEXT: affine.load {{.*}} loc(fused[<load2>, <alloc>])
// CHECK-NEXT: math.cos {{.*}} loc(<cos>)
// CHECK-NEXT: affine.store {{.*}} loc(<store2>)
// CHECK-NEXT: } loc(fused[<for2>, <for1>])
func.func @producer(%in: memref<8xf32>, %out: memref<8xf32>) {
  %tmp = memref.alloc() : memref<8xf32> loc("alloc")
  affine.for %i = 0 to 8 {
    %0 = affine.load %in[%i] : memref<8xf32> loc("load1")
    %1 = math.sin %0 : f32 loc("sin")
    affine.store %1, %tmp[%i] : memref<8xf32> loc("store1")
  } loc("for1")
  affine.for %i = 0 to 8 {
    %0 = affine.load %tmp[%i] : memref<8xf32> loc("load2")
    %1 = math.cos %0 : f32 loc("cos")
    affine.store %1, %out[%i] : memref<8xf32> loc("store2")
  } loc("for2")
  return
}

// Loops that only read the same buffer are fused too.
// CHECK-LABEL: func @siblings
// CHECK: affine.load {{.*}} loc(<load_a>)
// CHECK-NEXT: affine.store {{.*}} loc(<store_a>)
// CHECK-NEXT: affine.load {{.*}} loc(<load_b>)
// CHECK-NEXT: affine.store {{.*}} loc(<store_b>)
// CHECK-NEXT: } loc(fused[<for_b>, <for_a>])
func.func @siblings(%in: memref<8xf32>, %a: memref<8xf32>, %b: memref<8xf32>) {
  affine.for %i = 0 to 8 {
    %0 = affine.load %in[%i] : memref<8xf32> loc("load_a")
    affine.store %0, %a[%i] : memref<8xf32> loc("store_a")
  } loc("for_a")
  affine.for %i = 0 to 8 {
    %0 = affine.load %in[%i] : memref<8xf32> loc("load_b")
    affine.store %0, %b[%i] : memref<8xf32> loc("store_b")
  } loc("for_b")
  return
}

// In a nest, each loop goes to the one at its own depth.
// CHECK-LABEL: func @nest
// CHECK: } loc(fused[<inner2>, <inner1>])
// CHECK-NEXT: } loc(fused[<outer2>, <outer1>])
func.func @nest(%in: memref<4x8xf32>, %tmp: memref<4x8xf32>, %out: memref<4x8xf32>) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 8 {
      %0 = affine.load %in[%i, %j] : memref<4x8xf32> loc("l1")
      affine.store %0, %tmp[%i, %j] : memref<4x8xf32> loc("s1")
    } loc("inner1")
  } loc("outer1")
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 8 {
      %0 = affine.load %tmp[%i, %j] : memref<4x8xf32> loc("l2")
      affine.store %0, %out[%i, %j] : memref<4x8xf32> loc("s2")
    } loc("inner2")
  } loc("outer2")
  return
}
