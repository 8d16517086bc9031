// RUN: etymon-opt %s --etymon-track --etymon-attach-provenance --transform-interpreter --etymon-audit-strict \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | sed -Ef %S/../Inputs/short-origins.sed | FileCheck %s --implicit-check-not=dead --implicit-check-not=unknown

// The trace names the ops that were given an origin.
// RUN: etymon-opt %s --etymon-track-trace --etymon-attach-provenance --transform-interpreter -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --check-prefix=TRACE
// TRACE: arith.mulf [matmul]: it had no origin, and got those of

// The body of a named op has no locations, and the vectoriser copies those.
// CHECK-LABEL: func @f
// CHECK: arith.mulf {{.*}} loc(<matmul>)
// CHECK-NEXT: vector.multi_reduction <add>{{.*}} loc(<matmul>)
// CHECK: vector.transfer_write {{.*}} loc(<matmul>)
// CHECK-NEXT: math.exp {{.*}} loc(<user>)
func.func @f(%a: tensor<2x4xf32>, %b: tensor<4x8xf32>, %c: tensor<2x8xf32>) -> tensor<2x8xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<2x4xf32>, tensor<4x8xf32>) outs(%c : tensor<2x8xf32>) -> tensor<2x8xf32> loc("matmul")
  %1 = math.exp %0 : tensor<2x8xf32> loc("user")
  return %1 : tensor<2x8xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %0 = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.structured.vectorize %0 : !transform.any_op
    transform.yield
  }
}
