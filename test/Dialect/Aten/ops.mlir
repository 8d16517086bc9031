// RUN: etymon-opt %s | etymon-opt | FileCheck %s
// RUN: etymon-opt %s --mlir-print-op-generic | etymon-opt | FileCheck %s
// RUN: etymon-opt %s --emit-bytecode | etymon-opt | FileCheck %s
// RUN: etymon-opt %s --cse | FileCheck %s --check-prefix=CSE

// Arguments are operands, numbers, strings, None, or lists of them.
// CHECK-LABEL: func @arguments
// CHECK-NEXT: aten.op "demo.mix"(%arg0, %arg1) {bias, dims = [0, -1], dtype = "float32", eps = 5.000000e-01 : f64, keep = true, tensors = [#aten.operand<1>, unit, #aten.operand<0>]} : (tensor<2xf32>, tensor<2xui8>) -> tensor<2xf32>
func.func @arguments(%x: tensor<2xf32>, %y: tensor<2xui8>) -> tensor<2xf32> {
  %0 = aten.op "demo.mix"(%x, %y) {tensors = [#aten.operand<1>, unit, #aten.operand<0>], bias = unit, dims = [0, -1], dtype = "float32", eps = 0.5, keep = true} : (tensor<2xf32>, tensor<2xui8>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// Any number of results of any type; other attributes stay apart from arguments.
// CHECK-LABEL: func @results
// CHECK-NEXT: aten.op "demo.none"() {} : () -> ()
// CHECK-NEXT: %{{.*}}:2 = aten.op "demo.pair"() {} attributes {fx.meta = {name = "pair"}} : () -> (tensor<?xf64>, none)
func.func @results() -> none {
  aten.op "demo.none"() {} : () -> ()
  %0:2 = aten.op "demo.pair"() {} attributes {fx.meta = {name = "pair"}} : () -> (tensor<?xf64>, none)
  return %0#1 : none
}

// CHECK-LABEL: func @parameters
// CHECK-NEXT: aten.parameter dense<[1, 2]> : tensor<2xi64>
// CHECK-NEXT: aten.parameter dense_resource<fc.bias> : tensor<1xf32> attributes {fx.meta = {name = "p"}}
func.func @parameters() -> (tensor<2xi64>, tensor<1xf32>) {
  %0 = aten.parameter dense<[1, 2]> : tensor<2xi64>
  %1 = aten.parameter dense_resource<fc.bias> : tensor<1xf32> attributes {fx.meta = {name = "p"}}
  return %0, %1 : tensor<2xi64>, tensor<1xf32>
}

// The graph is functional, so equal calls merge.
// CSE-LABEL: func @pure
// CSE-NEXT: %[[A:.*]] = aten.op
// CSE-NEXT: return %[[A]], %[[A]]
func.func @pure(%x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %0 = aten.op "aten.abs.default"(%x) {self = #aten.operand<0>} : (tensor<f32>) -> tensor<f32>
  %1 = aten.op "aten.abs.default"(%x) {self = #aten.operand<0>} : (tensor<f32>) -> tensor<f32>
  return %0, %1 : tensor<f32>, tensor<f32>
}

// CHECK: fc.bias: "0x040000000000803F"
{-# dialect_resources: {builtin: {fc.bias: "0x040000000000803F"}} #-}
