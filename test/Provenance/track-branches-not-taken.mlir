// RUN: etymon-opt %s --etymon-track --etymon-audit-strict --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:     --pass-pipeline='builtin.module(etymon-attach-provenance,func.func(canonicalize))' \
// RUN:   | sed -Ef %S/../Inputs/short-origins.sed | FileCheck %s --implicit-check-not=dead

!t = tensor<2xf32>

// A select goes to the branch that it takes, and the other is recorded.
// CHECK-LABEL: func @select
// CHECK-NEXT: math.sin {{.*}} loc(fused[<taken>, <select>, <true>])
// CHECK-NEXT: math.exp {{.*}} loc(<user>)
// CHECK-NEXT: return
// CHECK-NEXT: dead = [{origin = loc(<other1>), pass = "canonicalize"}, {origin = loc(<other2>), pass = "canonicalize"}]
func.func @select(%x: f32) -> f32 {
  %true = arith.constant true loc("true")
  %0 = math.sin %x : f32 loc("taken")
  %1 = math.cos %x : f32 loc("other1")
  %2 = math.tanh %1 : f32 loc("other2")
  %3 = arith.select %true, %0, %2 : f32 loc("select")
  %4 = math.exp %3 : f32 loc("user")
  return %4 : f32
}

// The same holds in TOSA, when the branch taken is an argument.
// CHECK-LABEL: func @tosa_select
// CHECK-NEXT: tosa.exp {{.*}} loc(fused[<user>, <select>, <false>])
// CHECK-NEXT: return
// CHECK-NEXT: dead = [{origin = loc(<other>), pass = "canonicalize"}]
func.func @tosa_select(%x: !t, %y: !t) -> !t {
  %false = "tosa.const"() <{values = dense<false> : tensor<2xi1>}> : () -> tensor<2xi1> loc("false")
  %0 = tosa.sin %x : (!t) -> !t loc("other")
  %1 = tosa.select %false, %0, %y : (tensor<2xi1>, !t, !t) -> !t loc("select")
  %2 = tosa.exp %1 : (!t) -> !t loc("user")
  return %2 : !t
}

// What only the other region used is recorded with it.
// CHECK-LABEL: func @if
// CHECK-NEXT: math.sin {{.*}} loc(fused[<taken>, <if>, <true>])
// CHECK-NEXT: math.exp {{.*}} loc(<user>)
// CHECK-NEXT: return
// CHECK-NEXT: dead = [{origin = loc(<outside>), pass = "canonicalize"}, {origin = loc(<inside>), pass = "canonicalize"}]
func.func @if(%x: f32) -> f32 {
  %true = arith.constant true loc("true")
  %0 = math.cos %x : f32 loc("outside")
  %1 = scf.if %true -> f32 {
    %3 = math.sin %x : f32 loc("taken")
    scf.yield %3 : f32
  } else {
    %3 = math.tanh %0 : f32 loc("inside")
    scf.yield %3 : f32
  } loc("if")
  %2 = math.exp %1 : f32 loc("user")
  return %2 : f32
}

// A store that never runs is recorded, and is not pinned on the one that does.
// CHECK-LABEL: func @never_stored
// CHECK-NOT: <never>
// CHECK: dead = [{{.*}}{origin = loc(<never>), pass = "canonicalize"}
func.func @never_stored(%x: f32, %a: memref<f32>, %b: memref<f32>) {
  %false = arith.constant false loc("false")
  scf.if %false {
    memref.store %x, %a[] : memref<f32> loc("never")
  } loc("if")
  memref.store %x, %b[] : memref<f32> loc("always")
  return
}

// So is a block that no branch reaches any more.
// CHECK-LABEL: func @block
// CHECK-NOT: <other>
// CHECK: dead = [{{.*}}{origin = loc(<other>), pass = "canonicalize"}]
func.func @block(%x: f32) -> f32 {
  %true = arith.constant true loc("true")
  cf.cond_br %true, ^taken, ^other
^taken:
  %0 = math.sin %x : f32 loc("taken")
  return %0 : f32
^other:
  %1 = math.cos %x : f32 loc("other")
  return %1 : f32
}

// So is the body of a loop that never runs.
// CHECK-LABEL: func @no_trips
// CHECK-NOT: <body>
// CHECK: dead = [{origin = loc(<body>), pass = "canonicalize"}]
func.func @no_trips(%x: f32) -> f32 {
  %one = arith.constant 1 : index loc("for")
  %0 = math.sin %x : f32 loc("start")
  %1 = scf.for %i = %one to %one step %one iter_args(%sum = %0) -> f32 {
    %2 = math.cos %sum : f32 loc("body")
    scf.yield %2 : f32
  } loc("for")
  return %1 : f32
}

// A slice of a concat drops the part that it does not read.
// CHECK-LABEL: func @slice_of_concat
// CHECK-NEXT: tosa.sin {{.*}} loc(fused[<taken>, <slice>, <concat>])
// CHECK-NEXT: return
// CHECK-NEXT: dead = [{origin = loc(<other>), pass = "canonicalize"}]
func.func @slice_of_concat(%x: !t) -> !t {
  %start = tosa.const_shape {values = dense<0> : tensor<1xindex>} : () -> !tosa.shape<1> loc("slice")
  %size = tosa.const_shape {values = dense<2> : tensor<1xindex>} : () -> !tosa.shape<1> loc("slice")
  %0 = tosa.sin %x : (!t) -> !t loc("taken")
  %1 = tosa.cos %x : (!t) -> !t loc("other")
  %2 = tosa.concat %0, %1 {axis = 0 : i32} : (!t, !t) -> tensor<4xf32> loc("concat")
  %3 = tosa.slice %2, %start, %size : (tensor<4xf32>, !tosa.shape<1>, !tosa.shape<1>) -> !t loc("slice")
  return %3 : !t
}
