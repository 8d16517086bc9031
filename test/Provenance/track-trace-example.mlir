// The example in RepairLocations.h. The script canonicalizes and runs CSE in one pass.
// RUN: etymon-opt %s --etymon-track-trace --etymon-attach-provenance --transform-interpreter \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope 2> %t.trace \
// RUN:   | sed -Ef %S/../Inputs/short-origins.sed | FileCheck %s
// CHECK-LABEL: func @f
// CHECK-NEXT: %[[C:.*]] = math.exp %arg0 {{.*}} loc(fused[<c>, <d>, <a>, <b>])
// CHECK-NEXT: arith.addf %[[C]], %[[C]] {{.*}} loc(<f>)
// CHECK-NEXT: return
// CHECK-NEXT: dead = [{origin = loc(<e>), pass = "transform-interpreter"}]

// RUN: FileCheck %s --input-file=%t.trace --check-prefix=TRACE
// TRACE:      transform-interpreter on builtin.module:
// TRACE-NEXT:   arith.negf [a]: its user no longer reads it
// TRACE-NEXT:     a goes to math.exp [c]
// TRACE-NEXT:   arith.negf [b]:
// TRACE-NEXT:     b goes to math.exp [c]
// TRACE-NEXT:   math.exp [d]: its users read an equal op instead
// TRACE-NEXT:     d goes to math.exp [c]
// TRACE-NEXT:   math.sin [e]: it was dead before the pass
// TRACE-NEXT:     e is recorded as dead

func.func @f(%x: f32) -> f32 {
  %a = arith.negf %x : f32 loc("a")
  %b = arith.negf %a : f32 loc("b")
  %c = math.exp %b : f32 loc("c")
  %d = math.exp %x : f32 loc("d")
  %e = math.sin %x : f32 loc("e")
  %f = arith.addf %c, %d : f32 loc("f")
  return %f : f32
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %0 = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %0 {
      transform.apply_patterns.canonicalization
    } {apply_cse} : !transform.any_op
    transform.yield
  }
}
