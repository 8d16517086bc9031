// DEFINE: %{opt} = etymon-opt %s --etymon-attach-provenance --mlir-print-debuginfo --mlir-print-local-scope
// DEFINE: %{short} = sed -Ef %S/../Inputs/short-origins.sed

// RUN: %{opt} --etymon-tracked=pipeline=canonicalize --etymon-tracked=pipeline=cse --etymon-verify-provenance \
// RUN:   | %{short} | FileCheck %s --implicit-check-not=dead

// Two passes in one tracker, one tracker inside another, and the flag.
// RUN: %{opt} --etymon-tracked='pipeline={canonicalize,cse}' | %{short} | FileCheck %s --implicit-check-not=dead
// RUN: %{opt} --etymon-tracked='pipeline={etymon-tracked{pipeline=canonicalize},cse}' | %{short} | FileCheck %s --implicit-check-not=dead
// RUN: %{opt} --etymon-track --canonicalize --cse | %{short} | FileCheck %s --implicit-check-not=dead
// RUN: %{opt} --etymon-track --etymon-tracked=pipeline=canonicalize --cse | %{short} | FileCheck %s --implicit-check-not=dead

// Only locations differ from an untracked run.
// RUN: etymon-opt %s --canonicalize --cse -o %t.plain
// RUN: etymon-opt %s --etymon-attach-provenance --etymon-tracked=pipeline=canonicalize --etymon-tracked=pipeline=cse | diff %t.plain -

!t = tensor<2x3xf32>

// The op that stays keeps its own origin first.
// CHECK-LABEL: func @merged
// CHECK-NEXT: tosa.abs {{.*}} loc(fused[<a>, <b>, <c>])
// CHECK-NEXT: tosa.add {{.*}} loc(<sum>)
func.func @merged(%x: !t) -> (!t, !t) {
  %a = tosa.abs %x : (!t) -> !t loc("a")
  %b = tosa.abs %x : (!t) -> !t loc("b")
  %c = tosa.abs %x : (!t) -> !t loc("c")
  %sum = tosa.add %a, %b : (!t, !t) -> !t loc("sum")
  return %sum, %c : !t, !t
}

// Each link of a merged chain goes to its own twin.
// CHECK-LABEL: func @merged_chain
// CHECK-NEXT: tosa.sin {{.*}} loc(fused[<sin1>, <sin2>])
// CHECK-NEXT: tosa.cos {{.*}} loc(fused[<cos1>, <cos2>])
// CHECK-NEXT: tosa.tanh {{.*}} loc(fused[<tanh1>, <tanh2>])
// CHECK-NEXT: tosa.add {{.*}} loc(<sum>)
func.func @merged_chain(%x: !t) -> !t {
  %0 = tosa.sin %x : (!t) -> !t loc("sin1")
  %1 = tosa.cos %0 : (!t) -> !t loc("cos1")
  %2 = tosa.tanh %1 : (!t) -> !t loc("tanh1")
  %3 = tosa.sin %x : (!t) -> !t loc("sin2")
  %4 = tosa.cos %3 : (!t) -> !t loc("cos2")
  %5 = tosa.tanh %4 : (!t) -> !t loc("tanh2")
  %6 = tosa.add %2, %5 : (!t, !t) -> !t loc("sum")
  return %6 : !t
}

// The folder erases the locations of the constants that it merges or hoists.
// CHECK-LABEL: func @constants
// CHECK-DAG: dense<2.0{{.*}} loc(fused[<two1>, <two2>])
// CHECK-DAG: dense<3.0{{.*}} loc(<three>)
// CHECK: tosa.add {{.*}} loc(<a>)
// CHECK-NEXT: tosa.sub {{.*}} loc(<b>)
// CHECK-NEXT: tosa.pow {{.*}} loc(<c>)
func.func @constants(%x: !t) -> !t {
  %two1 = "tosa.const"() <{values = dense<2.0> : !t}> : () -> !t loc("two1")
  %a = tosa.add %x, %two1 : (!t, !t) -> !t loc("a")
  %two2 = "tosa.const"() <{values = dense<2.0> : !t}> : () -> !t loc("two2")
  %b = tosa.sub %a, %two2 : (!t, !t) -> !t loc("b")
  %three = "tosa.const"() <{values = dense<3.0> : !t}> : () -> !t loc("three")
  %c = tosa.pow %b, %three : (!t, !t) -> !t loc("c")
  return %c : !t
}

// A folded constant is the work of the op and of its operands.
// CHECK-LABEL: func @folded
// CHECK-NEXT: arith.constant 5 : i32 loc(fused[<sum>, <lhs>, <rhs>])
func.func @folded() -> i32 {
  %two = arith.constant 2 : i32 loc("lhs")
  %three = arith.constant 3 : i32 loc("rhs")
  %sum = arith.addi %two, %three : i32 loc("sum")
  return %sum : i32
}

// x + 0 goes to the op that now holds its value, not to its user.
// CHECK-LABEL: func @plus_zero
// CHECK-NEXT: tosa.sin {{.*}} loc(fused[<sin>, <plus>, <zero>])
// CHECK-NEXT: tosa.cos {{.*}} loc(<cos>)
func.func @plus_zero(%x: !t) -> !t {
  %zero = "tosa.const"() <{values = dense<0.0> : !t}> : () -> !t loc("zero")
  %0 = tosa.sin %x : (!t) -> !t loc("sin")
  %1 = tosa.add %0, %zero : (!t, !t) -> !t loc("plus")
  %2 = tosa.cos %1 : (!t) -> !t loc("cos")
  return %2 : !t
}

