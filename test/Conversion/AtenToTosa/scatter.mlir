// RUN: etymon-opt %s --etymon-attach-provenance --etymon-convert-aten-to-tosa --etymon-verify-provenance \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | sed -Ef %S/../../Inputs/short-origins.sed | FileCheck %s --implicit-check-not=aten.
// RUN: etymon-opt %s --etymon-capture-pipeline | mlir-opt --tosa-validate=strict-op-spec-alignment -o /dev/null

// CHECK-LABEL: func @scatter(
// CHECK: tosa.scatter {{.*}} : (tensor<2x5x1xf32>, tensor<2x3xi64>, tensor<2x3x1xf32>)
func.func @scatter(%x: tensor<2x5xf32>, %y: tensor<2x3xi64>, %z: tensor<2x3xf32>) -> tensor<2x5xf32> {
  %0 = aten.op "aten.scatter.src"(%x, %y, %z)
      {self = #aten.operand<0>, dim = 1, index = #aten.operand<1>, src = #aten.operand<2>}
      : (tensor<2x5xf32>, tensor<2x3xi64>, tensor<2x3xf32>) -> tensor<2x5xf32> loc("n")
  return %0 : tensor<2x5xf32>
}

// The table grows, and a lookup checks the indices against its real size.
// CHECK-LABEL: func @more_indices_than_rows(
// CHECK: tosa.pad
// CHECK: tosa.gather
// CHECK: tosa.scatter {{.*}} -> tensor<1x4x1xf32>
// CHECK: tosa.slice
func.func @more_indices_than_rows(%x: tensor<2xf32>, %y: tensor<4xi64>) -> tensor<2xf32> {
  %0 = aten.op "aten.scatter.value"(%x, %y)
      {self = #aten.operand<0>, dim = 0, index = #aten.operand<1>, value = 1.5}
      : (tensor<2xf32>, tensor<4xi64>) -> tensor<2xf32> loc("n")
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func @accumulate(
// CHECK-NOT: tosa.scatter
// CHECK: tosa.equal {{.*}} -> tensor<1x5x1x3x1xi1>
// CHECK: tosa.reduce_sum
// CHECK: tosa.add %arg0, {{.*}} loc(value<n>{shape = [5]})
func.func @accumulate(%x: tensor<5xf32>, %y: tensor<3xi64>, %z: tensor<3xf32>) -> tensor<5xf32> {
  %0 = aten.op "aten.scatter_add.default"(%x, %y, %z)
      {self = #aten.operand<0>, dim = 0, index = #aten.operand<1>, src = #aten.operand<2>}
      : (tensor<5xf32>, tensor<3xi64>, tensor<3xf32>) -> tensor<5xf32> loc("n")
  return %0 : tensor<5xf32>
}

// CHECK-LABEL: func @number_by_mask(
// CHECK-NOT: tosa.gather
// CHECK: tosa.select %arg1, %{{.*}}, %arg0
func.func @number_by_mask(%x: tensor<5xf32>, %y: tensor<5xi1>, %z: tensor<f32>) -> tensor<5xf32> {
  %0 = aten.op "aten.index_put.default"(%x, %y, %z)
      {self = #aten.operand<0>, indices = [#aten.operand<1>], values = #aten.operand<2>, accumulate = false}
      : (tensor<5xf32>, tensor<5xi1>, tensor<f32>) -> tensor<5xf32> loc("n")
  return %0 : tensor<5xf32>
}

// CHECK-LABEL: func @masked_scatter(
// CHECK: tosa.gather
// CHECK: tosa.select %arg1, %{{.*}}, %arg0
func.func @masked_scatter(%x: tensor<5xf32>, %y: tensor<5xi1>, %z: tensor<3xf32>) -> tensor<5xf32> {
  %0 = aten.op "aten.masked_scatter.default"(%x, %y, %z)
      {self = #aten.operand<0>, mask = #aten.operand<1>, source = #aten.operand<2>}
      : (tensor<5xf32>, tensor<5xi1>, tensor<3xf32>) -> tensor<5xf32> loc("n")
  return %0 : tensor<5xf32>
}
