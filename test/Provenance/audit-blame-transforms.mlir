// Under the interpreter, a finding is blamed on the op of the script that caused it.
// RUN: etymon-opt %s --etymon-attach-provenance --transform-interpreter --etymon-audit-all --etymon-audit=%t.json \
// RUN:     --mlir-print-debuginfo -o %t.audited 2>&1 | FileCheck %s --implicit-check-not=remark
// RUN: etymon-opt %s --etymon-audited='pipeline=transform-interpreter all' -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=remark
// CHECK: lost: neg1, from arith.negf in @f, in transform.apply_patterns at script.mlir:2
// CHECK-NEXT: lost: neg2, from arith.negf in @f, in transform.apply_patterns at script.mlir:2
// CHECK-NEXT: lost: twin, from math.exp in @f, in transform.apply_cse at script.mlir:3
// CHECK: no origin: vector.multi_reduction in @product, in transform.structured.vectorize at script.mlir:5

// RUN: FileCheck %s --input-file=%t.json --check-prefix=JSON
// JSON: "node": "twin"
// JSON: "transform": "transform.apply_cse at script.mlir:3"

// The audit leaves the script as it was.
// RUN: etymon-opt %s --etymon-attach-provenance --transform-interpreter --mlir-print-debuginfo | diff %t.audited -

func.func @f(%x: f32) -> f32 {
  %0 = arith.negf %x : f32 loc("neg1")
  %1 = arith.negf %0 : f32 loc("neg2")
  %2 = math.exp %1 : f32 loc("exp")
  %3 = math.exp %x : f32 loc("twin")
  %4 = arith.addf %2, %3 : f32 loc("sum")
  return %4 : f32
}

!t = tensor<4x4xf32>

func.func @product(%a: !t, %b: !t, %c: !t) -> !t {
  %0 = linalg.matmul ins(%a, %b : !t, !t) outs(%c : !t) -> !t loc("matmul")
  return %0 : !t
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %0 = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %0 {
      transform.apply_patterns.canonicalization
    } : !transform.any_op loc("script.mlir":2:1)
    transform.apply_cse to %0 : !transform.any_op loc("script.mlir":3:1)
    %1 = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.structured.vectorize %1 : !transform.any_op loc("script.mlir":5:1)
    transform.yield
  }
}
