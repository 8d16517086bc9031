// RUN: etymon-translate --export-tosa %s -o %t.tosa
// RUN: etymon-translate --import-tosa %t.tosa --locations=false -o %t.mlir
// RUN: etymon-opt %s | grep . | diff - %t.mlir

// Each operator that moves or rescales data comes back as it was.

func.func @main(%x: tensor<1x2x3xf32>,
                %one: tensor<1xf32>,
                %indices: tensor<1x2xi32>,
                %image: tensor<1x2x2x1xf32>,
                %acc: tensor<2x2xi32>) -> tensor<1x6x3xf32> {
  %padding = tosa.const_shape {values = dense<[0, 0, 1, 2, 0, 3]> : tensor<6xindex>} : () -> !tosa.shape<6>
  %scalar = tosa.const_shape {values = dense<> : tensor<0xindex>} : () -> !tosa.shape<0>
  %start = tosa.const_shape {values = dense<[0, 1, 1]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %size = tosa.const_shape {values = dense<[1, 1, 2]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %scale = tosa.const_shape {values = dense<[2, 1, 2, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<[-1, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<[1, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %fill = "tosa.const"() {values = dense<-1.5> : tensor<1xf32>} : () -> tensor<1xf32>
  %multiplier = "tosa.const"() {values = dense<[1073741824, 5]> : tensor<2xi32>} : () -> tensor<2xi32>
  %shift = "tosa.const"() {values = dense<[30, 31]> : tensor<2xi8>} : () -> tensor<2xi8>
  %zero = "tosa.const"() {values = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %zp = "tosa.const"() {values = dense<-128> : tensor<1xi8>} : () -> tensor<1xi8>
  %0 = tosa.concat %x, %x, %x {axis = 1 : i32}
      : (tensor<1x2x3xf32>, tensor<1x2x3xf32>, tensor<1x2x3xf32>) -> tensor<1x6x3xf32>
  %1 = tosa.pad %x, %padding, %fill
      : (tensor<1x2x3xf32>, !tosa.shape<6>, tensor<1xf32>) -> tensor<1x5x6xf32>
  %2 = tosa.reshape %one, %scalar : (tensor<1xf32>, !tosa.shape<0>) -> tensor<f32>
  %3 = tosa.reverse %x {axis = 2 : i32} : (tensor<1x2x3xf32>) -> tensor<1x2x3xf32>
  %4 = tosa.slice %x, %start, %size
      : (tensor<1x2x3xf32>, !tosa.shape<3>, !tosa.shape<3>) -> tensor<1x1x2xf32>
  %5 = tosa.tile %x, %size : (tensor<1x2x3xf32>, !tosa.shape<3>) -> tensor<1x2x6xf32>
  %6 = tosa.transpose %x {perms = array<i32: 2, 0, 1>} : (tensor<1x2x3xf32>) -> tensor<3x1x2xf32>
  %7 = tosa.gather %x, %indices : (tensor<1x2x3xf32>, tensor<1x2xi32>) -> tensor<1x2x3xf32>
  %8 = tosa.scatter %x, %indices, %x
      : (tensor<1x2x3xf32>, tensor<1x2xi32>, tensor<1x2x3xf32>) -> tensor<1x2x3xf32>
  %9 = tosa.resize %image, %scale, %offset, %border {mode = BILINEAR}
      : (tensor<1x2x2x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x5x4x1xf32>
  %10 = tosa.resize %image, %scale, %offset, %border {mode = NEAREST_NEIGHBOR}
      : (tensor<1x2x2x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x5x4x1xf32>
  %11 = tosa.rescale %acc, %multiplier, %shift, %zero, %zp {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = true, input_unsigned = false, output_unsigned = false}
      : (tensor<2x2xi32>, tensor<2xi32>, tensor<2xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<2x2xi8>
  %12 = tosa.rescale %acc, %multiplier, %shift, %zero, %zp {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = true, input_unsigned = false, output_unsigned = false}
      : (tensor<2x2xi32>, tensor<2xi32>, tensor<2xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<2x2xi8>
  %13 = tosa.rescale %acc, %multiplier, %shift, %zero, %zp {scale32 = true, rounding_mode = INEXACT_ROUND, per_channel = true, input_unsigned = false, output_unsigned = false}
      : (tensor<2x2xi32>, tensor<2xi32>, tensor<2xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<2x2xi8>
  %14:2 = tosa.custom %x, %one {operator_name = "mix", domain_name = "org.example", implementation_attrs = "\00\FFk"}
      : (tensor<1x2x3xf32>, tensor<1xf32>) -> (tensor<2xi8>, tensor<i1>)
  return %0 : tensor<1x6x3xf32>
}