// An argument has no op, so there the user takes it.
// CHECK-LABEL: func @argument_plus_zero
// CHECK-NEXT: tosa.cos {{.*}} loc(fused[<cos>, <plus>, <zero>])
func.func @argument_plus_zero(%x: !t) -> !t {
  %zero = "tosa.const"() <{values = dense<0.0> : !t}> : () -> !t loc("zero")
  %0 = tosa.add %x, %zero : (!t, !t) -> !t loc("plus")
  %1 = tosa.cos %0 : (!t) -> !t loc("cos")
  return %1 : !t
}

// A step of a node that still has other ops is no work of its operand's.
// CHECK-LABEL: func @idle_step
// CHECK-NEXT: tosa.sin {{.*}} loc(<sin>)
// CHECK-NEXT: tosa.cos {{.*}} loc(<node>)
func.func @idle_step(%x: !t) -> !t {
  %zero = "tosa.const"() <{values = dense<0.0> : !t}> : () -> !t loc("node")
  %0 = tosa.sin %x : (!t) -> !t loc("sin")
  %1 = tosa.add %0, %zero : (!t, !t) -> !t loc("node")
  %2 = tosa.cos %1 : (!t) -> !t loc("node")
  return %2 : !t
}

// CHECK-LABEL: func @transposes_cancel
// CHECK-NEXT: tosa.sin {{.*}} loc(fused[<sin>, <back>, <there>])
// CHECK-NEXT: tosa.cos {{.*}} loc(<cos>)
func.func @transposes_cancel(%x: !t) -> !t {
  %0 = tosa.sin %x : (!t) -> !t loc("sin")
  %1 = tosa.transpose %0 {perms = array<i32: 1, 0>} : (!t) -> tensor<3x2xf32> loc("there")
  %2 = tosa.transpose %1 {perms = array<i32: 1, 0>} : (tensor<3x2xf32>) -> !t loc("back")
  %3 = tosa.cos %2 : (!t) -> !t loc("cos")
  return %3 : !t
}

// CHECK-LABEL: func @reshapes_cancel
// CHECK-NEXT: tosa.sin {{.*}} loc(fused[<sin>, <back>, <flat>])
// CHECK-NEXT: tosa.cos {{.*}} loc(<cos>)
func.func @reshapes_cancel(%x: !t) -> !t {
  %0 = tosa.sin %x : (!t) -> !t loc("sin")
  %flat = tosa.const_shape {values = dense<6> : tensor<1xindex>} : () -> !tosa.shape<1> loc("flat")
  %1 = tosa.reshape %0, %flat : (!t, !tosa.shape<1>) -> tensor<6xf32> loc("flat")
  %back = tosa.const_shape {values = dense<[2, 3]> : tensor<2xindex>} : () -> !tosa.shape<2> loc("back")
  %2 = tosa.reshape %1, %back : (tensor<6xf32>, !tosa.shape<2>) -> !t loc("back")
  %3 = tosa.cos %2 : (!t) -> !t loc("cos")
  return %3 : !t
}

// An op that absorbs its producer stays the primary one.
// CHECK-LABEL: func @absorbed
// CHECK-NEXT: tosa.sin {{.*}} loc(<sin>)
// CHECK-NEXT: tosa.clamp {{.*}} loc(fused[<outer>, <inner>])
func.func @absorbed(%x: !t) -> !t {
  %0 = tosa.sin %x : (!t) -> !t loc("sin")
  %1 = tosa.clamp %0 {min_val = 0.0 : f32, max_val = 6.0 : f32} : (!t) -> !t loc("inner")
  %2 = tosa.clamp %1 {min_val = 0.0 : f32, max_val = 6.0 : f32} : (!t) -> !t loc("outer")
  return %2 : !t
}

// What reaches no output is recorded on the function, and on no op: not on the
// op that fed it, nor on an equal one. An origin with a live op is not recorded.
// CHECK-LABEL: func @unused
// CHECK-NEXT: tosa.sin {{.*}} loc(<live>)
// CHECK-NEXT: return {{.*}} loc("end")
// CHECK-NEXT: } loc(fused<{dead = [{origin = loc(<equal>), pass = "canonicalize"}, {origin = loc(<user>), pass = "canonicalize"}], etymon.record = 1 : i64}>["f"])
func.func @unused(%x: !t) -> !t {
  %0 = tosa.sin %x : (!t) -> !t loc("live")
  %1 = tosa.sin %x : (!t) -> !t loc("equal")
  %2 = tosa.add %0, %1 : (!t, !t) -> !t loc("user")
  %3 = tosa.cos %2 : (!t) -> !t loc("live")
  return %0 : !t loc("end")
} loc("f")

// Ops in a region are tracked like any other.
// CHECK-LABEL: func @region
// CHECK-NEXT: tosa.sin {{.*}} loc(fused[<outside>, <inside>])
// CHECK-NEXT: scf.if
// CHECK-NEXT: tosa.cos {{.*}} loc(<cos>)
// CHECK: } loc(<if>)
// CHECK: } loc(fused<{dead = [{origin = loc(<spare>),
func.func @region(%x: !t, %flag: i1) -> !t {
  %0 = tosa.sin %x : (!t) -> !t loc("outside")
  %1 = scf.if %flag -> !t {
    %2 = tosa.sin %x : (!t) -> !t loc("inside")
    %3 = tosa.cos %2 : (!t) -> !t loc("cos")
    %4 = tosa.exp %x : (!t) -> !t loc("spare")
    scf.yield %3 : !t
  } else {
    scf.yield %0 : !t
  } loc("if")
  return %1 : !t
}
