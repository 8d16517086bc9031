// RUN: etymon-opt %s --etymon-attach-provenance --etymon-convert-aten-to-tosa --etymon-verify-provenance \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | sed -Ef %S/../../Inputs/short-origins.sed | FileCheck %s --implicit-check-not=aten.
// RUN: etymon-opt %s --etymon-capture-pipeline | mlir-opt --tosa-validate=strict-op-spec-alignment -o /dev/null

// CHECK-LABEL: func @view(
// CHECK: tosa.reshape %arg0, {{.*}} loc(value<n>{shape = [6]})
func.func @view(%x: tensor<2x3xf32>) -> tensor<6xf32> {
  %0 = aten.op "aten.view.default"(%x) {self = #aten.operand<0>, size = [-1]}
      : (tensor<2x3xf32>) -> tensor<6xf32> loc("n")
  return %0 : tensor<6xf32>
}

// CHECK-LABEL: func @permute(
// CHECK-NEXT: tosa.transpose %arg0 {perms = array<i32: 2, 0, 1>} {{.*}} loc(value<n>{shape = [4, 2, 3]})
func.func @permute(%x: tensor<2x3x4xf32>) -> tensor<4x2x3xf32> {
  %0 = aten.op "aten.permute.default"(%x) {self = #aten.operand<0>, dims = [-1, 0, 1]}
      : (tensor<2x3x4xf32>) -> tensor<4x2x3xf32> loc("n")
  return %0 : tensor<4x2x3xf32>
}

// Moving a dimension of one element moves no data.
// CHECK-LABEL: func @permute_ones(
// CHECK-NOT: tosa.transpose
// CHECK: tosa.reshape
func.func @permute_ones(%x: tensor<2x1x4xf32>) -> tensor<1x2x4xf32> {
  %0 = aten.op "aten.permute.default"(%x) {self = #aten.operand<0>, dims = [1, 0, 2]}
      : (tensor<2x1x4xf32>) -> tensor<1x2x4xf32> loc("n")
  return %0 : tensor<1x2x4xf32>
}

// CHECK-LABEL: func @expand(
// CHECK: dense<[2, 1, 4]>
// CHECK-NEXT: tosa.tile
func.func @expand(%x: tensor<3x1xf32>) -> tensor<2x3x4xf32> {
  %0 = aten.op "aten.expand.default"(%x) {self = #aten.operand<0>}
      : (tensor<3x1xf32>) -> tensor<2x3x4xf32> loc("n")
  return %0 : tensor<2x3x4xf32>
}

// CHECK-LABEL: func @repeat(
// CHECK: dense<[2, 3]>
// CHECK-NEXT: tosa.tile
func.func @repeat(%x: tensor<3xf32>) -> tensor<2x9xf32> {
  %0 = aten.op "aten.repeat.default"(%x) {self = #aten.operand<0>, repeats = [2, 3]}
      : (tensor<3xf32>) -> tensor<2x9xf32> loc("n")
  return %0 : tensor<2x9xf32>
}

// CHECK-LABEL: func @flip(
// CHECK-NEXT: tosa.reverse %arg0 {axis = 1 : i32}
func.func @flip(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = aten.op "aten.flip.default"(%x) {self = #aten.operand<0>, dims = [-1]}
      : (tensor<2x3xf32>) -> tensor<2x3xf32> loc("n")
  return %0 : tensor<2x3xf32>
}

// A negative start counts from the end.
// CHECK-LABEL: func @slice(
// CHECK-NEXT: dense<[0, 5]>
// CHECK-NEXT: dense<[2, 3]>
// CHECK-NEXT: tosa.slice
func.func @slice(%x: tensor<2x8xf32>) -> tensor<2x3xf32> {
  %0 = aten.op "aten.slice.Tensor"(%x) {self = #aten.operand<0>, dim = 1, start = -3, step = 1}
      : (tensor<2x8xf32>) -> tensor<2x3xf32> loc("n")
  return %0 : tensor<2x3xf32>
}

// The elements are padded to whole groups, and the first of each is taken.
// CHECK-LABEL: func @slice_with_step(
// CHECK: tosa.pad {{.*}} -> tensor<9xf32>
// CHECK: tosa.slice {{.*}} : (tensor<3x3xf32>, {{.*}} -> tensor<3x1xf32>
func.func @slice_with_step(%x: tensor<8xf32>) -> tensor<3xf32> {
  %0 = aten.op "aten.slice.Tensor"(%x) {self = #aten.operand<0>, dim = 0, start = 1, step = 3}
      : (tensor<8xf32>) -> tensor<3xf32> loc("n")
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: func @select(
// CHECK-NEXT: dense<[3, 0]>
// CHECK: tosa.slice {{.*}} -> tensor<1x2xf32>
func.func @select(%x: tensor<4x2xf32>) -> tensor<2xf32> {
  %0 = aten.op "aten.select.int"(%x) {self = #aten.operand<0>, dim = 0, index = -1}
      : (tensor<4x2xf32>) -> tensor<2xf32> loc("n")
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func @slice_scatter(
// CHECK: tosa.concat %{{.*}}, %arg1, %{{.*}} : (tensor<1xf32>, tensor<2xf32>, tensor<5xf32>)
func.func @slice_scatter(%x: tensor<8xf32>, %y: tensor<2xf32>) -> tensor<8xf32> {
  %0 = aten.op "aten.slice_scatter.default"(%x, %y) {self = #aten.operand<0>, src = #aten.operand<1>, dim = 0, start = 1, step = 1}
      : (tensor<8xf32>, tensor<2xf32>) -> tensor<8xf32> loc("n")
  return %0 : tensor<8xf32>
}

// Nothing is left after the last row.
// CHECK-LABEL: func @select_scatter(
// CHECK: tosa.concat {{.*}} : (tensor<3x2xf32>, tensor<1x2xf32>)
func.func @select_scatter(%x: tensor<4x2xf32>, %y: tensor<2xf32>) -> tensor<4x2xf32> {
  %0 = aten.op "aten.select_scatter.default"(%x, %y) {self = #aten.operand<0>, src = #aten.operand<1>, dim = 0, index = -1}
      : (tensor<4x2xf32>, tensor<2xf32>) -> tensor<4x2xf32> loc("n")
  return %0 : tensor<4x2xf32>
}

// CHECK-LABEL: func @split(
// CHECK: tosa.slice {{.*}} loc(value<n>{shape = [3]})
// CHECK-NEXT: dense<3>
// CHECK: tosa.slice {{.*}} loc(value<n>{node_result = 1 : i64, shape = [5]})
func.func @split(%x: tensor<8xf32>) -> (tensor<3xf32>, tensor<5xf32>) {
  %0:2 = aten.op "aten.split_with_sizes.default"(%x) {self = #aten.operand<0>, split_sizes = [3, 5], dim = 0}
      : (tensor<8xf32>) -> (tensor<3xf32>, tensor<5xf32>) loc("n")
  return %0#0, %0#1 : tensor<3xf32>, tensor<5xf32>
}

// The list gives the order, and its parts are promoted.
// CHECK-LABEL: func @cat(
// CHECK-NEXT: %[[Y:.*]] = tosa.cast %arg1
// CHECK-NEXT: tosa.concat %[[Y]], %arg0 {axis = 0 : i32}
func.func @cat(%x: tensor<2xf32>, %y: tensor<3xi32>) -> tensor<5xf32> {
  %0 = aten.op "aten.cat.default"(%x, %y) {tensors = [#aten.operand<1>, #aten.operand<0>], dim = -1}
      : (tensor<2xf32>, tensor<3xi32>) -> tensor<5xf32> loc("n")
  return %0 : tensor<5xf32>
}

// The last dimension is listed first, and a negative amount crops.
// CHECK-LABEL: func @pad(
// CHECK: dense<[0, 0, 1, 2]>
// CHECK-NEXT: tosa.pad {{.*}} -> tensor<4x7xf32>
// CHECK-NEXT: dense<[1, 0]>
// CHECK: tosa.slice {{.*}} -> tensor<3x7xf32>
func.func @pad(%x: tensor<4x4xf32>) -> tensor<3x7xf32> {
  %0 = aten.op "aten.constant_pad_nd.default"(%x) {self = #aten.operand<0>, pad = [1, 2, -1, 0], value = 9}
      : (tensor<4x4xf32>) -> tensor<3x7xf32> loc("n")
  return %0 : tensor<3x7xf32>
}

// CHECK-LABEL: func @join_empty(
// CHECK-NEXT: tosa.identity %arg1
func.func @join_empty(%x: tensor<0xf32>, %y: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = aten.op "aten.cat.default"(%x, %y)
      {tensors = [#aten.operand<0>, #aten.operand<1>], dim = -1}
      : (tensor<0xf32>, tensor<2x3xf32>) -> tensor<2x3xf32> loc("n")
  return %0 : tensor<2x3xf32>
}

// CHECK-LABEL: func @scatter_with_step(
// CHECK: tosa.select {{.*}}, %arg0 {{.*}} loc(value<n>{shape = [5]})
func.func @scatter_with_step(%x: tensor<5xf32>, %y: tensor<2xf32>) -> tensor<5xf32> {
  %0 = aten.op "aten.slice_scatter.default"(%x, %y)
      {self = #aten.operand<0>, src = #aten.operand<1>, dim = 0, start = 1, step = 2}
      : (tensor<5xf32>, tensor<2xf32>) -> tensor<5xf32> loc("n")
  return %0 : tensor<5xf32>
}
