// RUN: not etymon-opt %s --etymon-capture-pipeline 2>&1 | FileCheck %s --implicit-check-not=error:

// All refusals come in one run, each at the user's line and not at torch's. The
// nodes behind a refused one are still tried, and picking one of its results is
// no further finding.

// CHECK: net.py:3:0: error: cannot lower aten.mode.default (node mode, module head): Etymon has no lowering of it to TOSA
// CHECK: my net.py:9:0: error: cannot lower aten.native_dropout.default (node drop): it belongs to training; call model.eval() first
// CHECK: other.py:5:0: error: cannot lower aten.abs.default (node wide): TOSA has no float64
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0:2 = aten.op "aten.mode.default"(%x) {self = #aten.operand<0>} attributes {fx.meta = {
    name = "mode", target = "aten.mode.default", nn_module_stack = [{path = "head"}],
    stack_trace = "File \"net.py\", line 3, in forward\nFile \"/env/site-packages/torch/functional.py\", line 70, in mode"
  }} : (tensor<4xf32>) -> (tensor<4xf32>, none)
  %1 = aten.op "operator.getitem"(%0#1) {self = #aten.operand<0>} : (none) -> none
  %2 = aten.op "aten.abs.default"(%0#0) {self = #aten.operand<0>} : (tensor<4xf32>) -> tensor<4xf32>
  %3 = aten.op "aten.native_dropout.default"(%2) {input = #aten.operand<0>, p = 0.5, train = true} attributes {fx.meta = {
    name = "drop", target = "aten.native_dropout.default", stack_trace = "File \"my net.py\", line 9, in forward"
  }} : (tensor<4xf32>) -> tensor<4xf32>
  return %3 : tensor<4xf32>
}

func.func @other(%x: tensor<4xf64>) -> tensor<4xf64> {
  %0 = aten.op "aten.abs.default"(%x) {self = #aten.operand<0>} attributes {fx.meta = {
    name = "wide", target = "aten.abs.default", stack_trace = "File \"other.py\", line 5, in forward"
  }} : (tensor<4xf64>) -> tensor<4xf64>
  return %0 : tensor<4xf64>
}
