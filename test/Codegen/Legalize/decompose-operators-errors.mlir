// RUN: etymon-opt %s --etymon-decompose-operators --verify-diagnostics

func.func @main(%x: tensor<1xi32>, %unknown: tensor<1xi8>, %signal: tensor<1x1x8192xf32>, %image: tensor<1x1x1x1xi8>) {
  // expected-error @+1 {{cannot run 'tosa.mul': its shift is not a constant, and the JIT lacks the dynamic extension}}
  %0 = tosa.mul %x, %x, %unknown : (tensor<1xi32>, tensor<1xi32>, tensor<1xi8>) -> tensor<1xi32>

  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %shift = "tosa.const"() <{values = dense<63> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-error @+1 {{'tosa.rescale' has the shift 63, but needs one from 2 to 62}}
  %1 = tosa.rescale %x, %zero, %shift, %zero, %zero {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true}
      : (tensor<1xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>

  // expected-error @+1 {{cannot run 'tosa.rfft2d' on a length of 8192: the JIT takes at most 4096}}
  %2:2 = tosa.rfft2d %signal : (tensor<1x1x8192xf32>) -> (tensor<1x1x4097xf32>, tensor<1x1x4097xf32>)

  %scale = tosa.const_shape {values = dense<[1, 4294967296, 1, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %none = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @+1 {{'tosa.resize' has a scale or offset of 4294967296, which does not fit in 32 bits}}
  %3 = tosa.resize %image, %scale, %none, %none {mode = NEAREST_NEIGHBOR}
      : (tensor<1x1x1x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x1x1xi8>
  return
}
