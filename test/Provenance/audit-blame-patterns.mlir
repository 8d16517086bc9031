// A loss is blamed on the pattern that caused it, in the summary and the report.
// RUN: etymon-opt %s --etymon-attach-provenance --canonicalize --etymon-audit=%t.json -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --match-full-lines
// RUN: FileCheck %s --input-file=%t.json --check-prefix=JSON

// The same is found in plain locations, and when functions run in parallel.
// RUN: etymon-opt %s --etymon-audited='pipeline=func.func(canonicalize)' -o /dev/null 2>&1 | FileCheck %s --match-full-lines

// A pattern written in C++.
// CHECK: lost: wide, from tosa.clamp in @clamps, by the pattern ClampClampOptimization
// JSON: "node": "wide"
// JSON: "pattern": "ClampClampOptimization",
// JSON-NEXT: "transform": null,
func.func @clamps(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = tosa.clamp %x {min_val = 0.0 : f32, max_val = 9.0 : f32} : (tensor<4xf32>) -> tensor<4xf32> loc("wide")
  %1 = tosa.clamp %0 {min_val = 1.0 : f32, max_val = 6.0 : f32} : (tensor<4xf32>) -> tensor<4xf32> loc("narrow")
  return %1 : tensor<4xf32>
}

// A fold is no pattern, and none is blamed for it.
// CHECK-NEXT: lost: neg1, from arith.negf in @fold
// CHECK-NEXT: lost: neg2, from arith.negf in @fold
// JSON: "node": "neg1"
// JSON: "pattern": null,
func.func @fold(%x: f32) -> f32 {
  %0 = arith.negf %x : f32 loc("neg1")
  %1 = arith.negf %0 : f32 loc("neg2")
  %2 = math.sin %1 : f32 loc("sin")
  return %2 : f32
}

// A declarative pattern.
// CHECK-NEXT: lost: inner, from arith.addi in @sums, by the pattern AddIAddConstant
func.func @sums(%x: i32) -> i32 {
  %one = arith.constant 1 : i32 loc(unknown)
  %0 = arith.addi %x, %one : i32 loc("inner")
  %1 = arith.addi %0, %one : i32 loc("outer")
  return %1 : i32
}
