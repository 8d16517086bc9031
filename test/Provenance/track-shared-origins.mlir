// DEFINE: %{check} = --mlir-print-debuginfo --mlir-print-local-scope --etymon-audit-strict | FileCheck %s
// RUN: etymon-opt %s --etymon-track --etymon-attach-provenance --inline %{check}
// RUN: etymon-opt %s --etymon-track \
// RUN:     --pass-pipeline='builtin.module(etymon-attach-provenance,inline{default-pipeline=},func.func(cse))' %{check}

// The inlined copy is dead, but its origin lives on in the callee.
// CHECK-LABEL: func @square
// CHECK-NEXT: arith.muli {{.*}}node = "product"
func.func @square(%x: i32) -> i32 {
  %0 = arith.muli %x, %x : i32 loc("product")
  return %0 : i32
}

// CHECK-LABEL: func @main
// CHECK-NEXT: return
// CHECK-NEXT: dead = [
// CHECK-NOT: "product"
// CHECK-SAME: node = "spare"
// CHECK-NOT: "product"
// CHECK-SAME: etymon.record
func.func @main(%x: i32) {
  %0 = func.call @square(%x) : (i32) -> i32 loc("call")
  %1 = arith.addi %x, %x : i32 loc("spare")
  return
}
