// RUN: etymon-opt %s --split-input-file --etymon-plan-memory --verify-diagnostics

func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @+1 {{'tosa.abs' op is not in a kernel; run etymon-outline-kernels}}
  %0 = tosa.abs %x : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

// expected-error @+1 {{no entry function}}
module {}
