// DEFINE: %{licm} = --loop-invariant-code-motion --affine-loop-invariant-code-motion --etymon-audit-strict
// DEFINE: %{print} = --mlir-print-debuginfo --mlir-print-local-scope | sed -Ef %S/../Inputs/short-origins.sed

// Moving an op loses nothing, with plain locations, with origins or with tracking.
// RUN: etymon-opt %s %{licm} -o /dev/null 2>&1 | FileCheck %s --check-prefix=CLEAN --implicit-check-not=dead
// RUN: etymon-opt %s --etymon-attach-provenance %{licm} -o /dev/null 2>&1 | FileCheck %s --check-prefix=CLEAN --implicit-check-not=dead
// CLEAN: etymon audit: no findings
// RUN: etymon-opt %s --etymon-track --etymon-attach-provenance %{licm} %{print} | FileCheck %s --implicit-check-not=dead

// CHECK-LABEL: func @hoisted
// CHECK: math.sin {{.*}} loc(<sin>)
// CHECK-NEXT: scf.for
// CHECK-NEXT: memref.store {{.*}} loc(<store>)
// CHECK-NEXT: } loc(<for>)
func.func @hoisted(%x: f32, %n: index, %m: memref<?xf32>) {
  %c0 = arith.constant 0 : index loc("zero")
  %c1 = arith.constant 1 : index loc("one")
  scf.for %i = %c0 to %n step %c1 {
    %0 = math.sin %x : f32 loc("sin")
    memref.store %0, %m[%i] : memref<?xf32> loc("store")
  } loc("for")
  return
}

// A loop that is left empty has no effect, but still holds its origin.
// CHECK-LABEL: func @emptied
// CHECK-NEXT: math.cos {{.*}} loc(<cos>)
// CHECK-NEXT: affine.store {{.*}} loc(<put>)
// CHECK-NEXT: affine.for
// CHECK-NEXT: } loc(<loop>)
func.func @emptied(%x: f32, %m: memref<8xf32>) {
  affine.for %i = 0 to 8 {
    %0 = math.cos %x : f32 loc("cos")
    affine.store %0, %m[0] : memref<8xf32> loc("put")
  } loc("loop")
  return
}

// CHECK-LABEL: func @emptied_nest
// CHECK-NEXT: affine.store {{.*}} loc(<fill>)
// CHECK-NEXT: affine.for
// CHECK-NEXT: } loc(<inner>)
// CHECK-NEXT: affine.for
// CHECK-NEXT: } loc(<outer>)
func.func @emptied_nest(%x: f32, %m: memref<8xf32>) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      affine.store %x, %m[0] : memref<8xf32> loc("fill")
    } loc("inner")
  } loc("outer")
  return
}
