// RUN: etymon-opt %s --etymon-track --etymon-attach-provenance --duplicate-function-elimination --etymon-audit-strict \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | sed -Ef %S/../Inputs/short-origins.sed | FileCheck %s --implicit-check-not=dead

// Each op of a duplicate goes to its twin in the function that stays.
// CHECK-LABEL: func private @first
// CHECK-NEXT: math.sin {{.*}} loc(fused[<sin1>, <sin2>, <sin3>])
// CHECK-NEXT: math.cos {{.*}} loc(fused[<cos1>, <cos2>, <cos3>])
func.func private @first(%x: f32) -> f32 {
  %0 = math.sin %x : f32 loc("sin1")
  %1 = math.cos %0 : f32 loc("cos1")
  return %1 : f32
}

// The same ops in another order are another function, which receives nothing.
// CHECK-LABEL: func private @other
// CHECK-NEXT: math.cos {{.*}} loc(<cos>)
// CHECK-NEXT: math.sin {{.*}} loc(<sin>)
func.func private @other(%x: f32) -> f32 {
  %0 = math.cos %x : f32 loc("cos")
  %1 = math.sin %0 : f32 loc("sin")
  return %1 : f32
}

func.func private @second(%x: f32) -> f32 {
  %0 = math.sin %x : f32 loc("sin2")
  %1 = math.cos %0 : f32 loc("cos2")
  return %1 : f32
}

func.func private @third(%x: f32) -> f32 {
  %0 = math.sin %x : f32 loc("sin3")
  %1 = math.cos %0 : f32 loc("cos3")
  return %1 : f32
}

// The calls keep their own origins.
// CHECK-LABEL: func @main
// CHECK-NEXT: call @first{{.*}} loc(<call1>)
// CHECK-NEXT: call @other{{.*}} loc(<call>)
// CHECK-NEXT: call @first{{.*}} loc(<call2>)
// CHECK-NEXT: call @first{{.*}} loc(<call3>)
func.func @main(%x: f32) -> f32 {
  %0 = call @first(%x) : (f32) -> f32 loc("call1")
  %1 = call @other(%0) : (f32) -> f32 loc("call")
  %2 = call @second(%1) : (f32) -> f32 loc("call2")
  %3 = call @third(%2) : (f32) -> f32 loc("call3")
  return %3 : f32
}
