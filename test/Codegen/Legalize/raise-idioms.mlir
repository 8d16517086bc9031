// RUN: etymon-opt %s --split-input-file --etymon-capture-pipeline --etymon-raise-idioms \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: func @long(
// CHECK-NOT: 1000x1000
// CHECK: call @{{.*}}"sort"
// CHECK-NOT: 1000x1000
func.func @long(%x: tensor<1000xf32>) -> (tensor<1000xf32>, tensor<1000xi64>) {
  %0:2 = aten.op "aten.sort.default"(%x) {self = #aten.operand<0>, dim = 0, descending = false}
      : (tensor<1000xf32>) -> (tensor<1000xf32>, tensor<1000xi64>) loc("sort")
  return %0#0, %0#1 : tensor<1000xf32>, tensor<1000xi64>
}

// -----

// Vectors compare a short row with itself faster than it is sorted.
// CHECK-LABEL: func @short(
// CHECK: tosa.reduce_sum {{.*}}tensor<1x50x50xi32>
func.func @short(%x: tensor<50xf32>) -> (tensor<50xf32>, tensor<50xi64>) {
  %0:2 = aten.op "aten.sort.default"(%x) {self = #aten.operand<0>, dim = 0, descending = false}
      : (tensor<50xf32>) -> (tensor<50xf32>, tensor<50xi64>) loc("sort")
  return %0#0, %0#1 : tensor<50xf32>, tensor<50xi64>
}

// -----

// CHECK-LABEL: func @accumulates(
// CHECK-NOT: tosa.reduce_sum
// CHECK: tosa.scatter {{.*}}etymon.combiner{{.*}}"add"
func.func @accumulates(%x: tensor<3000xf32>, %at: tensor<3000xi64>) -> tensor<3000xf32> {
  %0 = aten.op "aten.scatter_add.default"(%x, %at) {self = #aten.operand<0>, dim = 0, index = #aten.operand<1>, src = #aten.operand<0>}
      : (tensor<3000xf32>, tensor<3000xi64>) -> tensor<3000xf32> loc("add")
  return %0 : tensor<3000xf32>
}

// -----

// CHECK-LABEL: func @masked(
// CHECK: %[[MAX:.*]] = tosa.reduce_max
// CHECK: tosa.equal %[[MAX]], {{.*}}"any"
// CHECK-NOT: tosa.reduce_any
func.func @masked(%x: tensor<4x8xf32>) -> (tensor<4x1xf32>, tensor<4x1xi1>) {
  %least = "tosa.const"() <{values = dense<0xFF800000> : tensor<1x1xf32>}> : () -> tensor<1x1xf32> loc("least")
  %0 = tosa.reduce_max %x {axis = 1 : i32} : (tensor<4x8xf32>) -> tensor<4x1xf32> loc("max")
  %1 = tosa.equal %x, %least : (tensor<4x8xf32>, tensor<1x1xf32>) -> tensor<4x8xi1> loc("equal")
  %2 = tosa.logical_not %1 : (tensor<4x8xi1>) -> tensor<4x8xi1> loc("not")
  %3 = tosa.reduce_any %2 {axis = 1 : i32} : (tensor<4x8xi1>) -> tensor<4x1xi1> loc("any")
  return %0, %3 : tensor<4x1xf32>, tensor<4x1xi1>
}
