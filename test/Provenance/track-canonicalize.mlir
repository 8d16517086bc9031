// RUN: etymon-opt %s --etymon-track --etymon-audit-strict --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:     --pass-pipeline='builtin.module(etymon-attach-provenance,func.func(canonicalize))' \
// RUN:   | sed -Ef %S/../Inputs/short-origins.sed | FileCheck %s --implicit-check-not=dead

!t = tensor<2x2xf32>

// x * 1 goes to the op that makes x, and to no other user of x.
// CHECK-LABEL: func @times_one
// CHECK-NEXT: tosa.sin {{.*}} loc(fused[<sin>, <times>, <one>])
// CHECK-NEXT: tosa.cos {{.*}} loc(<cos>)
// CHECK-NEXT: tosa.exp {{.*}} loc(<exp>)
func.func @times_one(%x: !t) -> (!t, !t) {
  %one = "tosa.const"() <{values = dense<1.0> : !t}> : () -> !t loc("one")
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8> loc("times")
  %0 = tosa.sin %x : (!t) -> !t loc("sin")
  %1 = tosa.mul %0, %one, %shift : (!t, !t, tensor<1xi8>) -> !t loc("times")
  %2 = tosa.cos %1 : (!t) -> !t loc("cos")
  %3 = tosa.exp %0 : (!t) -> !t loc("exp")
  return %2, %3 : !t, !t
}

// In x + y * 0, the sum goes to x, and what cancelled out to the sum's user.
// CHECK-LABEL: func @cancelled
// CHECK-NEXT: math.absi {{.*}} loc(fused[<x>, <sum>])
// CHECK-NEXT: math.ctpop {{.*}} loc(fused[<user>, <y>, <times>, <zero>])
func.func @cancelled(%a: i32, %b: i32) -> i32 {
  %x = math.absi %a : i32 loc("x")
  %y = math.absi %b : i32 loc("y")
  %zero = arith.constant 0 : i32 loc("zero")
  %0 = arith.muli %y, %zero : i32 loc("times")
  %1 = arith.addi %x, %0 : i32 loc("sum")
  %2 = math.ctpop %1 : i32 loc("user")
  return %2 : i32
}

// x - x is a new constant, which stands for x too.
// CHECK-LABEL: func @minus_itself
// CHECK-NEXT: arith.constant 0 : i32 loc(fused[<minus>, <x>])
func.func @minus_itself(%a: i32) -> i32 {
  %x = math.absi %a : i32 loc("x")
  %0 = arith.subi %x, %x : i32 loc("minus")
  return %0 : i32
}

// A zero that another op still uses stays there alone.
// CHECK-LABEL: func @shared_zero
// CHECK-NEXT: arith.constant 0 : i32 loc(<zero>)
// CHECK-NEXT: math.absi {{.*}} loc(fused[<abs>, <plus>])
// CHECK-NEXT: arith.maxsi {{.*}} loc(<max>)
func.func @shared_zero(%a: i32, %b: i32) -> (i32, i32) {
  %zero = arith.constant 0 : i32 loc("zero")
  %0 = math.absi %a : i32 loc("abs")
  %1 = arith.addi %0, %zero : i32 loc("plus")
  %2 = arith.maxsi %b, %zero : i32 loc("max")
  return %1, %2 : i32, i32
}

// Both clamps that absorb a third get its origin.
// CHECK-LABEL: func @absorbed_twice
// CHECK-NEXT: tosa.clamp {{.*}} loc(fused[<left>, <inner>])
// CHECK-NEXT: tosa.clamp {{.*}} loc(fused[<right>, <inner>])
func.func @absorbed_twice(%x: !t) -> (!t, !t) {
  %0 = tosa.clamp %x {min_val = 0.0 : f32, max_val = 9.0 : f32} : (!t) -> !t loc("inner")
  %1 = tosa.clamp %0 {min_val = -1.0 : f32, max_val = 6.0 : f32} : (!t) -> !t loc("left")
  %2 = tosa.clamp %0 {min_val = -1.0 : f32, max_val = 3.0 : f32} : (!t) -> !t loc("right")
  return %1, %2 : !t, !t
}

// Where no op is left to do the work, the return holds the origins.
// CHECK-LABEL: func @nothing_left
// CHECK-NEXT: return {{.*}} loc(fused["end", {{<plus>, <zero>|<zero>, <plus>}}])
func.func @nothing_left(%a: i32) -> i32 {
  %zero = arith.constant 0 : i32 loc("zero")
  %0 = arith.addi %a, %zero : i32 loc("plus")
  return %0 : i32 loc("end")
}
