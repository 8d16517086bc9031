// DEFINE: %{opt} = etymon-opt %s --etymon-track --etymon-attach-provenance --mlir-print-debuginfo --mlir-print-local-scope
// DEFINE: %{short} = sed -Ef %S/../Inputs/short-origins.sed
// RUN: %{opt} --split-input-file --inline --etymon-audit-strict | %{short} | FileCheck %s --implicit-check-not=dead

// Each copy of a body has the callee's origin and that of its own call.
// CHECK-LABEL: func @twice
// CHECK-NEXT: math.sin {{.*}} loc(callsite(<sin> at <first>))
// CHECK-NEXT: math.cos {{.*}} loc(<cos>)
// CHECK-NEXT: math.sin {{.*}} loc(callsite(<sin> at <second>))
// CHECK-NOT: @callee
func.func @twice(%x: f32) -> f32 {
  %0 = call @callee(%x) : (f32) -> f32 loc("first")
  %1 = math.cos %0 : f32 loc("cos")
  %2 = call @callee(%1) : (f32) -> f32 loc("second")
  return %2 : f32
}
func.func private @callee(%x: f32) -> f32 {
  %0 = math.sin %x : f32 loc("sin")
  return %0 : f32
}

// -----

// The record of an erased callee goes to its caller, and to no other function.
// CHECK-LABEL: func @bystander
// CHECK-LABEL: func @heir
// CHECK-NEXT: math.sin {{.*}} loc(callsite(<sin> at <call>))
// CHECK-NEXT: return
// CHECK-NEXT: dead = [{origin = loc(<spare>), pass = "{{canonicalize|inline}}"}]
func.func @bystander() {
  return
}
func.func @heir(%x: f32) -> f32 {
  %0 = call @callee(%x) : (f32) -> f32 loc("call")
  return %0 : f32
}
func.func private @callee(%x: f32) -> f32 {
  %0 = math.sin %x : f32 loc("sin")
  %1 = math.cos %x : f32 loc("spare")
  return %0 : f32
}

// -----

// A private function that nothing calls is recorded in the module.
// CHECK-LABEL: func @alone
// CHECK-NEXT: math.sin {{.*}} loc(<sin>)
// CHECK-NEXT: return
// CHECK-NEXT: } loc("alone")
// CHECK-NEXT: dead = [{origin = loc(<spare>), pass = "inline"}]
func.func @alone(%x: f32) -> f32 {
  %0 = math.sin %x : f32 loc("sin")
  return %0 : f32
} loc("alone")
func.func private @uncalled(%x: f32) -> f32 {
  %0 = math.sin %x : f32 loc("spare")
  return %0 : f32
}

// -----

// A call that returns its argument goes to the op that makes it.
// CHECK-LABEL: func @passed_through
// CHECK-NEXT: math.sin {{.*}} loc(fused[<sin>, <call>])
// CHECK-NEXT: math.cos {{.*}} loc(<cos>)
func.func @passed_through(%x: f32) -> f32 {
  %0 = math.sin %x : f32 loc("sin")
  %1 = call @identity(%0) : (f32) -> f32 loc("call")
  %2 = math.cos %1 : f32 loc("cos")
  return %2 : f32
}
func.func private @identity(%x: f32) -> f32 {
  return %x : f32
}

// -----

// An argument that the callee ignores has no path to an output.
// CHECK-LABEL: func @ignored
// CHECK-NEXT: math.sin {{.*}} loc(callsite(<sin> at <call>))
// CHECK-NEXT: return
// CHECK-NEXT: dead = [{origin = loc(<spare>),
func.func @ignored(%x: f32) -> f32 {
  %0 = math.cos %x : f32 loc("spare")
  %1 = call @first(%x, %0) : (f32, f32) -> f32 loc("call")
  return %1 : f32
}
func.func private @first(%x: f32, %y: f32) -> f32 {
  %0 = math.sin %x : f32 loc("sin")
  return %0 : f32
}

// -----

// A body that folds once it is inlined leaves all its origins on the constant.
// CHECK-LABEL: func @folded
// CHECK-NEXT: arith.constant 9 : i32 loc(fused[callsite(<square> at <call>), <three>])
func.func @folded() -> i32 {
  %0 = arith.constant 3 : i32 loc("three")
  %1 = call @square(%0) : (i32) -> i32 loc("call")
  return %1 : i32
}
func.func private @square(%x: i32) -> i32 {
  %0 = arith.muli %x, %x : i32 loc("square")
  return %0 : i32
}
