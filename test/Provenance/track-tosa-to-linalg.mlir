// RUN: etymon-opt %s --etymon-track --etymon-audit-strict --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:     --pass-pipeline='builtin.module(etymon-attach-provenance,func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,tosa-to-tensor,canonicalize))' \
// RUN:   | sed -Ef %S/../Inputs/short-origins.sed | FileCheck %s --implicit-check-not=dead

!t = tensor<1x2x2xf32>

// All the ops of a lowering have its origin, and none has a neighbour's.
// CHECK-LABEL: func @neighbours
// CHECK-NEXT: tensor.empty{{.*}} loc(<abs>)
// CHECK-NOT: <exp>
// CHECK: math.absf {{.*}} loc(<abs>)
// CHECK: } -> {{.*}} loc(<abs>)
// CHECK-NEXT: tensor.empty{{.*}} loc(<exp>)
// CHECK-NEXT: linalg.generic
// CHECK-NEXT: ^bb0
// CHECK-NEXT: math.exp {{.*}} loc(<exp>)
// CHECK: } -> {{.*}} loc(<exp>)
func.func @neighbours(%x: !t) -> !t {
  %0 = tosa.abs %x : (!t) -> !t loc("abs")
  %1 = tosa.exp %0 : (!t) -> !t loc("exp")
  return %1 : !t
}

// A constant that the lowering reads and drops goes to the op that read it.
// CHECK-LABEL: func @zero_point
// CHECK-NOT: <zero_point>
// CHECK: linalg.fill {{.*}} loc(<product>)
// CHECK-NEXT: linalg.batch_matmul {{.*}} loc(fused[<product>, <zero_point>])
func.func @zero_point(%x: !t) -> !t {
  %0 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32> loc("zero_point")
  %1 = tosa.matmul %x, %x, %0, %0 : (!t, !t, tensor<1xf32>, tensor<1xf32>) -> !t loc("product")
  return %1 : !t
}

// So does the shape of a reshape, and not to the reshape's neighbours.
// CHECK-LABEL: func @shape
// CHECK-NOT: <shape>
// CHECK: } -> {{.*}} loc(<abs>)
// CHECK-NEXT: tensor.collapse_shape {{.*}} loc(fused[<flat>, <shape>])
func.func @shape(%x: !t) -> tensor<4xf32> {
  %0 = tosa.const_shape {values = dense<4> : tensor<1xindex>} : () -> !tosa.shape<1> loc("shape")
  %1 = tosa.abs %x : (!t) -> !t loc("abs")
  %2 = tosa.reshape %1, %0 : (!t, !tosa.shape<1>) -> tensor<4xf32> loc("flat")
  return %2 : tensor<4xf32>
}

// An unused op is lowered like any other, and recorded when it is removed.
// CHECK-LABEL: func @unused
// CHECK-NOT: <spare>
// CHECK: return
// CHECK-NEXT: dead = [{origin = loc(<spare>), pass = "canonicalize"}]
func.func @unused(%x: !t) -> !t {
  %0 = tosa.abs %x : (!t) -> !t loc("abs")
  %1 = tosa.exp %0 : (!t) -> !t loc("spare")
  return %0 : !t
}
