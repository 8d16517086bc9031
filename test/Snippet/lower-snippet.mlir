// RUN: etymon-opt %s --etymon-lower-snippet --split-input-file --verify-diagnostics \
// RUN:   --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @checked
// CHECK:      %[[BOTH:.*]] = "llvm.intr.sadd.with.overflow"{{.*}} loc("user.py":3:12)
// CHECK:      cf.cond_br %{{.*}} weights([1, 2000]), ^[[STOP:.*]], ^[[REST:[a-z0-9]*]]
// CHECK:    ^[[STOP]]:
// CHECK:      %[[SITE:.*]] = arith.constant 7 : i64
// CHECK:      llvm.call @etymon_stop(%{{[^,]*}}, %[[SITE]], {{.*}} loc("user.py":3:12)
// CHECK-NEXT: llvm.unreachable
// CHECK:    ^[[REST]]:
// CHECK:      %[[SUM:.*]] = llvm.extractvalue %[[BOTH]][0]
// CHECK:      return %[[SUM]]
func.func @checked(%a: i64, %b: i64) -> i64 {
  %0 = snippet.add %a, %b site 7 : i64 loc("user.py":3:12)
  return %0 : i64
}

// -----

// Without a site nothing stops the run, and no divisor can trap.
// CHECK-LABEL: @unchecked
// CHECK-NOT: etymon_stop
// CHECK:     arith.muli
// CHECK:     %[[DIVISOR:.*]] = arith.select
// CHECK:     arith.remsi %{{.*}}, %[[DIVISOR]]
// CHECK-NOT: etymon_stop
// CHECK:     return
func.func @unchecked(%a: i64, %b: i64) -> i64 {
  %0 = snippet.mul %a, %b : i64
  %1 = snippet.mod %0, %b : i64
  return %1 : i64
}

// -----

// The error shows the index as it was written.
// CHECK-LABEL: @index
// CHECK-SAME: (%[[I:[a-z0-9]*]]: i64 {{.*}}, %[[SIZE:[a-z0-9]*]]: i64
// CHECK: %[[POSITION:.*]] = arith.select
// CHECK: arith.cmpi ult, %[[POSITION]], %[[SIZE]]
// CHECK: llvm.call @etymon_stop({{.*}}, %[[I]], %[[SIZE]])
// CHECK: return %[[POSITION]]
func.func @index(%i: i64, %size: i64) -> i64 {
  %0 = snippet.index %i, %size site 1 : i64
  return %0 : i64
}

// -----

// CHECK-LABEL: @fast
// CHECK-NOT: snippet.fast_math
// CHECK: %[[EXP:.*]] = llvm.call @exp
// CHECK: arith.addf %[[EXP]], %{{.*}} fastmath<reassoc,nsz,arcp,contract,afn>
// CHECK: llvm.func @exp(f64) -> f64 attributes {memory_effects = #llvm.memory_effects<other = none
func.func @fast(%x: f64) -> f64 attributes {snippet.fast_math} {
  %0 = snippet.math "exp"(%x) overflows
  %1 = snippet.add %0, %x : f64
  return %1 : f64
}

// -----

// All polls of a function share one budget.
// CHECK-LABEL: @polls
// CHECK:         llvm.alloca
// CHECK-NOT:     llvm.alloca
// CHECK-COUNT-2: llvm.call @etymon_poll
// CHECK:         llvm.call @etymon_check_depth
// CHECK:         llvm.inline_asm has_side_effects
func.func @polls(%n: i64) {
  snippet.poll %n site 1
  snippet.poll %n site 2
  %0 = snippet.descend %n site 3
  snippet.keep %0 : i64
  return
}

// -----

// CHECK-LABEL: @assertion
// CHECK: %[[SITE:.*]] = arith.constant -12 : i64
// CHECK: llvm.call @etymon_stop(%{{[^,]*}}, %[[SITE]],
func.func @assertion(%ok: i1) {
  cf.assert %ok, "out of bounds" loc("<mlir>":12:3)
  return
}

// -----

func.func @nested(%ok: i1, %n: i64) {
  scf.if %ok {
    // expected-error @below {{must lie directly in a function}}
    snippet.poll %n site 1
  }
  return
}

// -----

// With a handler, a check that fails goes on there.
// CHECK-LABEL: @handled
// CHECK-NOT:  snippet.try
// CHECK:    ^[[HANDLER:[a-z0-9]*]]:  // 2 preds
// CHECK:      return %arg1
// CHECK-NOT:  llvm.unreachable
// CHECK:      cf.br ^[[HANDLER]] loc("user.py":2:3)
func.func @handled(%a: i64, %b: i64, %ok: i1) -> i64 {
  snippet.try 0, ^body, ^handler
^handler:
  return %b : i64
^body:
  snippet.fail_unless %ok site 1 {handler = 0}
  %0 = snippet.add %a, %b site 2 {handler = 0} : i64 loc("user.py":2:3)
  return %0 : i64
}
