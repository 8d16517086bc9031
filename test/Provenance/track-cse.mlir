// RUN: etymon-opt %s --etymon-track --etymon-audit-strict --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:     --pass-pipeline='builtin.module(etymon-attach-provenance,func.func(cse))' \
// RUN:   | sed -Ef %S/../Inputs/short-origins.sed | FileCheck %s --implicit-check-not=dead

// Ops of one kind go to their own twins, however they are interleaved.
// CHECK-LABEL: func @interleaved
// CHECK-NEXT: math.sin %arg0 {{.*}} loc(fused[<x1>, <x2>])
// CHECK-NEXT: math.sin %arg1 {{.*}} loc(fused[<y1>, <y2>])
// CHECK-NEXT: arith.subf {{.*}} loc(<left>)
// CHECK-NEXT: arith.subf {{.*}} loc(<right>)
func.func @interleaved(%x: f32, %y: f32) -> (f32, f32) {
  %0 = math.sin %x : f32 loc("x1")
  %1 = math.sin %y : f32 loc("y1")
  %2 = math.sin %y : f32 loc("y2")
  %3 = math.sin %x : f32 loc("x2")
  %4 = arith.subf %0, %1 : f32 loc("left")
  %5 = arith.subf %2, %3 : f32 loc("right")
  return %4, %5 : f32, f32
}

// x + y equals y + x, and the operands of the two are not mixed up.
// CHECK-LABEL: func @commuted
// CHECK-NEXT: math.absi %arg0 {{.*}} loc(fused[<x1>, <x2>])
// CHECK-NEXT: math.absi %arg1 {{.*}} loc(fused[<y1>, <y2>])
// CHECK-NEXT: arith.addi {{.*}} loc(fused[<xy>, <yx>])
func.func @commuted(%x: i32, %y: i32) -> (i32, i32) {
  %0 = math.absi %x : i32 loc("x1")
  %1 = math.absi %y : i32 loc("y1")
  %2 = arith.addi %0, %1 : i32 loc("xy")
  %3 = math.absi %x : i32 loc("x2")
  %4 = math.absi %y : i32 loc("y2")
  %5 = arith.addi %4, %3 : i32 loc("yx")
  return %2, %5 : i32, i32
}

// A load merges only with one that no store separates from it.
// CHECK-LABEL: func @loads
// CHECK-NEXT: memref.load {{.*}} loc(fused[<first>, <second>])
// CHECK-NEXT: memref.store {{.*}} loc(<store>)
// CHECK-NEXT: memref.load {{.*}} loc(<third>)
func.func @loads(%m: memref<f32>, %x: f32) -> (f32, f32, f32) {
  %0 = memref.load %m[] : memref<f32> loc("first")
  %1 = memref.load %m[] : memref<f32> loc("second")
  memref.store %x, %m[] : memref<f32> loc("store")
  %2 = memref.load %m[] : memref<f32> loc("third")
  return %0, %1, %2 : f32, f32, f32
}

// When ops with regions merge, so does each op inside.
// CHECK-LABEL: func @regions
// CHECK-NEXT: scf.if
// CHECK-NEXT: math.sin {{.*}} loc(fused[<sin1>, <sin2>])
// CHECK: math.cos {{.*}} loc(fused[<cos1>, <cos2>])
// CHECK: } loc(fused[<if1>, <if2>])
func.func @regions(%x: f32, %flag: i1) -> (f32, f32) {
  %0 = scf.if %flag -> f32 {
    %2 = math.sin %x : f32 loc("sin1")
    scf.yield %2 : f32
  } else {
    %2 = math.cos %x : f32 loc("cos1")
    scf.yield %2 : f32
  } loc("if1")
  %1 = scf.if %flag -> f32 {
    %2 = math.sin %x : f32 loc("sin2")
    scf.yield %2 : f32
  } else {
    %2 = math.cos %x : f32 loc("cos2")
    scf.yield %2 : f32
  } loc("if2")
  return %0, %1 : f32, f32
}

// An op with no path to an output that takes over a live one's work is not live
// for that: its own origin is recorded, and it keeps only the other's.
// CHECK-LABEL: func @unused_twin
// CHECK-NEXT: math.sin {{.*}} loc(<used>)
// CHECK-NEXT: return
// CHECK-NEXT: dead = [{origin = loc(<spare>), pass = "cse"}, {origin = loc(<user>), pass = "cse"}]
func.func @unused_twin(%x: f32) -> f32 {
  %0 = math.sin %x : f32 loc("spare")
  %1 = math.cos %0 : f32 loc("user")
  %2 = math.sin %x : f32 loc("used")
  return %2 : f32
}
