// TOSA as other tools write it: plain locations, and no signature.
func.func @forward(%x: tensor<2x2xf32>, %y: tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<2x2xi1>) {
  %bias = "tosa.const"() <{values = dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>}> : () -> tensor<2x2xf32> loc(unknown)
  %sum = tosa.add %x, %bias : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32> loc("shift"("/models/other.py":7:0))
  %test = tosa.greater %sum, %y : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xi1> loc(callsite("/models/other.py":3:0 at "/models/other.py":8:0))
  return %sum, %test : tensor<2x2xf32>, tensor<2x2xi1>
}
