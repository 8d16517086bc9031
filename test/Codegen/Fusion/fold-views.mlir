// RUN: etymon-opt %s --etymon-track --etymon-lower-reductions='vector-bits=128 vector-registers=16' --etymon-fold-views \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// Heads are cut from a wider tensor, and the product reads them there.
// CHECK-LABEL: func @heads
// CHECK-NOT: {{tosa.slice|tosa.transpose}}
// CHECK: %[[FLAT:.*]] = tosa.reshape %arg0, {{.*}} -> tensor<90xf32>
// CHECK: linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0 * 3 + d1 * 18 + d3 + 6)>
// CHECK-SAME: ins(%[[FLAT]],
// CHECK: } -> tensor<2x5x4xf32> loc(fused["matmul",
// CHECK-DAG: "slice"
// CHECK-DAG: "transpose"
// CHECK: return
func.func @heads(%x: tensor<5x18xf32>, %y: tensor<2x3x4xf32>) -> tensor<2x5x4xf32> {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %start = tosa.const_shape {values = dense<[0, 6]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %size = tosa.const_shape {values = dense<[5, 6]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %split = tosa.const_shape {values = dense<[5, 2, 3]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %0 = tosa.slice %x, %start, %size : (tensor<5x18xf32>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<5x6xf32> loc("slice")
  %1 = tosa.reshape %0, %split : (tensor<5x6xf32>, !tosa.shape<3>) -> tensor<5x2x3xf32>
  %2 = tosa.transpose %1 {perms = array<i32: 1, 0, 2>} : (tensor<5x2x3xf32>) -> tensor<2x5x3xf32> loc("transpose")
  %3 = tosa.matmul %2, %y, %zero, %zero
      : (tensor<2x5x3xf32>, tensor<2x3x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x5x4xf32> loc("matmul")
  return %3 : tensor<2x5x4xf32>
}

// A first input whose rows are not contiguous is still copied. The transpose of
// the second and its packing are one copy.
// CHECK-LABEL: func @transposed
// CHECK: %[[LHS:.*]] = tosa.transpose %arg0
// CHECK-NOT: tosa.transpose
// CHECK: %[[PACKED:.*]] = linalg.generic {{.*}} ins(%{{.*}} : tensor<192xf32>)
// CHECK-NOT: tosa.transpose
// CHECK: linalg.generic {{.*}} ins(%[[LHS]], %[[PACKED]] :
func.func @transposed(%x: tensor<1x3x6xf32>, %y: tensor<1x64x3xf32>) -> tensor<1x6x64xf32> {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %0 = tosa.transpose %x {perms = array<i32: 0, 2, 1>} : (tensor<1x3x6xf32>) -> tensor<1x6x3xf32>
  %1 = tosa.transpose %y {perms = array<i32: 0, 2, 1>} : (tensor<1x64x3xf32>) -> tensor<1x3x64xf32>
  %2 = tosa.matmul %0, %1, %zero, %zero
      : (tensor<1x6x3xf32>, tensor<1x3x64xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x6x64xf32>
  return %2 : tensor<1x6x64xf32>
}

// No stride describes rows that were joined after a slice.
// CHECK-LABEL: func @joined
// CHECK: %[[PART:.*]] = tosa.slice
// CHECK: %[[ROW:.*]] = tosa.reshape %[[PART]]
// CHECK: linalg.generic {{.*}} ins(%[[ROW]],
func.func @joined(%x: tensor<2x5xf32>, %y: tensor<1x6x4xf32>) -> tensor<1x1x4xf32> {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %start = tosa.const_shape {values = dense<[0, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %size = tosa.const_shape {values = dense<[2, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %row = tosa.const_shape {values = dense<[1, 1, 6]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %0 = tosa.slice %x, %start, %size : (tensor<2x5xf32>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<2x3xf32>
  %1 = tosa.reshape %0, %row : (tensor<2x3xf32>, !tosa.shape<3>) -> tensor<1x1x6xf32>
  %2 = tosa.matmul %1, %y, %zero, %zero
      : (tensor<1x1x6xf32>, tensor<1x6x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x4xf32>
  return %2 : tensor<1x1x4xf32>
}
