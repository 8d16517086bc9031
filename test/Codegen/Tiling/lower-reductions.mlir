// RUN: etymon-opt %s --etymon-lower-reductions='vector-bits=128 vector-registers=16' --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | FileCheck %s

!zero = tensor<1xf32>

// The columns are padded to whole blocks and packed, whatever the tile's width.
// CHECK-LABEL: func @matmul
// CHECK: tosa.pad %arg1, {{.*}} loc("mm")
// CHECK: %[[PACKED:.*]] = tosa.transpose {{.*}} -> tensor<1x{{[0-9]+}}x5x[[WIDTH:[0-9]+]]xf32> loc("mm")
// CHECK: %[[ZERO:.*]] = arith.constant 0.0
// CHECK: %[[INIT:.*]] = linalg.fill ins(%[[ZERO]]
// CHECK: linalg.generic {{.*}}(d0, d2 floordiv [[WIDTH]], d3, d2 mod [[WIDTH]])
// CHECK-SAME: ["parallel", "parallel", "parallel", "reduction"]
// CHECK-SAME: ins(%arg0, %[[PACKED]] : {{.*}}) outs(%[[INIT]]
// CHECK: arith.mulf {{.*}} fastmath<contract> : f32 loc("mm")
// CHECK-NEXT: arith.addf {{.*}} fastmath<contract> : f32 loc("mm")
// CHECK-NOT: tosa.matmul
func.func @matmul(%a: tensor<1x6x5xf32>, %b: tensor<1x5x37xf32>) -> tensor<1x6x37xf32> {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %0 = tosa.matmul %a, %b, %z, %z : (tensor<1x6x5xf32>, tensor<1x5x37xf32>, !zero, !zero) -> tensor<1x6x37xf32> loc("mm")
  return %0 : tensor<1x6x37xf32>
}

// Stride and dilation go into the subscripts; padding and bias stay TOSA ops.
// CHECK-LABEL: func @convolution
// CHECK: %[[PADDED:.*]] = tosa.pad %arg0, {{.*}} -> tensor<1x9x7x2xf32> loc("conv")
// CHECK: %[[SUM:.*]] = linalg.generic {{.*}} -> (d0, d1 * 2 + d4, d2 + d5 * 2, d6)>
// CHECK-SAME: ins(%[[PADDED]],
// CHECK: tosa.add %[[SUM]], {{.*}} loc("conv")
func.func @convolution(%x: tensor<1x7x7x2xf32>, %w: tensor<4x3x3x2xf32>, %b: tensor<4xf32>) -> tensor<1x4x3x4xf32> {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %0 = tosa.conv2d %x, %w, %b, %z, %z
      {acc_type = f32, pad = array<i64: 1, 1, 0, 0>, stride = array<i64: 2, 1>, dilation = array<i64: 1, 2>}
      : (tensor<1x7x7x2xf32>, tensor<4x3x3x2xf32>, tensor<4xf32>, !zero, !zero) -> tensor<1x4x3x4xf32> loc("conv")
  return %0 : tensor<1x4x3x4xf32>
}

