// A diagnostic of a tracked pass shows the op's real location.
// RUN: etymon-opt %s --etymon-tracked=pipeline=etymon-verify-provenance --verify-diagnostics

// Locations are repaired after a failure too, for what the earlier passes did.
// RUN: not etymon-opt %s --etymon-tracked='pipeline={cse,etymon-verify-provenance}' --mlir-print-ir-after-failure \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope 2>&1 \
// RUN:   | sed -Ef %S/../Inputs/short-origins.sed | FileCheck %s
// CHECK: tracked-errors.mlir:[[#@LINE+16]]:8: error: op {{.*}} has no origin
// CHECK: IR Dump After {{.*}}Tracked{{.*}} Failed
// CHECK: math.sin {{.*}} loc(fused[<a>, <b>])
// CHECK-NEXT: arith.addf {{.*}} loc("{{.*}}tracked-errors.mlir":[[#@LINE+13]]:8)

// RUN: not etymon-opt %s --etymon-tracked=pipeline=no-such-pass 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: 'no-such-pass' does not refer to a registered pass

#a = loc(fused<{etymon.origin = 1, kind = "location", node = "a"}>["a"])
#b = loc(fused<{etymon.origin = 1, kind = "location", node = "b"}>["b"])

func.func @f(%x: f32) -> f32 {
  %0 = math.sin %x : f32 loc(#a)
  %1 = math.sin %x : f32 loc(#b)

  // expected-error @+1 {{('arith.addf') has no origin}}
  %2 = arith.addf %0, %1 : f32
  return %2 : f32
}
