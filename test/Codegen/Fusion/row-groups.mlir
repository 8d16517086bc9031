// RUN: etymon-opt %s --split-input-file --etymon-lower-reductions --etymon-outline-kernels \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: func @main(
// CHECK-NEXT: call @[[ROWS:.*]](%arg0) {{.*}}"sub"{{.*}}
// CHECK-NEXT: return
// CHECK: func private @[[ROWS]]({{.*}}etymon.rows = {count = 64
// CHECK-COUNT-2: call @
func.func @main(%x: tensor<64x32xf32>) -> tensor<64x32xf32> {
  %0 = tosa.reduce_max %x {axis = 1 : i32} : (tensor<64x32xf32>) -> tensor<64x1xf32> loc("max")
  %1 = tosa.sub %x, %0 : (tensor<64x32xf32>, tensor<64x1xf32>) -> tensor<64x32xf32> loc("sub")
  return %1 : tensor<64x32xf32>
}

// -----

// The maximum of a column needs all rows.
// CHECK-LABEL: func @main(
// CHECK-COUNT-2: call @
// CHECK-NOT: etymon.rows
func.func @main(%x: tensor<64x32xf32>) -> tensor<64x32xf32> {
  %0 = tosa.reduce_max %x {axis = 0 : i32} : (tensor<64x32xf32>) -> tensor<1x32xf32>
  %1 = tosa.sub %x, %0 : (tensor<64x32xf32>, tensor<1x32xf32>) -> tensor<64x32xf32>
  return %1 : tensor<64x32xf32>
}

// -----

// A vast tensor that follows from two rows is computed by its reader.
// CHECK-LABEL: func @main(
// CHECK-NEXT: call @{{.*}} -> tensor<2x3000x3000xf32> {{.*}}"slopes"
// CHECK-NEXT: return
func.func @main(%x: tensor<2x3000x3000xf32>, %i: tensor<1x3000x1xf32>, %j: tensor<1x1x3000xf32>) -> tensor<2x3000x3000xf32> {
  %0 = tosa.sub %i, %j : (tensor<1x3000x1xf32>, tensor<1x1x3000xf32>) -> tensor<1x3000x3000xf32> loc("slopes")
  %1 = tosa.add %x, %0 : (tensor<2x3000x3000xf32>, tensor<1x3000x3000xf32>) -> tensor<2x3000x3000xf32> loc("add")
  return %1 : tensor<2x3000x3000xf32>
}
