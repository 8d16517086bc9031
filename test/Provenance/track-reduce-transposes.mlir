// RUN: etymon-opt %s --etymon-track --etymon-audit-strict --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:     --pass-pipeline='builtin.module(etymon-attach-provenance,func.func(tosa-reduce-transposes,canonicalize))' \
// RUN:   | sed -Ef %S/../Inputs/short-origins.sed | FileCheck %s --implicit-check-not=dead

!t = tensor<2x3xf32>
!u = tensor<3x2xf32>

// The ops between two transposes are rebuilt. The first absorbs the transpose
// before it, and the last takes the place of the one after it.
// CHECK-LABEL: func @between
// CHECK-NEXT: tosa.sin {{.*}} loc(<sin>)
// CHECK-NEXT: tosa.abs {{.*}} loc(fused[<abs>, <there>])
// CHECK-NEXT: tosa.exp {{.*}} loc(fused[<exp>, <back>])
// CHECK-NEXT: tosa.cos {{.*}} loc(<cos>)
func.func @between(%x: !t) -> !t {
  %0 = tosa.sin %x : (!t) -> !t loc("sin")
  %1 = tosa.transpose %0 {perms = array<i32: 1, 0>} : (!t) -> !u loc("there")
  %2 = tosa.abs %1 : (!u) -> !u loc("abs")
  %3 = tosa.exp %2 : (!u) -> !u loc("exp")
  %4 = tosa.transpose %3 {perms = array<i32: 1, 0>} : (!u) -> !t loc("back")
  %5 = tosa.cos %4 : (!t) -> !t loc("cos")
  return %5 : !t
}

// Each operand's transpose stays on its own side of a sum.
// CHECK-LABEL: func @two_sides
// CHECK-DAG: tosa.abs {{.*}} loc(fused[<abs>, <left>])
// CHECK-DAG: tosa.exp {{.*}} loc(fused[<exp>, <right>])
// CHECK: tosa.add {{.*}} loc(fused[<sum>, <back>])
func.func @two_sides(%x: !t, %y: !t) -> !t {
  %0 = tosa.transpose %x {perms = array<i32: 1, 0>} : (!t) -> !u loc("left")
  %1 = tosa.transpose %y {perms = array<i32: 1, 0>} : (!t) -> !u loc("right")
  %2 = tosa.abs %0 : (!u) -> !u loc("abs")
  %3 = tosa.exp %1 : (!u) -> !u loc("exp")
  %4 = tosa.add %2, %3 : (!u, !u) -> !u loc("sum")
  %5 = tosa.transpose %4 {perms = array<i32: 1, 0>} : (!u) -> !t loc("back")
  return %5 : !t
}

// A constant that is transposed for the new layout is still that constant.
// CHECK-LABEL: func @constant
// CHECK-NEXT: tosa.const{{.*}}tensor<2x3xf32> loc(<bias>)
// CHECK-NEXT: tosa.add {{.*}} loc(fused[<sum>, <back>, <there>])
func.func @constant(%x: !t) -> !t {
  %0 = "tosa.const"() <{values = dense<[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]> : !u}> : () -> !u loc("bias")
  %1 = tosa.transpose %x {perms = array<i32: 1, 0>} : (!t) -> !u loc("there")
  %2 = tosa.add %1, %0 : (!u, !u) -> !u loc("sum")
  %3 = tosa.transpose %2 {perms = array<i32: 1, 0>} : (!u) -> !t loc("back")
  return %3 : !t
}
