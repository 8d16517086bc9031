// RUN: etymon-opt %s --etymon-expand-complex --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

#self = #aten.operand<0>
!pairs = tensor<3x2xf32>
!z = tensor<3xcomplex<f32>>

// A product is four products, a difference and a sum, all at the product's location.
// CHECK-LABEL: func @rotate
// CHECK-NOT: complex<
// CHECK-DAG: aten.op "aten.mul.Tensor"{{.*}} -> tensor<3xf32> loc("mul")
// CHECK-DAG: aten.op "aten.sub.Tensor"{{.*}} -> tensor<3xf32> loc("mul")
// CHECK-DAG: aten.op "aten.add.Tensor"{{.*}} -> tensor<3xf32> loc("mul")
// CHECK: %[[JOINED:.*]] = aten.op "aten.cat.default"{{.*}} -> tensor<3x2xf32> loc("real")
// CHECK-NEXT: return %[[JOINED]]
func.func @rotate(%x: !pairs, %y: !pairs) -> !pairs {
  %0 = aten.op "aten.view_as_complex.default"(%x) {self = #self} : (!pairs) -> !z loc("x")
  %1 = aten.op "aten.view_as_complex.default"(%y) {self = #self} : (!pairs) -> !z loc("y")
  %2 = aten.op "aten.mul.Tensor"(%0, %1) {self = #self, other = #aten.operand<1>} : (!z, !z) -> !z loc("mul")
  %3 = aten.op "aten.view_as_real.default"(%2) {self = #self} : (!z) -> !pairs loc("real")
  return %3 : !pairs
}

// An op without a rule stays, so that the lowering can name it.
// CHECK-LABEL: func @unknown
// CHECK: aten.op "aten.acosh.default"{{.*}} -> tensor<3xcomplex<f32>> loc("acosh")
func.func @unknown(%x: !pairs) -> !pairs {
  %0 = aten.op "aten.view_as_complex.default"(%x) {self = #self} : (!pairs) -> !z loc("x")
  %1 = aten.op "aten.acosh.default"(%0) {self = #self} : (!z) -> !z loc("acosh")
  %2 = aten.op "aten.view_as_real.default"(%1) {self = #self} : (!z) -> !pairs loc("real")
  return %2 : !pairs
}
