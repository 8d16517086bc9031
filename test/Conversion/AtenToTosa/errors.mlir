// RUN: etymon-opt %s --split-input-file --etymon-convert-aten-to-tosa --verify-diagnostics

// Values that TOSA cannot hold.
func.func @types(%nxf32: tensor<?xf32>, %t0xf32: tensor<0xf32>, %t4xf32: tensor<4xf32>, %t4xui16: tensor<4xui16>) {
  // expected-error @+1 {{a shape is not static}}
  %0 = aten.op "aten.abs.default"(%nxf32) {self = #aten.operand<0>}
      : (tensor<?xf32>) -> tensor<?xf32>
  // expected-error @+1 {{TOSA has no empty tensors}}
  %1 = aten.op "aten.abs.default"(%t0xf32) {self = #aten.operand<0>}
      : (tensor<0xf32>) -> tensor<0xf32>
  // expected-error @+1 {{TOSA has no complex64}}
  %2 = aten.op "aten._to_copy.default"(%t4xf32) {self = #aten.operand<0>}
      : (tensor<4xf32>) -> tensor<4xcomplex<f32>>
  // expected-error @+1 {{TOSA has no uint16}}
  %3 = aten.op "aten.abs.default"(%t4xui16) {self = #aten.operand<0>}
      : (tensor<4xui16>) -> tensor<4xui16>
  return
}

// -----

// expected-error @+1 {{cannot take input 0: TOSA has no float64}}
func.func @input(%x: tensor<4xf64>) -> tensor<4xf64> {
  return %x : tensor<4xf64>
}

// -----

func.func @parameter() -> tensor<f64> {
  // expected-error @+1 {{cannot lower a parameter: TOSA has no float64}}
  %0 = aten.parameter dense<1.0> : tensor<f64>
  return %0 : tensor<f64>
}

// -----

// Variants of supported operators that have no lowering.
func.func @variants(%t1x2x4x4xf32: tensor<1x2x4x4xf32>, %t2x2x1x1xf32: tensor<2x2x1x1xf32>, %t2x2xi32: tensor<2x2xi32>, %t4xf32: tensor<4xf32>, %t4xi1: tensor<4xi1>) {
  // expected-error @+1 {{transposed convolution is not supported}}
  %0 = aten.op "aten.convolution.default"(%t1x2x4x4xf32, %t2x2x1x1xf32) {input = #aten.operand<0>, weight = #aten.operand<1>, bias = unit, stride = [1], padding = [0],
       dilation = [1], transposed = true, groups = 1}
      : (tensor<1x2x4x4xf32>, tensor<2x2x1x1xf32>) -> tensor<1x2x4x4xf32>
  // expected-error @+1 {{only floating-point matrices are supported}}
  %1 = aten.op "aten.mm.default"(%t2x2xi32, %t2x2xi32) {self = #aten.operand<0>, mat2 = #aten.operand<1>}
      : (tensor<2x2xi32>, tensor<2x2xi32>) -> tensor<2x2xi32>
  // expected-error @+1 {{dilation is not supported}}
  %2 = aten.op "aten.max_pool2d_with_indices.default"(%t1x2x4x4xf32) {self = #aten.operand<0>, kernel_size = [2], stride = [1], padding = [0], dilation = [2]}
      : (tensor<1x2x4x4xf32>) -> tensor<1x2x2x2xf32>
  // expected-error @+1 {{needs an exact division}}
  %3 = aten.op "aten.div.Scalar_mode"(%t4xf32) {self = #aten.operand<0>, other = 3, rounding_mode = "floor"}
      : (tensor<4xf32>) -> tensor<4xf32>
  // expected-error @+1 {{an integer power needs a constant exponent}}
  %4 = aten.op "aten.pow.Tensor_Scalar"(%t2x2xi32) {self = #aten.operand<0>, exponent = -1}
      : (tensor<2x2xi32>) -> tensor<2x2xi32>
  // expected-error @+1 {{a mask gives a shape that depends on the data}}
  %5 = aten.op "aten.index.Tensor"(%t4xf32, %t4xi1) {self = #aten.operand<0>, indices = [#aten.operand<1>]}
      : (tensor<4xf32>, tensor<4xi1>) -> tensor<2xf32>
  // expected-error @+1 {{'fill_value' does not fit in an integer}}
  %6 = aten.op "aten.full.default"() {fill_value = 1.0e30}
      : () -> tensor<2xi64>
  // expected-error @+1 {{of at most 16777216 elements}}
  %7 = aten.op "aten.arange.start_step"() {start = 0, step = 1}
      : () -> tensor<16777217xi64>
  return
}

// -----

func.func @pool_indices(%x: tensor<1x1x2x2xf32>) -> tensor<1x1x1x1xi64> {
  // expected-error @+1 {{TOSA's max pool gives no indices}}
  %0:2 = aten.op "aten.max_pool2d_with_indices.default"(%x)
      {self = #aten.operand<0>, kernel_size = [2], stride = [], padding = [0], dilation = [1]}
      : (tensor<1x1x2x2xf32>) -> (tensor<1x1x1x1xf32>, tensor<1x1x1x1xi64>)
  return %0#1 : tensor<1x1x1x1xi64>
}

// -----

// Arguments that are missing or of the wrong kind.
func.func @arguments(%t4xf32: tensor<4xf32>, %t2x2xf32: tensor<2x2xf32>) {
  // expected-error @+1 {{argument 'self' is not a valid Tensor}}
  %0 = aten.op "aten.abs.default"(%t4xf32) {}
      : (tensor<4xf32>) -> tensor<4xf32>
  // expected-error @+1 {{argument 'self' is not a valid Tensor}}
  %1 = aten.op "aten.abs.default"() {self = 1.0}
      : () -> tensor<4xf32>
  // expected-error @+1 {{argument 'other' is not a valid Value}}
  %2 = aten.op "aten.add.Tensor"(%t4xf32) {self = #aten.operand<0>, other = "one"}
      : (tensor<4xf32>) -> tensor<4xf32>
  // expected-error @+1 {{argument 'dim' is not a valid dim}}
  %3 = aten.op "aten._softmax.default"(%t4xf32) {self = #aten.operand<0>, dim = 1}
      : (tensor<4xf32>) -> tensor<4xf32>
  // expected-error @+1 {{argument 'dims' is not a valid dim[]}}
  %4 = aten.op "aten.flip.default"(%t4xf32) {self = #aten.operand<0>, dims = [-2]}
      : (tensor<4xf32>) -> tensor<4xf32>
  // expected-error @+1 {{argument 'tensors' is not a valid Tensor[]}}
  %5 = aten.op "aten.cat.default"(%t4xf32) {tensors = [#aten.operand<0>, unit], dim = 0}
      : (tensor<4xf32>) -> tensor<4xf32>
  // expected-error @+1 {{'dims' is not a permutation}}
  %6 = aten.op "aten.permute.default"(%t2x2xf32) {self = #aten.operand<0>, dims = [0, 0]}
      : (tensor<2x2xf32>) -> tensor<2x2xf32>
  // expected-error @+1 {{'pad' is longer than the operand has dimensions}}
  %7 = aten.op "aten.constant_pad_nd.default"(%t4xf32) {self = #aten.operand<0>, pad = [0, 0, 1, 1], value = 0}
      : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

// Types that contradict each other.
func.func @shapes(%t4xf32: tensor<4xf32>, %t2x2xf32: tensor<2x2xf32>, %t1x2x4x4xf32: tensor<1x2x4x4xf32>) {
  // expected-error @+1 {{the shape of its result does not follow from its operands}}
  %0 = aten.op "aten.abs.default"(%t4xf32) {self = #aten.operand<0>}
      : (tensor<4xf32>) -> tensor<5xf32>
  // expected-error @+1 {{the rank of its result does not follow from its operands}}
  %1 = aten.op "aten.abs.default"(%t4xf32) {self = #aten.operand<0>}
      : (tensor<4xf32>) -> tensor<2x2xf32>
  // expected-error @+1 {{the rank of an operand does not fit}}
  %2 = aten.op "aten.add.Tensor"(%t2x2xf32, %t4xf32) {self = #aten.operand<0>, other = #aten.operand<1>}
      : (tensor<2x2xf32>, tensor<4xf32>) -> tensor<4xf32>
  // expected-error @+1 {{its arguments do not fit its rank}}
  %3 = aten.op "aten.convolution.default"(%t1x2x4x4xf32, %t4xf32) {input = #aten.operand<0>, weight = #aten.operand<1>, bias = unit, stride = [1], padding = [0],
       dilation = [1], transposed = false, groups = 1}
      : (tensor<1x2x4x4xf32>, tensor<4xf32>) -> tensor<1x2x4x4xf32>
  return
}

// -----

func.func @foreign_operand(%x: tensor<4xf32>) {
  %0 = tosa.abs %x : (tensor<4xf32>) -> tensor<4xf32>
  // expected-error @+1 {{an operand does not come from the aten dialect}}
  %1 = aten.op "aten.abs.default"(%0) {self = #aten.operand<0>} : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @foreign_user(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{is used by an op outside the aten dialect}}
  %0 = aten.op "aten.abs.default"(%x) {self = #aten.operand<0>} : (tensor<4xf32>) -> tensor<4xf32>
  %1 = tosa.abs %0 : (tensor<4xf32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}
