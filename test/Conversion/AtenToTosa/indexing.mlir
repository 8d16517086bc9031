// RUN: etymon-opt %s --etymon-attach-provenance --etymon-convert-aten-to-tosa --etymon-verify-provenance \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | sed -Ef %S/../../Inputs/short-origins.sed | FileCheck %s --implicit-check-not=aten.
// RUN: etymon-opt %s --etymon-capture-pipeline | mlir-opt --tosa-validate=strict-op-spec-alignment -o /dev/null

// Token ids stay 64 bits wide.
// CHECK-LABEL: func @embedding(
// CHECK-NOT: tosa.cast
// CHECK: tosa.gather {{.*}} : (tensor<1x10x4xf32>, tensor<1x6xi64>) -> tensor<1x6x4xf32> loc(<n>)
// CHECK: tosa.reshape {{.*}} loc(value<n>{shape = [2, 3, 4]})
func.func @embedding(%x: tensor<10x4xf32>, %y: tensor<2x3xi64>) -> tensor<2x3x4xf32> {
  %0 = aten.op "aten.embedding.default"(%x, %y) {weight = #aten.operand<0>, indices = #aten.operand<1>}
      : (tensor<10x4xf32>, tensor<2x3xi64>) -> tensor<2x3x4xf32> loc("n")
  return %0 : tensor<2x3x4xf32>
}

// The indexed dimension goes to the front, and the mark says so.
// CHECK-LABEL: func @index_select(
// CHECK: tosa.gather {{.*}} : (tensor<1x5x2xf32>, tensor<1x3xi64>)
// CHECK: tosa.reshape {{.*}} -> tensor<3x2xf32> loc(value<n>{permutation = [1, 0], shape = [2, 3]})
func.func @index_select(%x: tensor<2x5xf32>, %y: tensor<3xi64>) -> tensor<2x3xf32> {
  %0 = aten.op "aten.index_select.default"(%x, %y) {self = #aten.operand<0>, dim = -1, index = #aten.operand<1>}
      : (tensor<2x5xf32>, tensor<3xi64>) -> tensor<2x3xf32> loc("n")
  return %0 : tensor<2x3xf32>
}

// The other dimensions are the batch, cut to the size of the index.
// CHECK-LABEL: func @gather(
// CHECK: tosa.slice %arg0
// CHECK: tosa.gather {{.*}} : (tensor<2x5x1xf32>, tensor<2x3xi64>)
func.func @gather(%x: tensor<4x5xf32>, %y: tensor<2x3xi64>) -> tensor<2x3xf32> {
  %0 = aten.op "aten.gather.default"(%x, %y) {self = #aten.operand<0>, dim = 1, index = #aten.operand<1>}
      : (tensor<4x5xf32>, tensor<2x3xi64>) -> tensor<2x3xf32> loc("n")
  return %0 : tensor<2x3xf32>
}

// `tosa.gather` takes no bool.
// CHECK-LABEL: func @bools(
// CHECK: tosa.gather {{.*}} -> tensor<1x3x1xi8>
// CHECK: tosa.cast {{.*}} -> tensor<1x3x1xi1>
func.func @bools(%x: tensor<5xi1>, %y: tensor<3xi64>) -> tensor<3xi1> {
  %0 = aten.op "aten.index_select.default"(%x, %y) {self = #aten.operand<0>, dim = 0, index = #aten.operand<1>}
      : (tensor<5xi1>, tensor<3xi64>) -> tensor<3xi1> loc("n")
  return %0 : tensor<3xi1>
}

// A negative index counts from the end.
// CHECK-LABEL: func @negative_index(
// CHECK: %[[SIZE:.*]] = "tosa.const"() <{values = dense<5>
// CHECK: %[[WRAPPED:.*]] = tosa.add %arg1, %[[SIZE]]
// CHECK-NEXT: tosa.select %{{.*}}, %[[WRAPPED]], %arg1
// CHECK: tosa.gather
func.func @negative_index(%x: tensor<5xf32>, %y: tensor<3xi64>) -> tensor<3xf32> {
  %0 = aten.op "aten.index.Tensor"(%x, %y) {self = #aten.operand<0>, indices = [#aten.operand<1>]}
      : (tensor<5xf32>, tensor<3xi64>) -> tensor<3xf32> loc("n")
  return %0 : tensor<3xf32>
}

// An index out of its own range must not land in another row.
// CHECK-LABEL: func @two_indices(
// CHECK: %[[BAD:.*]] = "tosa.const"() <{values = dense<-1>
// CHECK-NEXT: tosa.select {{.*}}, %[[BAD]] :
// CHECK: tosa.gather {{.*}} : (tensor<1x20x2xf32>, tensor<1x3xi64>)
func.func @two_indices(%x: tensor<2x4x5xf32>, %y: tensor<3xi64>, %z: tensor<3xi64>) -> tensor<2x3xf32> {
  %0 = aten.op "aten.index.Tensor"(%x, %y, %z) {self = #aten.operand<0>, indices = [unit, #aten.operand<1>, #aten.operand<2>]}
      : (tensor<2x4x5xf32>, tensor<3xi64>, tensor<3xi64>) -> tensor<2x3xf32> loc("n")
  return %0 : tensor<2x3xf32>
}

// CHECK-LABEL: func @bags(
// CHECK: tosa.gather
// CHECK: tosa.reduce_max {{.*}} -> tensor<1x3x1x1x3xf32>
func.func @bags(%x: tensor<9x3xf32>, %y: tensor<5xi64>, %z: tensor<2xi64>) -> tensor<2x3xf32> {
  %0 = aten.op "aten._embedding_bag_forward_only.default"(%x, %y, %z)
      {weight = #aten.operand<0>, indices = #aten.operand<1>, offsets = #aten.operand<2>, mode = 2, padding_idx = -1}
      : (tensor<9x3xf32>, tensor<5xi64>, tensor<2xi64>) -> tensor<2x3xf32> loc("n")
  return %0 : tensor<2x3xf32>
}
