// RUN: etymon-opt %s --etymon-raise-to-tosa --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: func @constants
// CHECK-NEXT: "tosa.const"() <{values = dense<[1, 2]> : tensor<2xi32>}> {{.*}} loc("dense")
// CHECK-NEXT: "tosa.const"() <{values = dense<7> : tensor<2xi32>}> {{.*}} loc("splat")
// CHECK-NEXT: return
func.func @constants() -> (tensor<2xi32>, tensor<2xi32>) {
  %0 = arith.constant dense<[1, 2]> : tensor<2xi32> loc("dense")
  %seven = arith.constant 7 : i32
  %1 = tensor.splat %seven : tensor<2xi32> loc("splat")
  return %0, %1 : tensor<2xi32>, tensor<2xi32>
}

// CHECK-LABEL: func @row
// CHECK: %[[ROW:.*]] = tosa.slice %arg0, {{.*}} -> tensor<1x4xf32> loc("row")
// CHECK: tosa.reshape %[[ROW]], {{.*}} -> tensor<4xf32> loc("row")
func.func @row(%x: tensor<3x4xf32>) -> tensor<4xf32> {
  %0 = tensor.extract_slice %x[1, 0] [1, 4] [1, 1] : tensor<3x4xf32> to tensor<4xf32> loc("row")
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func @broadcast
// CHECK: tosa.tile {{.*}} : (tensor<3x1xf32>, {{.*}} -> tensor<3x2xf32> loc("wide")
func.func @broadcast(%x: tensor<3xf32>, %into: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %0 = linalg.broadcast ins(%x : tensor<3xf32>) outs(%into : tensor<3x2xf32>) dimensions = [1] loc("wide")
  return %0 : tensor<3x2xf32>
}

// What depends on the data stays, to be refused at its line.
// CHECK-LABEL: func @dynamic
// CHECK-NEXT: tensor.extract_slice %arg0[%arg1]
// CHECK-NEXT: tensor.splat %arg2
func.func @dynamic(%x: tensor<4xf32>, %at: index, %y: f32) -> (tensor<2xf32>, tensor<2xf32>) {
  %0 = tensor.extract_slice %x[%at] [2] [1] : tensor<4xf32> to tensor<2xf32>
  %1 = tensor.splat %y : tensor<2xf32>
  return %0, %1 : tensor<2xf32>, tensor<2xf32>
}
