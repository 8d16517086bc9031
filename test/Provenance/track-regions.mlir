// RUN: etymon-opt %s --etymon-track --etymon-audit-strict --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:     --pass-pipeline='builtin.module(etymon-attach-provenance,func.func(canonicalize))' \
// RUN:   | sed -Ef %S/../Inputs/short-origins.sed | FileCheck %s --implicit-check-not=dead

// What only an unused result needs is recorded.
// CHECK-LABEL: func @unused_result
// CHECK-NEXT: scf.if
// CHECK-NEXT: math.sin {{.*}} loc(<sin>)
// CHECK-NOT: <spare>
// CHECK: } loc(<if>)
// CHECK-NEXT: return
// CHECK-NEXT: dead = [{origin = loc(<spare>), pass = "canonicalize"}]
func.func @unused_result(%x: f32, %flag: i1) -> f32 {
  %0:2 = scf.if %flag -> (f32, f32) {
    %1 = math.sin %x : f32 loc("sin")
    %2 = math.cos %x : f32 loc("spare")
    scf.yield %1, %2 : f32, f32
  } else {
    scf.yield %x, %x : f32, f32
  } loc("if")
  return %0#0 : f32
}

// So is the start of a value that a loop carries and nothing reads.
// CHECK-LABEL: func @unused_iter_arg
// CHECK-NEXT: scf.for
// CHECK-NEXT: math.sin {{.*}} loc(<sin>)
// CHECK-NEXT: scf.yield
// CHECK-NEXT: } loc(<for>)
// CHECK-NEXT: return
// CHECK-NEXT: dead = [{origin = loc(<start>), pass = "canonicalize"}, {origin = loc(<spare>), pass = "canonicalize"}]
func.func @unused_iter_arg(%x: f32, %from: index, %to: index, %step: index) -> f32 {
  %0 = math.exp %x : f32 loc("start")
  %1:2 = scf.for %i = %from to %to step %step iter_args(%a = %x, %b = %0) -> (f32, f32) {
    %2 = math.sin %a : f32 loc("sin")
    %3 = math.cos %a : f32 loc("spare")
    scf.yield %2, %3 : f32, f32
  } loc("for")
  return %1#0 : f32
}

// A loop of one trip goes to the op that makes its result.
// CHECK-LABEL: func @one_trip
// CHECK-NEXT: math.sin {{.*}} loc(<sin>)
// CHECK-NEXT: math.cos {{.*}} loc(fused[<cos>, <for>, <bounds>])
// CHECK-NEXT: math.exp {{.*}} loc(<user>)
func.func @one_trip(%x: f32) -> f32 {
  %zero = arith.constant 0 : index loc("bounds")
  %one = arith.constant 1 : index loc("bounds")
  %0 = scf.for %i = %zero to %one step %one iter_args(%a = %x) -> f32 {
    %2 = math.sin %a : f32 loc("sin")
    %3 = math.cos %2 : f32 loc("cos")
    scf.yield %3 : f32
  } loc("for")
  %1 = math.exp %0 : f32 loc("user")
  return %1 : f32
}

// A fold in a body stays in that body.
// CHECK-LABEL: func @fold_in_body
// CHECK-NEXT: scf.for
// CHECK-NEXT: arith.muli {{.*}} loc(fused[<square>, <plus>, <zero>])
// CHECK-NEXT: scf.yield {{.*}} loc("yield")
// CHECK-NEXT: } loc(<for>)
func.func @fold_in_body(%x: i32, %from: index, %to: index, %step: index) -> i32 {
  %zero = arith.constant 0 : i32 loc("zero")
  %0 = scf.for %i = %from to %to step %step iter_args(%a = %x) -> i32 {
    %1 = arith.muli %a, %a : i32 loc("square")
    %2 = arith.addi %1, %zero : i32 loc("plus")
    scf.yield %2 : i32 loc("yield")
  } loc("for")
  return %0 : i32
}

// Two ifs on one condition become one, which has both origins.
// CHECK-LABEL: func @joined_ifs
// CHECK-NEXT: scf.if
// CHECK-NEXT: memref.store {{.*}} loc(<store1>)
// CHECK-NEXT: memref.store {{.*}} loc(<store2>)
// CHECK-NEXT: } loc(fused[<if{{.}}>, <if{{.}}>])
// CHECK-NEXT: return loc("end")
func.func @joined_ifs(%x: f32, %flag: i1, %a: memref<f32>, %b: memref<f32>) {
  scf.if %flag {
    memref.store %x, %a[] : memref<f32> loc("store1")
  } loc("if1")
  scf.if %flag {
    memref.store %x, %b[] : memref<f32> loc("store2")
  } loc("if2")
  return loc("end")
}

// So do two ifs of which one holds only the other.
// CHECK-LABEL: func @nested_ifs
// CHECK: memref.store {{.*}} loc(<store>)
// CHECK-NEXT: } loc(fused[<outer>, <inner>])
func.func @nested_ifs(%x: f32, %a: i1, %b: i1, %m: memref<f32>) {
  scf.if %a {
    scf.if %b {
      memref.store %x, %m[] : memref<f32> loc("store")
    } loc("inner")
  } loc("outer")
  return
}

// A buffer that is only written has no path to an output.
// CHECK-LABEL: func @only_written
// CHECK-NEXT: return loc("end")
// CHECK-NEXT: dead = [{origin = loc(<buffer>), pass = "canonicalize"}, {origin = loc(<unread>), pass = "canonicalize"}, {origin = loc(<write>), pass = "canonicalize"}]
func.func @only_written(%x: f32) {
  %0 = memref.alloc() : memref<f32> loc("buffer")
  %1 = math.sin %x : f32 loc("unread")
  memref.store %1, %0[] : memref<f32> loc("write")
  return loc("end")
}
