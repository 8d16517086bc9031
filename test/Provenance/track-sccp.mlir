// RUN: etymon-opt %s --etymon-track --etymon-attach-provenance --sccp --etymon-audit-strict --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | sed -Ef %S/../Inputs/short-origins.sed | FileCheck %s

// The pass that cuts a branch off is the one recorded, though it leaves the ops.
// CHECK-LABEL: func @still_there
// CHECK-NEXT: arith.constant false loc(<less>)
// CHECK: arith.maxsi {{.*}} loc(<never>)
// CHECK: dead = [{origin = loc(<never>), pass = "sccp"}]
func.func @still_there(%x: i32, %y: i32) -> i32 {
  %0 = arith.cmpi slt, %y, %y : i32 loc("less")
  %1 = scf.if %0 -> i32 {
    %2 = arith.maxsi %x, %y : i32 loc("never")
    scf.yield %2 : i32
  } else {
    scf.yield %y : i32
  } loc("if")
  return %1 : i32
}

// A constant that is built for an unused op is no finding, and moves nothing.
// CHECK-LABEL: func @unused
// CHECK: math.absi {{.*}} loc(<abs>)
// CHECK-NEXT: return {{.*}} loc("end")
func.func @unused(%x: i32) -> i32 {
  %0 = arith.subi %x, %x : i32 loc("spare")
  %1 = math.absi %x : i32 loc("abs")
  return %1 : i32 loc("end")
}
