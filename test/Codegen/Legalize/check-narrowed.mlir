// RUN: etymon-opt %s --etymon-check-narrowed --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | FileCheck %s --implicit-check-not=etymon.narrowed

// CHECK-LABEL: func @marked
// CHECK: %[[WIDE:.*]] = tosa.add {{.*}} -> tensor<2xi64> loc("sum")
// CHECK: %[[NARROW:.*]] = linalg.generic {{.*}} ins(%[[WIDE]] :
// CHECK: arith.trunci {{.*}} overflow<nsw> : i64 to i32 loc("sum")
// CHECK: tosa.sub %[[NARROW]], %arg0 {{.*}} -> tensor<2xi32> loc("plain")
func.func @marked(%x: tensor<2xi32>) -> tensor<2xi32> {
  %0 = tosa.add %x, %x {etymon.narrowed} : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32> loc("sum")
  %1 = tosa.sub %0, %x : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32> loc("plain")
  return %1 : tensor<2xi32>
}

// The mark means nothing on an op that gives no int32.
// CHECK-LABEL: func @misplaced
// CHECK-NEXT: tosa.abs %arg0
func.func @misplaced(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tosa.abs %x {etymon.narrowed} : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