// A channel multiplier is a fifth parallel loop.
// CHECK-LABEL: func @depthwise
// CHECK: linalg.generic
// CHECK: } -> tensor<1x2x2x3x2xf32>
// CHECK: tosa.reshape {{.*}} -> tensor<1x2x2x6xf32>
func.func @depthwise(%x: tensor<1x4x4x3xf32>, %w: tensor<3x3x3x2xf32>, %b: tensor<6xf32>) -> tensor<1x2x2x6xf32> {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %0 = tosa.depthwise_conv2d %x, %w, %b, %z, %z
      {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
      : (tensor<1x4x4x3xf32>, tensor<3x3x3x2xf32>, tensor<6xf32>, !zero, !zero) -> tensor<1x2x2x6xf32>
  return %0 : tensor<1x2x2x6xf32>
}

// A maximum starts from -inf, is padded with it, and passes NaN on.
// CHECK-LABEL: func @max_pool
// CHECK: tosa.const{{.*}}dense<0xFF800000>
// CHECK: tosa.pad
// CHECK: arith.constant 0xFF800000 : f32
// CHECK: arith.maximumf
func.func @max_pool(%x: tensor<1x3x3x2xf32>) -> tensor<1x2x2x2xf32> {
  %0 = tosa.max_pool2d %x {kernel = array<i64: 2, 2>, stride = array<i64: 2, 2>, pad = array<i64: 1, 0, 1, 0>}
      : (tensor<1x3x3x2xf32>) -> tensor<1x2x2x2xf32>
  return %0 : tensor<1x2x2x2xf32>
}

// CHECK-LABEL: func @half_sum
// CHECK-NEXT: tosa.cast %arg0 {{.*}} -> tensor<2x8xf32> loc("sum")
// CHECK: arith.addf {{.*}} : f32
// CHECK: tosa.cast {{.*}} -> tensor<2x1xf16> loc("sum")
func.func @half_sum(%x: tensor<2x8xf16>) -> tensor<2x1xf16> {
  %0 = tosa.reduce_sum %x {axis = 1 : i32} : (tensor<2x8xf16>) -> tensor<2x1xf16> loc("sum")
  return %0 : tensor<2x1xf16>
}

// CHECK-LABEL: func @integers
// CHECK: arith.constant 2147483647 : i32
// CHECK: arith.minsi
// CHECK: arith.constant true
// CHECK: arith.andi
func.func @integers(%x: tensor<8xi32>, %y: tensor<8xi1>) -> (tensor<1xi32>, tensor<1xi1>) {
  %0 = tosa.reduce_min %x {axis = 0 : i32} : (tensor<8xi32>) -> tensor<1xi32>
  %1 = tosa.reduce_all %y {axis = 0 : i32} : (tensor<8xi1>) -> tensor<1xi1>
  return %0, %1 : tensor<1xi32>, tensor<1xi1>
}

// Bytes are widened to 16 bits and lose their zero points. A dynamic shape is left.
// CHECK-LABEL: func @quantized
// CHECK: tosa.cast %arg0 {{.*}} -> tensor<1x2x2xi16>
// CHECK: tosa.sub
// CHECK: linalg.generic
// CHECK: arith.muli
// CHECK-NEXT: arith.addi
// CHECK: tosa.reduce_sum
func.func @quantized(%q: tensor<1x2x2xi8>, %z: tensor<1xi8>, %y: tensor<?xf32>) -> (tensor<1x2x2xi32>, tensor<1xf32>) {
  %0 = tosa.matmul %q, %q, %z, %z : (tensor<1x2x2xi8>, tensor<1x2x2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x2xi32>
  %1 = tosa.reduce_sum %y {axis = 0 : i32} : (tensor<?xf32>) -> tensor<1xf32>
  return %0, %1 : tensor<1x2x2xi32>, tensor<1xf32>
}

// A long sum is a sum of short ones.
// CHECK-LABEL: func @long_sum
// CHECK: linalg.generic {{.*}} ins({{.*}} : tensor<16x256xf32>)
// CHECK: linalg.generic {{.*}} ins({{.*}} : tensor<16xf32>)
func.func @long_sum(%x: tensor<4096xf32>) -> tensor<1xf32> {
  %0 = tosa.reduce_sum %x {axis = 0 : i32} : (tensor<4096xf32>) -> tensor<1xf32>
  return %0 : tensor<1xf32>
}

// Convolutions of the halves of the channels are the groups of one.
// CHECK-LABEL: func @groups
// CHECK-NOT: tosa.slice
// CHECK: linalg.generic {{.*}} d3 * 3 + d7{{.*}} ins(%arg0,
// CHECK: } -> tensor<1x4x4x2x5xf32> loc("first")
// CHECK-NOT: linalg.generic
// CHECK: return
!half = tensor<1x4x4x3xf32>
!group = tensor<1x4x4x5xf32>
!filter = tensor<5x1x1x3xf32>
!one = tensor<1xf32>
func.func @groups(%x: tensor<1x4x4x6xf32>, %v: !filter, %w: !filter) -> tensor<1x4x4x10xf32> {
  %zero = "tosa.const"() {values = dense<0.0> : !one} : () -> !one
  %size = tosa.const_shape {values = dense<[1, 4, 4, 3]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %low = tosa.const_shape {values = dense<0> : tensor<4xindex>} : () -> !tosa.shape<4>
  %high = tosa.const_shape {values = dense<[0, 0, 0, 3]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %0 = tosa.slice %x, %low, %size : (tensor<1x4x4x6xf32>, !tosa.shape<4>, !tosa.shape<4>) -> !half
  %1 = tosa.slice %x, %high, %size : (tensor<1x4x4x6xf32>, !tosa.shape<4>, !tosa.shape<4>) -> !half
  %2 = tosa.conv2d %0, %v, %zero, %zero, %zero
      {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (!half, !filter, !one, !one, !one) -> !group loc("first")
  %3 = tosa.conv2d %1, %w, %zero, %zero, %zero
      {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (!half, !filter, !one, !one, !one) -> !group
  %4 = tosa.concat %2, %3 {axis = 3 : i32} : (!group, !group) -> tensor<1x4x4x10xf32>
  return %4 : tensor<1x4x4x10xf32>
}

// One row reads its matrix in three places at once.
// CHECK-LABEL: func @streams
// CHECK: linalg.generic {{.*}} : tensor<1x1x384xf32>, tensor<1x{{[0-9]+}}x3x128x{{[0-9]+}}xf32>)
func.func @streams(%x: tensor<1x1x384xf32>, %z: tensor<1xf32>) -> tensor<1x1x512xf32> {
  %w = "tosa.const"() <{values = dense_resource<w> : tensor<1x384x512xf32>}> : () -> tensor<1x384x512xf32>
  %0 = tosa.matmul %x, %w, %z, %z : (tensor<1x1x384xf32>, tensor<1x384x512xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x512xf32>
  return %0 : tensor<1x1x512xf32>
}
