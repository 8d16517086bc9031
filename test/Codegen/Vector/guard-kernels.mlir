// RUN: etymon-opt %s --etymon-guard-kernels --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// One unsigned comparison also catches a negative index. The load then reads
// element 0. An index of 0 needs no check.
// CHECK-LABEL: func @load
// CHECK: %[[SIZE:.*]] = arith.constant 5 : index
// CHECK-NEXT: %[[OUTSIDE:.*]] = arith.cmpi uge, %arg1, %[[SIZE]]
// CHECK-NEXT: scf.if %[[OUTSIDE]]
// CHECK: call @[[REPORT:[a-z_]+]]({{.*}} loc("load")
// CHECK: %[[FIRST:.*]] = arith.constant 0 : index
// CHECK-NEXT: %[[SAFE:.*]] = arith.select %[[OUTSIDE]], %[[FIRST]], %arg1
// CHECK-NEXT: memref.load %arg0[%{{.*}}, %[[SAFE]]]
func.func @load(%table: memref<2x5xf32>, %i: index) -> f32 {
  %zero = arith.constant 0 : index
  %0 = memref.load %table[%zero, %i] : memref<2x5xf32> loc("load")
  return %0 : f32
}

// CHECK-LABEL: func @store
// CHECK: call @[[REPORT]]({{.*}} loc("store")
// CHECK: %[[SAFE:.*]] = arith.select
// CHECK-NEXT: memref.store %arg2, %arg0[%[[SAFE]]]
func.func @store(%table: memref<5xf32>, %i: index, %x: f32) {
  memref.store %x, %table[%i] : memref<5xf32> loc("store")
  return
}

// Only 0 is reported, but -1 can trap too: both divide by 1, and -1 negates.
// CHECK-LABEL: func @divide
// CHECK: %[[ZERO:.*]] = arith.cmpi eq, %arg1, %c0_i32
// CHECK-NEXT: scf.if %[[ZERO]]
// CHECK: call @[[REPORT]]({{.*}} loc("divide")
// CHECK: %[[MINUS:.*]] = arith.cmpi eq, %arg1, %c-1_i32
// CHECK: %[[NEGATED:.*]] = arith.subi %{{.*}}, %arg0
// CHECK-NEXT: %[[LHS:.*]] = arith.select %[[MINUS]], %[[NEGATED]], %arg0
// CHECK-NEXT: %[[TRAPS:.*]] = arith.ori %[[ZERO]], %[[MINUS]]
// CHECK: %[[RHS:.*]] = arith.select %[[TRAPS]], %c1_i32, %arg1
// CHECK-NEXT: arith.divsi %[[LHS]], %[[RHS]]
func.func @divide(%x: i32, %y: i32) -> i32 {
  %0 = arith.divsi %x, %y : i32 loc("divide")
  return %0 : i32
}

// CHECK-LABEL: func @known_divisor
// CHECK-NEXT: arith.constant 3
// CHECK-NEXT: arith.divsi %arg0
func.func @known_divisor(%x: i32) -> i32 {
  %three = arith.constant 3 : i32
  %0 = arith.divsi %x, %three : i32
  return %0 : i32
}

// Only a truncation that promises to lose nothing is checked.
// CHECK-LABEL: func @truncation
// CHECK-NEXT: %[[NARROW:.*]] = arith.trunci %arg0 : i64 to i32
// CHECK-NEXT: %[[KEPT:.*]] = arith.extsi %[[NARROW]]
// CHECK-NEXT: arith.cmpi ne, %[[KEPT]], %arg0
// CHECK: call @[[REPORT]]({{.*}} loc("exact")
// CHECK: arith.trunci %arg1
// CHECK-NEXT: return
func.func @truncation(%x: i64, %y: i64) -> (i32, i32) {
  %0 = arith.trunci %x overflow<nsw> : i64 to i32 loc("exact")
  %1 = arith.trunci %y : i64 to i32
  return %0, %1 : i32, i32
}

// CHECK: func private @[[REPORT]](i32)
