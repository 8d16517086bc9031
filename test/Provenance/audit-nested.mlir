// DEFINE: %{passes} = etymon-attach-provenance,func.func(cse,canonicalize,cse),inline
// DEFINE: %{opt} = etymon-opt %s --pass-pipeline='builtin.module(%{passes})'

// A place in the pipeline has one entry, however many functions it ran on. The
// passes that the inliner runs follow it.
// RUN: %{opt} --etymon-audit=%t.json
// RUN: FileCheck %s --input-file=%t.json --implicit-check-not='"pass"' --implicit-check-not='"node"' --implicit-check-not='"op": "func'
// CHECK: "pass": "etymon-attach-provenance"
// CHECK: "pass": "cse"
// CHECK-NEXT: "anchor": "func.func"
// CHECK: "node": "f2"
// CHECK: "function": "f"
// CHECK: "node": "g2"
// CHECK: "function": "g"
// CHECK: "pass": "canonicalize"
// CHECK: "node": "negate"
// CHECK: "pass": "cse"
// CHECK: "pass": "inline"
// CHECK-NEXT: "anchor": "builtin.module"
// CHECK: "dead": [
// CHECK: "node": "spare"
// CHECK: "pass": "canonicalize"

// The report is the same without threads, and from the pass.
// RUN: %{opt} --etymon-audit=%t.serial.json --mlir-disable-threading
// RUN: diff %t.json %t.serial.json
// RUN: etymon-opt %s --etymon-audited='pipeline={%{passes}} output=%t.pass.json'
// RUN: diff %t.json %t.pass.json

// A strict pass fails on a finding, and not if its passes are tracked.
// RUN: not etymon-opt %s --etymon-audited='pipeline={%{passes}} strict=true' 2>&1 | FileCheck %s --check-prefix=STRICT
// STRICT: etymon audit: findings in 2 of 6 passes
// RUN: etymon-opt %s --etymon-audited='pipeline={etymon-tracked{pipeline={%{passes}}}} strict=true' 2>&1 | FileCheck %s --check-prefix=CLEAN
// RUN: etymon-opt %s --etymon-track --etymon-audited='pipeline={%{passes}} strict=true' 2>&1 | FileCheck %s --check-prefix=CLEAN
// CLEAN: etymon audit: no findings

func.func @f(%x: f32) -> (f32, f32) {
  %0 = math.sin %x : f32 loc("f1")
  %1 = math.sin %x : f32 loc("f2")
  return %0, %1 : f32, f32
}

func.func @g(%x: f32) -> (f32, f32) {
  %0 = math.sin %x : f32 loc("g1")
  %1 = math.sin %x : f32 loc("g2")
  return %0, %1 : f32, f32
}

func.func @h(%x: f32) -> f32 {
  %0 = arith.negf %x : f32 loc("negate")
  %1 = arith.negf %0 : f32 loc("negate")
  return %1 : f32
}

func.func private @uncalled(%x: f32) -> f32 {
  %0 = math.cos %x : f32 loc("spare")
  return %0 : f32
}
