// RUN: etymon-opt %s --split-input-file --verify-diagnostics

func.func @missing_operand(%x: tensor<f32>) {
  // expected-error @+1 {{argument "other" names operand 1, but the op has 1}}
  aten.op "aten.add.Tensor"(%x) {self = #aten.operand<0>, other = #aten.operand<1>} : (tensor<f32>) -> ()
  return
}

// -----

// expected-error @+1 {{argument "tensors" names operand 0, but the op has 0}}
aten.op "aten.cat.default"() {tensors = [unit, [#aten.operand<0>]]} : () -> ()

// -----

// expected-error @+1 {{requires attribute 'args'}}
"aten.op"() <{target = "aten.abs.default"}> : () -> ()

// -----

// expected-error @+1 {{all of {value, result} have same type}}
"aten.parameter"() <{value = dense<1.0> : tensor<2xf32>}> : () -> tensor<3xf32>

// -----

// expected-error @+1 {{must be statically shaped tensor}}
aten.parameter dense<1.0> : vector<2xf32>
