// RUN: etymon-opt %s --split-input-file --etymon-select-entry --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | FileCheck %s --implicit-check-not=func.func

// `main` wins over other public functions, and is made public. What the others
// hold does not matter.
// CHECK: func.func @main(%arg0: tensor<2xf32>
func.func @other(%x: tensor<?xf64>) {
  return
}
func.func private @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  return %x : tensor<2xf32>
}

// -----

// The only public function is renamed, and keeps its locations.
// CHECK: func.func @main(%arg0: tensor<3xi1>
// CHECK-NEXT: tosa.logical_not {{.*}} loc("not")
// CHECK: } loc("forward")
func.func private @declared()
func.func @forward(%x: tensor<3xi1>) -> tensor<3xi1> {
  %0 = tosa.logical_not %x : (tensor<3xi1>) -> tensor<3xi1> loc("not")
  return %0 : tensor<3xi1>
} loc("forward")

// -----

// Calls are inlined, and their ops keep their locations.
// CHECK: func.func @main(%arg0: tensor<4xi1>
// CHECK-NEXT: %[[A:.*]] = tosa.logical_not %arg0 {{.*}} loc("inner")
// CHECK-NEXT: %[[B:.*]] = tosa.logical_not %[[A]] {{.*}} loc("inner")
// CHECK-NEXT: return %[[B]]
func.func private @invert(%x: tensor<4xi1>) -> tensor<4xi1> {
  %0 = tosa.logical_not %x : (tensor<4xi1>) -> tensor<4xi1> loc("inner")
  return %0 : tensor<4xi1>
}
func.func @main(%x: tensor<4xi1>) -> tensor<4xi1> {
  %0 = call @invert(%x) : (tensor<4xi1>) -> tensor<4xi1>
  %1 = call @invert(%0) : (tensor<4xi1>) -> tensor<4xi1>
  return %1 : tensor<4xi1>
}
