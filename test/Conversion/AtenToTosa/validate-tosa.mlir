// RUN: etymon-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tosa-attach-target='profiles=pro_int,pro_fp extensions=variable' --etymon-validate-tosa | FileCheck %s

// The specification has no variables of i32.
// CHECK: tosa.variable @count = dense<0> : tensor<1xi32>
// CHECK: tosa.variable_read @count
// CHECK: tosa.variable_write @count
tosa.variable @count = dense<0> : tensor<1xi32>
func.func @main(%x: tensor<1xi32>) -> tensor<1xi32> {
  %0 = tosa.variable_read @count : tensor<1xi32>
  tosa.variable_write @count, %x : tensor<1xi32>
  return %0 : tensor<1xi32>
}

// -----

func.func @main(%x: tensor<1xi8>) -> tensor<1xi8> {
  // expected-error @below {{'tosa.add' op illegal}}
  %0 = tosa.add %x, %x : (tensor<1xi8>, tensor<1xi8>) -> tensor<1xi8>
  return %0 : tensor<1xi8>
}
