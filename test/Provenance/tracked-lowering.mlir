// RUN: etymon-opt %s --pass-pipeline='builtin.module(func.func(etymon-tracked{pipeline=tosa-to-linalg}))' \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | sed -Ef %S/../Inputs/short-origins.sed | FileCheck %s
// RUN: etymon-opt %s --etymon-tracked=pipeline=strip-debuginfo --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | sed -Ef %S/../Inputs/short-origins.sed | FileCheck %s --check-prefix=STRIP

#a = loc(fused<{etymon.origin = 1, kind = "location", node = "a"}>["a"])

// A lowering copies the location to every op that it makes. The mark stays on
// the one that replaces the result.
// CHECK-LABEL: func @lowered
// CHECK-NEXT: tensor.empty{{.*}} loc(<a>)
// CHECK-NEXT: linalg.generic
// CHECK-NOT: value<
// CHECK: math.absf {{.*}} loc(<a>)
// CHECK-NEXT: linalg.yield {{.*}} loc(<a>)
// CHECK-NEXT: } -> tensor<4xf32> loc(value<a>{shape = [4]})

// An op that loses its location still reaches the output, so is not recorded.
// STRIP-LABEL: func @lowered
// STRIP-NOT: dead
func.func @lowered(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = tosa.abs %x : (tensor<4xf32>) -> tensor<4xf32> loc(fused<{etymon.value = 1, shape = [4]}>[#a])
  return %0 : tensor<4xf32>
}
