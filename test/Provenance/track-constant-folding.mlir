// RUN: etymon-opt %s --etymon-track --etymon-audit-strict --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:     --pass-pipeline='builtin.module(etymon-attach-provenance,func.func(tosa-layerwise-constant-fold,canonicalize))' \
// RUN:   | sed -Ef %S/../Inputs/short-origins.sed | FileCheck %s --implicit-check-not=dead

!t = tensor<2x2xf32>

// A chain becomes one constant, whose primary origin is the last link.
// CHECK-LABEL: func @chain
// CHECK-NEXT: tosa.const{{.*}} loc(fused[<inverse>, <transposed>, <weight>])
// CHECK-NEXT: tosa.add {{.*}} loc(<sum>)
func.func @chain(%x: !t) -> !t {
  %0 = "tosa.const"() <{values = dense<[[1.0, 2.0], [4.0, 8.0]]> : !t}> : () -> !t loc("weight")
  %1 = tosa.transpose %0 {perms = array<i32: 1, 0>} : (!t) -> !t loc("transposed")
  %2 = tosa.reciprocal %1 : (!t) -> !t loc("inverse")
  %3 = tosa.add %x, %2 : (!t, !t) -> !t loc("sum")
  return %3 : !t
}

// Two expressions that feed one op stay apart.
// CHECK-LABEL: func @apart
// CHECK-DAG: tosa.const{{.*}}5.000000e-01{{.*}} loc(fused[<half>, <two>])
// CHECK-DAG: tosa.const{{.*}}2.500000e-01{{.*}} loc(fused[<quarter>, <four>])
// CHECK: tosa.pow {{.*}} loc(<pow>)
func.func @apart() -> !t {
  %0 = "tosa.const"() <{values = dense<[[1.0, 1.0], [1.0, 2.0]]> : !t}> : () -> !t loc("two")
  %1 = "tosa.const"() <{values = dense<[[1.0, 1.0], [1.0, 4.0]]> : !t}> : () -> !t loc("four")
  %2 = tosa.reciprocal %0 : (!t) -> !t loc("half")
  %3 = tosa.reciprocal %1 : (!t) -> !t loc("quarter")
  %4 = tosa.pow %2, %3 : (!t, !t) -> !t loc("pow")
  return %4 : !t
}

// A constant that is still used keeps its origin to itself.
// CHECK-LABEL: func @still_used
// CHECK-DAG: dense<2.0{{.*}} loc(<two>)
// CHECK-DAG: dense<5.0{{.*}}e-01{{.*}} loc(<half>)
func.func @still_used() -> (!t, !t) {
  %0 = "tosa.const"() <{values = dense<2.0> : !t}> : () -> !t loc("two")
  %1 = tosa.reciprocal %0 : (!t) -> !t loc("half")
  return %0, %1 : !t, !t
}

// A reduction of a constant is the work of both.
// CHECK-LABEL: func @reduced
// CHECK-NEXT: dense<6>{{.*}} loc(fused[<total>, <terms>])
func.func @reduced() -> tensor<1xi32> {
  %0 = "tosa.const"() <{values = dense<[1, 2, 3]> : tensor<3xi32>}> : () -> tensor<3xi32> loc("terms")
  %1 = tosa.reduce_sum %0 {axis = 0 : i32} : (tensor<3xi32>) -> tensor<1xi32> loc("total")
  return %1 : tensor<1xi32>
}
