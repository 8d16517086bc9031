// RUN: etymon-opt %s --etymon-fold-quantization --etymon-convert-aten-to-tosa --split-input-file --verify-diagnostics

func.func @axis(%x: tensor<2x3xi8>) -> tensor<2x3xf32> {
  %s = aten.parameter dense<[1.0, 2.0]> : tensor<2xf32>
  // expected-error @below {{'scales' does not fit its axis}}
  %0 = aten.op "quantized_decomposed.dequantize_per_channel.default"(%x, %s)
      {input = #aten.operand<0>, scales = #aten.operand<1>, zero_points, axis = 1, quant_min = -128, quant_max = 127}
      : (tensor<2x3xi8>, tensor<2xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// -----

func.func @table(%x: tensor<2xi8>) -> tensor<2xi8> {
  // expected-error @below {{it needs bytes, and 256 entries}}
  %0 = aten.op "etymon.table"(%x) {self = #aten.operand<0>, table = [1, 2]} : (tensor<2xi8>) -> tensor<2xi8>
  return %0 : tensor<2xi8>
}

// -----

func.func @rescale(%x: tensor<2xi32>) -> tensor<2xi8> {
  // expected-error @below {{it needs integers, and factors}}
  %0 = aten.op "etymon.rescale"(%x) {self = #aten.operand<0>, factors = [-1.0], dim = 0, input_zp = 0, output_zp = 0}
      : (tensor<2xi32>) -> tensor<2xi8>
  return %0 : tensor<2xi8>
}
