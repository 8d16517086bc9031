// RUN: etymon-opt %s --etymon-decompose-padding --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// The three borders do not overlap, and a border of width 0 gets no fill.
// CHECK-LABEL: func @pad
// CHECK-NOT: tensor.pad
// CHECK: linalg.fill {{.*}} -> tensor<1x9xf32> loc("pad")
// CHECK-NEXT: tensor.insert_slice {{.*}}[0, 0] [1, 9]
// CHECK: linalg.fill {{.*}} -> tensor<4x2xf32> loc("pad")
// CHECK-NEXT: tensor.insert_slice {{.*}}[1, 0] [4, 2]
// CHECK: linalg.fill {{.*}} -> tensor<4x3xf32> loc("pad")
// CHECK-NEXT: tensor.insert_slice {{.*}}[1, 6] [4, 3]
// CHECK-NEXT: tensor.insert_slice %arg0 into {{.*}}[1, 2] [4, 4] {{.*}} loc("pad")
func.func @pad(%x: tensor<4x4xf32>) -> tensor<5x9xf32> {
  %0 = tensor.pad %x low[1, 2] high[0, 3] {
  ^bb0(%i: index, %j: index):
    %fill = arith.constant 7.0 : f32
    tensor.yield %fill : f32
  } : tensor<4x4xf32> to tensor<5x9xf32> loc("pad")
  return %0 : tensor<5x9xf32>
}

// CHECK-LABEL: func @in_place
// CHECK-NOT: tensor.empty
// CHECK: bufferization.to_tensor %arg1 restrict writable {{.*}} loc("pad")
// CHECK-NOT: tensor.empty
// CHECK: materialize_in_destination %{{.*}} in writable %arg1
func.func @in_place(%x: tensor<4xf32>, %out: memref<6xf32>) {
  %0 = tensor.pad %x low[1] high[1] {
  ^bb0(%i: index):
    %fill = arith.constant 7.0 : f32
    tensor.yield %fill : f32
  } : tensor<4xf32> to tensor<6xf32> loc("pad")
  bufferization.materialize_in_destination %0 in restrict writable %out : (tensor<6xf32>, memref<6xf32>) -> ()
  return
}

// CHECK-LABEL: func @concat
// CHECK-NEXT: tensor.empty() : tensor<5xf32>
// CHECK-NEXT: tensor.insert_slice %arg0 into {{.*}}[0] [2] {{.*}} loc("cat")
// CHECK-NEXT: tensor.insert_slice %arg1 into {{.*}}[2] [3] {{.*}} loc("cat")
func.func @concat(%x: tensor<2xf32>, %y: tensor<3xf32>) -> tensor<5xf32> {
  %0 = tensor.concat dim(0) %x, %y : (tensor<2xf32>, tensor<3xf32>) -> tensor<5xf32> loc("cat")
  return %0 : tensor<5xf32>
}

// A fill that depends on the position, or an unknown amount, is left alone.
// CHECK-LABEL: func @left
// CHECK-COUNT-2: tensor.pad
func.func @left(%x: tensor<4xindex>, %n: index) -> (tensor<5xindex>, tensor<?xindex>) {
  %0 = tensor.pad %x low[1] high[0] {
  ^bb0(%i: index):
    tensor.yield %i : index
  } : tensor<4xindex> to tensor<5xindex>
  %1 = tensor.pad %x low[%n] high[0] {
  ^bb0(%i: index):
    tensor.yield %n : index
  } : tensor<4xindex> to tensor<?xindex>
  return %0, %1 : tensor<5xindex>, tensor<?xindex>
}
