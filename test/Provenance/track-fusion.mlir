// RUN: etymon-opt %s --etymon-track --etymon-audit-strict --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:     --pass-pipeline='builtin.module(etymon-attach-provenance,func.func(tosa-to-linalg,tosa-to-arith,linalg-fuse-elementwise-ops))' \
// RUN:   | sed -Ef %S/../Inputs/short-origins.sed | FileCheck %s --implicit-check-not=dead \
// RUN:     --check-prefixes=CHECK,%if mlir-22 %{KEPT%} %else %{DROPPED%}

!t = tensor<4xf32>

// The fused op has all three origins, and each op in its body only its own.
// CHECK-LABEL: func @chain
// CHECK: math.absf {{.*}} loc(<abs>)
// CHECK-NEXT: math.exp {{.*}} loc(<exp>)
// CHECK-NEXT: math.tanh {{.*}} loc(<tanh>)
// CHECK-NEXT: linalg.yield
// CHECK-NEXT: } -> {{.*}} loc(fused[<tanh>, <abs>, <exp>])
func.func @chain(%x: !t) -> !t {
  %0 = tosa.abs %x : (!t) -> !t loc("abs")
  %1 = tosa.exp %0 : (!t) -> !t loc("exp")
  %2 = tosa.tanh %1 : (!t) -> !t loc("tanh")
  return %2 : !t
}

// Interleaved chains each keep to themselves.
// CHECK-LABEL: func @two_chains
// CHECK-NOT: <y{{.}}>
// CHECK: } -> {{.*}} loc(fused[<x2>, <x1>])
// CHECK-NOT: <x{{.}}>
// CHECK: } -> {{.*}} loc(fused[<y2>, <y1>])
func.func @two_chains(%x: !t, %y: !t) -> (!t, !t) {
  %0 = tosa.abs %x : (!t) -> !t loc("x1")
  %1 = tosa.abs %y : (!t) -> !t loc("y1")
  %2 = tosa.exp %0 : (!t) -> !t loc("x2")
  %3 = tosa.exp %1 : (!t) -> !t loc("y2")
  return %2, %3 : !t, !t
}

// A producer with two users is not fused, and nothing moves.
// CHECK-LABEL: func @not_fused
// CHECK: } -> {{.*}} loc(<abs>)
// CHECK: math.exp {{.*}} loc(<exp>)
// CHECK: } -> {{.*}} loc(<exp>)
func.func @not_fused(%x: !t) -> (!t, !t) {
  %0 = tosa.abs %x : (!t) -> !t loc("abs")
  %1 = tosa.exp %0 : (!t) -> !t loc("exp")
  return %0, %1 : !t, !t
}

// A splat becomes a scalar, which keeps the constant's origin. MLIR 21 drops
// the scalar's location, so there the origin goes to the op that uses it.
// CHECK-LABEL: func @splat
// KEPT: arith.constant 2.0{{.*}} : f32 loc(<two>)
// DROPPED: arith.constant 2.0{{.*}} : f32 loc(<sum>)
// CHECK: arith.addf {{.*}} loc(<sum>)
// CHECK-NEXT: linalg.yield
// CHECK-NEXT: } -> {{.*}} loc({{(fused\[)?}}<sum>
// KEPT-NOT: <two>
// DROPPED-SAME: <two>])
func.func @splat(%x: !t) -> !t {
  %0 = "tosa.const"() <{values = dense<2.0> : !t}> : () -> !t loc("two")
  %1 = tosa.add %x, %0 : (!t, !t) -> !t loc("sum")
  return %1 : !t
}
