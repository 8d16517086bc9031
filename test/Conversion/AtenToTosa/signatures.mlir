// RUN: etymon-opt %s --etymon-convert-aten-to-tosa --split-input-file --verify-diagnostics | FileCheck %s

// A node needs no schema. One that it has may be wider than the recorded one,
// and may have new arguments as long as they keep their defaults.

// CHECK-LABEL: func.func @compatible
// CHECK: tosa.abs
// CHECK: tosa.ceil
// CHECK: tosa.floor
// CHECK-NOT: fx.schema
func.func @compatible(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = aten.op "aten.abs.default"(%x) {self = #aten.operand<0>} : (tensor<4xf32>) -> tensor<4xf32>
  %1 = aten.op "aten.ceil.default"(%0) {self = #aten.operand<0>}
      attributes {fx.schema = "aten::ceil(Tensor? self) -> Tensor"} : (tensor<4xf32>) -> tensor<4xf32>
  %2 = aten.op "aten.floor.default"(%1) {self = #aten.operand<0>, a = -1, b = 0.1, c = [2, 2], d = "it's", e, f = false}
      attributes {fx.schema = "aten::floor(Tensor self, int a=-1, float b=0.1, int[2] c=2, *, str d='it\\'s', Tensor? e=None, bool f=False) -> Tensor"}
      : (tensor<4xf32>) -> tensor<4xf32>
  return %2 : tensor<4xf32>
}

// -----

func.func @incompatible(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @below {{cannot lower aten.abs.default: its signature is not the one that the lowering was written for: argument 'self' changed its alias mark: was Tensor self, now Tensor(a!) self; result 1 changed its alias mark: was Tensor, now Tensor(a!)}}
  %0 = aten.op "aten.abs.default"(%x) {self = #aten.operand<0>}
      attributes {fx.schema = "aten::abs(Tensor(a!) self) -> Tensor(a!)"} : (tensor<4xf32>) -> tensor<4xf32>
  // expected-error @below {{cannot lower aten.floor.default: it sets the argument 'int decimals=0', which is newer than the lowering}}
  %1 = aten.op "aten.floor.default"(%0) {self = #aten.operand<0>, decimals = 2}
      attributes {fx.schema = "aten::floor(Tensor self, *, int decimals=0) -> Tensor"} : (tensor<4xf32>) -> tensor<4xf32>
  // expected-error @below {{it sets the argument 'Tensor? mask=None'}}
  %2 = aten.op "aten.floor.default"(%1, %x) {self = #aten.operand<0>, mask = #aten.operand<1>}
      attributes {fx.schema = "aten::floor(Tensor self, Tensor? mask=None) -> Tensor"} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  // expected-error @below {{its signature cannot be read: column 11: unknown type 'Matrix'}}
  %3 = aten.op "aten.abs.default"(%2) {self = #aten.operand<0>}
      attributes {fx.schema = "aten::abs(Matrix self) -> Tensor"} : (tensor<4xf32>) -> tensor<4xf32>
  // expected-error @below {{its fx.schema is not a string}}
  %4 = aten.op "aten.abs.default"(%3) {self = #aten.operand<0>}
      attributes {fx.schema = 1} : (tensor<4xf32>) -> tensor<4xf32>
  return %4 : tensor<4xf32>
}
