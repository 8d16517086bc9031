// RUN: etymon-opt %s --etymon-track --etymon-audit-strict --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:     --pass-pipeline='builtin.module(etymon-attach-provenance,func.func(convert-scf-to-cf,mem2reg,sccp,canonicalize{region-simplify=aggressive}))' \
// RUN:   | sed -Ef %S/../Inputs/short-origins.sed | FileCheck %s --implicit-check-not=dead

// When equal blocks merge, so does each of their ops.
// CHECK-LABEL: func @equal_blocks
// CHECK: math.sin {{.*}} loc(fused[<sin1>, <sin2>])
// CHECK-NEXT: memref.store {{.*}} loc(fused[<store1>, <store2>])
func.func @equal_blocks(%x: f32, %y: f32, %flag: i1, %m: memref<f32>) {
  cf.cond_br %flag, ^left, ^right
^left:
  %0 = math.sin %x : f32 loc("sin1")
  memref.store %0, %m[] : memref<f32> loc("store1")
  return
^right:
  %1 = math.sin %y : f32 loc("sin2")
  memref.store %1, %m[] : memref<f32> loc("store2")
  return
}

// An if becomes branches, and the ops in its regions get nothing from it.
// CHECK-LABEL: func @lowered_if
// CHECK-NEXT: cf.cond_br {{.*}} loc(<if>)
// CHECK: math.sin {{.*}} loc(<sin>)
// CHECK: math.cos {{.*}} loc(<cos>)
// CHECK: math.exp {{.*}} loc(<user>)
func.func @lowered_if(%x: f32, %flag: i1) -> f32 {
  %0 = scf.if %flag -> f32 {
    %2 = math.sin %x : f32 loc("sin")
    scf.yield %2 : f32
  } else {
    %2 = math.cos %x : f32 loc("cos")
    scf.yield %2 : f32
  } loc("if")
  %1 = math.exp %0 : f32 loc("user")
  return %1 : f32
}

// A slot, its store and its load go to the op that makes the value.
// CHECK-LABEL: func @promoted
// CHECK-NEXT: math.sin {{.*}} loc(fused[<sin>, <load>, {{<store>, <slot>|<slot>, <store>}}])
// CHECK-NEXT: math.cos {{.*}} loc(<bystander>)
// CHECK-NEXT: math.exp {{.*}} loc(<user>)
func.func @promoted(%x: f32) -> (f32, f32) {
  %slot = memref.alloca() : memref<f32> loc("slot")
  %0 = math.sin %x : f32 loc("sin")
  memref.store %0, %slot[] : memref<f32> loc("store")
  %1 = math.cos %x : f32 loc("bystander")
  %2 = memref.load %slot[] : memref<f32> loc("load")
  %3 = math.exp %2 : f32 loc("user")
  return %1, %3 : f32, f32
}

// A constant that is propagated through a branch stands for all that made it.
// CHECK-LABEL: func @propagated
// CHECK-NEXT: arith.constant 9 : i32 loc(fused[<square>, <three>])
func.func @propagated() -> i32 {
  %0 = arith.constant 3 : i32 loc("three")
  cf.br ^next(%0 : i32)
^next(%1: i32):
  %2 = arith.muli %1, %1 : i32 loc("square")
  return %2 : i32
}
