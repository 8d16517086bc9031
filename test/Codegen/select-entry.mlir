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
