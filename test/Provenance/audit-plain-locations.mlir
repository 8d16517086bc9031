// A loop that is removed is a loss, though its implicit terminator had the same location.
// RUN: not etymon-opt %s --canonicalize --etymon-audit-strict -o /dev/null 2>&1 | FileCheck %s --check-prefix=LOOP
// LOOP:      canonicalize lost 1 origin and left 0 ops without one
// LOOP-NEXT:   lost: {{.*}}audit-plain-locations.mlir:[[#@LINE+4]], from scf.for in @once
func.func @once(%m: memref<1xf32>, %x: f32) {
  %c0 = arith.constant 0 : index loc(unknown)
  %c1 = arith.constant 1 : index loc(unknown)
  scf.for %i = %c0 to %c1 step %c1 {
    memref.store %x, %m[%i] : memref<1xf32>
  }
  return
}

// Inlining twice nests the call sites, and regroups those that were there. Each
// location is still in them.
// RUN: etymon-opt %s --inline=default-pipeline= --etymon-audit-strict --mlir-print-debuginfo --mlir-print-local-scope 2> %t \
// RUN:   | FileCheck %s --check-prefix=INLINED
// INLINED-LABEL: func @main
// INLINED-NEXT: math.sin {{.*}} loc(callsite({{.*}}"net.py":2:4 at {{.*}}"net.py":5:4{{.*}} at "net.py":9:4
// RUN: FileCheck %s --input-file=%t --check-prefix=CLEAN --implicit-check-not=dead
// CLEAN: etymon audit: no findings
func.func private @leaf(%x: f32) -> f32 {
  %0 = math.sin %x : f32 loc("net.py":2:4)
  return %0 : f32
}

func.func private @middle(%x: f32) -> f32 {
  %0 = call @leaf(%x) : (f32) -> f32 loc("net.py":5:4)
  %1 = math.cos %0 : f32 loc(callsite("lib.py":1:1 at "net.py":6:4))
  return %1 : f32
}

func.func @main(%x: f32) -> f32 {
  %0 = call @middle(%x) : (f32) -> f32 loc("net.py":9:4)
  %1 = call @middle(%0) : (f32) -> f32 loc(callsite("net.py":10:4 at "top.py":1:1))
  return %1 : f32
}
