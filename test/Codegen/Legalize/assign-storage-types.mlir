// RUN: etymon-opt %s --split-input-file --verify-diagnostics --etymon-assign-storage-types --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | FileCheck %s

// Constants keep their values, and resources are read.
// CHECK-LABEL: func @widened() -> (tensor<2xi8>, tensor<2xi64>)
// CHECK-NEXT: dense<[-8, 7]> : tensor<2xi8>{{.*}} loc("narrow")
// CHECK-NEXT: dense<[-2, 1]> : tensor<2xi64>{{.*}} loc("wide")
func.func @widened() -> (tensor<2xi4>, tensor<2xi48>) {
  %0 = "tosa.const"() <{values = dense<[-8, 7]> : tensor<2xi4>}> : () -> tensor<2xi4> loc("narrow")
  %1 = "tosa.const"() <{values = dense_resource<wide> : tensor<2xi48>}> : () -> tensor<2xi48> loc("wide")
  return %0, %1 : tensor<2xi4>, tensor<2xi48>
}
{-# dialect_resources: {builtin: {wide: "0x08000000FEFFFFFFFFFF010000000000"}} #-}

// -----

// CHECK-LABEL: func @signless(%arg0: tensor<2xi8>
// CHECK-SAME: %arg1: tensor<2xi8>
// CHECK-NEXT: tosa.identity %arg0 : (tensor<2xi8>) -> tensor<2xi8>
func.func @signless(%x: tensor<2xui8>, %q: tensor<2x!quant.uniform<i8:f32, 0.5>>) -> tensor<2xui8> {
  %0 = tosa.identity %x : (tensor<2xui8>) -> tensor<2xui8>
  return %0 : tensor<2xui8>
}

// -----

func.func @no_data() -> tensor<2xi4> {
  // expected-error @+1 {{'tosa.const' does not hold the integers of 'tensor<2xi4>'}}
  %0 = "tosa.const"() <{values = dense_resource<elided> : tensor<2xi4>}> : () -> tensor<2xi4>
  return %0 : tensor<2xi4>
}

// -----

// A resource of one element becomes dense, unless an identity hides it.
// CHECK-LABEL: func @lone
// CHECK-NEXT: dense<false>
// CHECK-NEXT: dense_resource<flag>
func.func @lone() {
  %0 = "tosa.const"() <{values = dense_resource<flag> : tensor<1xi1>}> : () -> tensor<1xi1>
  %1 = "tosa.const"() <{values = dense_resource<flag> : tensor<1xi1>}> : () -> tensor<1xi1>
  %2 = tosa.cast %0 : (tensor<1xi1>) -> tensor<1xi8>
  %3 = tosa.identity %1 : (tensor<1xi1>) -> tensor<1xi1>
  return
}
{-# dialect_resources: {builtin: {flag: "0x0100000000"}} #-}
