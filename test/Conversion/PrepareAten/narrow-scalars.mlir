// RUN: etymon-opt %s --etymon-narrow-scalars --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

#a = #aten.operand<0>
#b = #aten.operand<1>
!t = tensor<2xf32>
!s = tensor<f64>

// CHECK-LABEL: func @constant
// CHECK-NOT: tensor<f64>
// CHECK: aten.op "aten.mul.Tensor"{{.*}} : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32> loc("mul")
func.func @constant(%x: !t) -> !t {
  %0 = aten.parameter dense<0.1> : !s loc("scale")
  %1 = aten.op "aten.mul.Tensor"(%x, %0) {self = #a, other = #b} : (!t, !s) -> !t loc("mul")
  return %1 : !t
}

// CHECK-LABEL: func @input
// CHECK-SAME: : tensor<f32> loc("scale"))
func.func @input(%x: !t, %scale: !s loc("scale")) -> !t {
  %0 = aten.op "aten.mul.Tensor"(%x, %scale) {self = #a, other = #b} : (!t, !s) -> !t
  return %0 : !t
}

// Rounding this one first would change the result.
// CHECK-LABEL: func @computed_in_f64
// CHECK-SAME: : tensor<f64> loc("scale"))
func.func @computed_in_f64(%x: !t, %scale: !s loc("scale")) -> !t {
  %0 = aten.op "aten.exp.default"(%scale) {self = #a} : (!s) -> !s
  %1 = aten.op "aten.mul.Tensor"(%x, %0) {self = #a, other = #b} : (!t, !s) -> !t
  return %1 : !t
}
