// One report covers all the pieces of a split file.
// RUN: not etymon-opt %s --split-input-file --etymon-attach-provenance --cse --canonicalize --etymon-audit=%t.json --etymon-audit-strict \
// RUN:     2>&1 > /dev/null | FileCheck %s
// RUN: FileCheck %s --input-file=%t.json --check-prefix=JSON

// CHECK: cse lost 1 origin and left 0 ops without one
// CHECK-NEXT: lost: b, from math.sin in @first
func.func @first(%x: f32) -> (f32, f32) {
  %0 = math.sin %x : f32 loc("a")
  %1 = math.sin %x : f32 loc("b")
  return %0, %1 : f32, f32
}

// -----

// The folder erases the location of a constant that it hoists out of a region.
// CHECK: canonicalize lost 1 origin and left 1 op without one
// CHECK-NEXT: lost: two, from arith.constant in @second
// CHECK-NEXT: no origin: arith.constant in @second, which feeds store
// JSON: "without_origin": [{{$}}
// JSON-NEXT: {
// JSON-NEXT: "op": "arith.constant",
// JSON-NEXT: "function": "second",
// JSON-NEXT: "feeds": {
// JSON-NEXT: "node": "store",
// JSON-NEXT: "graph": null,
// JSON-NEXT: "kind": "location",
func.func @second(%flag: i1, %m: memref<f32>) {
  scf.if %flag {
    %0 = arith.constant 2.0 : f32 loc("two")
    memref.store %0, %m[] : memref<f32> loc("store")
  } loc("if")
  return
}
