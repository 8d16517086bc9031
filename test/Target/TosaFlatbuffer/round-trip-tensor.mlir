// RUN: etymon-translate --export-tosa %s -o %t.tosa
// RUN: etymon-translate --import-tosa %t.tosa --locations=false -o %t.mlir
// RUN: etymon-opt %s | grep . | diff - %t.mlir

// Each operator over windows or axes comes back as it was.

func.func @main(%x: tensor<1x8x8x2xf32>,
                %w: tensor<4x3x2x2xf32>,
                %bias: tensor<4xf32>,
                %dw: tensor<3x2x2x2xf32>,
                %v: tensor<1x4x8x8x2xf32>,
                %w3: tensor<4x1x3x2x2xf32>,
                %m: tensor<1x4x4xf32>,
                %q: tensor<1x8x8x2xi16>,
                %qw: tensor<4x1x1x2xi8>,
                %qb: tensor<4xi48>,
                %p: tensor<2x3xi1>) -> tensor<1x4x9x4xf32> {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %zero16 = "tosa.const"() {values = dense<0> : tensor<1xi16>} : () -> tensor<1xi16>
  %zp = "tosa.const"() {values = dense<-3> : tensor<1xi8>} : () -> tensor<1xi8>
  %0 = tosa.conv2d %x, %w, %bias, %zero, %zero {pad = array<i64: 0, 1, 2, 1>, stride = array<i64: 2, 1>, dilation = array<i64: 1, 2>, acc_type = f32, local_bound = true}
      : (tensor<1x8x8x2xf32>, tensor<4x3x2x2xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x9x4xf32>
  %1 = tosa.conv2d %q, %qw, %qb, %zero16, %zp {pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>, acc_type = i48}
      : (tensor<1x8x8x2xi16>, tensor<4x1x1x2xi8>, tensor<4xi48>, tensor<1xi16>, tensor<1xi8>) -> tensor<1x8x8x4xi48>
  %2 = tosa.conv3d %v, %w3, %bias, %zero, %zero {pad = array<i64: 1, 0, 0, 0, 0, 0>, stride = array<i64: 1, 1, 2>, dilation = array<i64: 2, 1, 1>, acc_type = f32}
      : (tensor<1x4x8x8x2xf32>, tensor<4x1x3x2x2xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x5x6x4x4xf32>
  %3 = tosa.depthwise_conv2d %x, %dw, %bias, %zero, %zero {pad = array<i64: 0, 1, 2, 1>, stride = array<i64: 2, 1>, dilation = array<i64: 1, 2>, acc_type = f32}
      : (tensor<1x8x8x2xf32>, tensor<3x2x2x2xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x9x4xf32>
  %4 = tosa.transpose_conv2d %x, %w, %bias, %zero, %zero {out_pad = array<i64: -1, 0, 0, 2>, stride = array<i64: 2, 1>, acc_type = f32}
      : (tensor<1x8x8x2xf32>, tensor<4x3x2x2xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x16x11x4xf32>
  %5 = tosa.avg_pool2d %x, %zero, %zero {kernel = array<i64: 3, 2>, stride = array<i64: 2, 1>, pad = array<i64: 0, 1, 0, 0>, acc_type = f32}
      : (tensor<1x8x8x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x7x2xf32>
  %6 = tosa.max_pool2d %x {kernel = array<i64: 3, 2>, stride = array<i64: 2, 1>, pad = array<i64: 0, 1, 0, 0>, nan_mode = IGNORE}
      : (tensor<1x8x8x2xf32>) -> tensor<1x4x7x2xf32>
  %7 = tosa.matmul %m, %m, %zero, %zero
      : (tensor<1x4x4xf32>, tensor<1x4x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4xf32>
  %8:2 = tosa.fft2d %m, %m {inverse = true}
      : (tensor<1x4x4xf32>, tensor<1x4x4xf32>) -> (tensor<1x4x4xf32>, tensor<1x4x4xf32>)
  %9:2 = tosa.rfft2d %m {local_bound = true}
      : (tensor<1x4x4xf32>) -> (tensor<1x4x3xf32>, tensor<1x4x3xf32>)
  %10 = tosa.argmax %m {axis = 2 : i32, nan_mode = IGNORE} : (tensor<1x4x4xf32>) -> tensor<1x4xi32>
  %11 = tosa.reduce_all %p {axis = 0 : i32} : (tensor<2x3xi1>) -> tensor<1x3xi1>
  %12 = tosa.reduce_any %p {axis = 1 : i32} : (tensor<2x3xi1>) -> tensor<2x1xi1>
  %13 = tosa.reduce_max %m {axis = 1 : i32} : (tensor<1x4x4xf32>) -> tensor<1x1x4xf32>
  %14 = tosa.reduce_min %m {axis = 1 : i32, nan_mode = IGNORE}
      : (tensor<1x4x4xf32>) -> tensor<1x1x4xf32>
  %15 = tosa.reduce_product %m {axis = 1 : i32} : (tensor<1x4x4xf32>) -> tensor<1x1x4xf32>
  %16 = tosa.reduce_sum %m {axis = 1 : i32} : (tensor<1x4x4xf32>) -> tensor<1x1x4xf32>
  return %0 : tensor<1x4x9x4xf32>
}
