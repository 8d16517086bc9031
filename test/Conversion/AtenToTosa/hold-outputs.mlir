// RUN: etymon-opt %s --etymon-attach-provenance --etymon-hold-outputs \
// RUN:   --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | sed -Ef %S/../../Inputs/short-origins.sed | FileCheck %s --check-prefix=HELD
// RUN: etymon-opt %s --etymon-attach-provenance --etymon-hold-outputs \
// RUN:   --etymon-tracked=pipeline=canonicalize --etymon-hold-outputs=release \
// RUN:   --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | sed -Ef %S/../../Inputs/short-origins.sed | FileCheck %s

!t = tensor<2x2xf32>

// Each output that an op makes gets a holder with that op's origin.
// HELD-LABEL: func @outputs
// HELD: %[[FIRST:.*]] = tosa.identity {{.*}} loc(<b>)
// HELD-NEXT: %[[SECOND:.*]] = tosa.identity {{.*}} loc(<c>)
// HELD-NEXT: %[[THIRD:.*]] = tosa.identity {{.*}} loc(<d>)
// HELD-NEXT: return %[[FIRST]], %[[SECOND]], %[[THIRD]], %arg0

// A holder stays only where all ops before it folded away, and has their origins alone.
// CHECK-LABEL: func @outputs
// CHECK-NEXT: %[[ABS:.*]] = tosa.abs {{.*}} loc(<d>)
// CHECK-NEXT: %[[FIRST:.*]] = tosa.identity %arg0 {{.*}} loc(fused[<b>, <a>])
// CHECK-NEXT: %[[SECOND:.*]] = tosa.identity %arg1 {{.*}} loc(<c>)
// CHECK-NEXT: return %[[FIRST]], %[[SECOND]], %[[ABS]], %arg0
func.func @outputs(%x: !t, %y: !t) -> (!t, !t, !t, !t) {
  %0 = tosa.transpose %x {perms = array<i32: 1, 0>} : (!t) -> !t loc("a")
  %1 = tosa.transpose %0 {perms = array<i32: 1, 0>} : (!t) -> !t loc("b")
  %2 = tosa.cast %y : (!t) -> !t loc("c")
  %3 = tosa.abs %y : (!t) -> !t loc("d")
  return %1, %2, %3, %x : !t, !t, !t, !t
}

// An identity takes only tensors.
// HELD-LABEL: func @scalar
// HELD-NOT: tosa.identity
func.func @scalar(%x: i32) -> i32 {
  %0 = arith.muli %x, %x : i32 loc("a")
  return %0 : i32
}
