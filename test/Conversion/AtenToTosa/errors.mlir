// RUN: etymon-opt %s --split-input-file --etymon-convert-aten-to-tosa --verify-diagnostics

// Values that TOSA cannot hold.
func.func @types(%nxf32: tensor<?xf32>, %t0xf32: tensor<0xf32>, %t4xf32: tensor<4xf32>, %t4xui16: tensor<4xui16>) {
  // expected-error @+1 {{a shape is not static}}
  %0 = aten.op "aten.abs.default"(%nxf32) {self = #aten.operand<0>}
      : (tensor<?xf32>) -> tensor<?xf32>
  // expected-error @+1 {{TOSA has no empty tensors}}
  %1 = aten.op "aten.argmax.default"(%t0xf32) {self = #aten.operand<0>}
      : (tensor<0xf32>) -> tensor<i64>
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
func.func @variants(%image: tensor<1x1x4x4xui8>, %vast: tensor<100000000xf32>, %long: tensor<300000xi32>, %at: tensor<300000xi64>, %t4xf32: tensor<4xf32>, %t4xi1: tensor<4xi1>) {
  // expected-error @+1 {{PyTorch interpolates integers in a fixed point of its own}}
  %0 = aten.op "aten.upsample_bilinear2d.vec"(%image) {input = #aten.operand<0>, align_corners = false}
      : (tensor<1x1x4x4xui8>) -> tensor<1x1x8x8xui8>
  // expected-error @+1 {{comparing 100000000 elements with each other needs a tensor of more than 2^52}}
  %1 = aten.op "aten.sort.default"(%vast) {self = #aten.operand<0>, dim = 0, descending = false}
      : (tensor<100000000xf32>) -> tensor<100000000xf32>
  // expected-error @+1 {{selecting from 300000 updates for each of 300000 rows takes more than 2^36 steps}}
  %2 = aten.op "aten.scatter_reduce.two"(%long, %at) {self = #aten.operand<0>, dim = 0, index = #aten.operand<1>, src = #aten.operand<0>, reduce = "prod", include_self = true}
      : (tensor<300000xi32>, tensor<300000xi64>) -> tensor<300000xi32>
  // expected-error @+1 {{it reaches storage that is no element of its operand}}
  %3 = aten.op "aten.as_strided.default"(%t4xf32) {self = #aten.operand<0>, size = [2], stride = [1], self_stride = [2]}
      : (tensor<4xf32>) -> tensor<2xf32>
  // expected-error @+1 {{it reaches storage that is no element of its operand}}
  %4 = aten.op "aten.as_strided.default"(%t4xf32) {self = #aten.operand<0>, size = [2], stride = [1], storage_offset = 3}
      : (tensor<4xf32>) -> tensor<2xf32>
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

// What TOSA cannot express.
func.func @beyond(%x: tensor<4xf32>) -> tensor<0xf32> {
  // expected-error @+1 {{TOSA has no random numbers}}
  %0 = aten.op "aten.randn.default"() {size = [4]} : () -> tensor<4xf32>
  // expected-error @+1 {{it computes a gradient, and programs are for inference}}
  %1 = aten.op "aten.avg_pool2d_backward.default"(%x) {self = #aten.operand<0>}
      : (tensor<4xf32>) -> tensor<4xf32>
  // expected-error @+1 {{it may depend on the data}}
  %2 = aten.op "aten.nonzero.default"(%x) {self = #aten.operand<0>}
      : (tensor<4xf32>) -> tensor<?x1xi64>
  // expected-error @+1 {{it hands a tensor's value to Python}}
  %3 = aten.op "aten._local_scalar_dense.default"(%x) {self = #aten.operand<0>}
      : (tensor<4xf32>) -> none
  // expected-error @+1 {{TOSA has no empty tensors, so none can be an output}}
  %4 = aten.op "aten.slice.Tensor"(%x) {self = #aten.operand<0>, dim = 0, start = 4, step = 1}
      : (tensor<4xf32>) -> tensor<0xf32>
  return %4 : tensor<0xf32>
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
  // expected-error @+1 {{its operands must have 3, 4 or 5 dimensions alike}}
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
