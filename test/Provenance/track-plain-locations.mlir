// In IR without origins, plain locations are kept, and none becomes an origin.
// RUN: etymon-opt %s --etymon-track --cse --canonicalize --etymon-audit-strict --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | FileCheck %s

// CHECK-LABEL: func @merged
// CHECK-NEXT: math.sin {{.*}} loc(fused["a", "b.py":2:1, callsite("in.py":3:0 at "out.py":4:0)])
func.func @merged(%x: f32) -> (f32, f32, f32) {
  %0 = math.sin %x : f32 loc("a")
  %1 = math.sin %x : f32 loc("b.py":2:1)
  %2 = math.sin %x : f32 loc(callsite("in.py":3:0 at "out.py":4:0))
  return %0, %1, %2 : f32, f32, f32
}

// Fusions stay flat from pass to pass, and one with metadata stays whole.
// CHECK-LABEL: func @flat
// CHECK-NEXT: math.absi {{.*}} loc(fused["a", "b", fused<"tag">["c", "d"], "plus"])
func.func @flat(%x: i32) -> (i32, i32) {
  %zero = arith.constant 0 : i32 loc(unknown)
  %0 = math.absi %x : i32 loc(fused["a", "b"])
  %1 = math.absi %x : i32 loc(fused<"tag">["c", "d"])
  %2 = arith.addi %1, %zero : i32 loc("plus")
  return %0, %2 : i32, i32
}

// The location of an unused op goes to no other op.
// CHECK-LABEL: func @unused
// CHECK-NEXT: math.sin {{.*}} loc("sin")
// CHECK-NEXT: return {{.*}} loc("end")
func.func @unused(%x: f32) -> f32 {
  %0 = math.sin %x : f32 loc("sin")
  %1 = math.cos %0 : f32 loc("spare")
  return %0 : f32 loc("end")
}
