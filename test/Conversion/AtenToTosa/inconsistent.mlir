// A node whose arguments or types make no sense gives an error at its place.
// `not` fails on a crash, and each case runs alone so that none hides another.

// RUN: split-file %s %t
// CHECK: net.py:7:0: error:

//--- matmul-inner
// RUN: not etymon-opt %t/matmul-inner --etymon-capture-pipeline 2>&1 | FileCheck %s
func.func @main(%x: tensor<2x3xf32>, %y: tensor<5x4xf32>) -> tensor<2x4xf32> {
  %0 = aten.op "aten.mm.default"(%x, %y) {self = #aten.operand<0>, mat2 = #aten.operand<1>}
      : (tensor<2x3xf32>, tensor<5x4xf32>) -> tensor<2x4xf32> loc("net.py":7:0)
  return %0 : tensor<2x4xf32>
}

//--- view-count
// RUN: not etymon-opt %t/view-count --etymon-capture-pipeline 2>&1 | FileCheck %s
func.func @main(%x: tensor<2x3xf32>) -> tensor<7xf32> {
  %0 = aten.op "aten.view.default"(%x) {self = #aten.operand<0>}
      : (tensor<2x3xf32>) -> tensor<7xf32> loc("net.py":7:0)
  return %0 : tensor<7xf32>
}

//--- broadcast
// RUN: not etymon-opt %t/broadcast --etymon-capture-pipeline 2>&1 | FileCheck %s
func.func @main(%x: tensor<3xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = aten.op "aten.add.Tensor"(%x, %y) {self = #aten.operand<0>, other = #aten.operand<1>}
      : (tensor<3xf32>, tensor<4xf32>) -> tensor<4xf32> loc("net.py":7:0)
  return %0 : tensor<4xf32>
}

//--- stride-zero
// RUN: not etymon-opt %t/stride-zero --etymon-capture-pipeline 2>&1 | FileCheck %s
func.func @main(%x: tensor<1x2x4x4xf32>, %y: tensor<2x2x1x1xf32>) -> tensor<1x2x4x4xf32> {
  %0 = aten.op "aten.convolution.default"(%x, %y) {input = #aten.operand<0>, weight = #aten.operand<1>, bias = unit, stride = [0], padding = [0],
       dilation = [1], transposed = false, groups = 1}
      : (tensor<1x2x4x4xf32>, tensor<2x2x1x1xf32>) -> tensor<1x2x4x4xf32> loc("net.py":7:0)
  return %0 : tensor<1x2x4x4xf32>
}

//--- many-groups
// RUN: not etymon-opt %t/many-groups --etymon-capture-pipeline 2>&1 | FileCheck %s
func.func @main(%x: tensor<1x2x4x4xf32>, %y: tensor<2x2x1x1xf32>) -> tensor<1x2x4x4xf32> {
  %0 = aten.op "aten.convolution.default"(%x, %y) {input = #aten.operand<0>, weight = #aten.operand<1>, bias = unit, stride = [1], padding = [0],
       dilation = [1], transposed = false, groups = 5}
      : (tensor<1x2x4x4xf32>, tensor<2x2x1x1xf32>) -> tensor<1x2x4x4xf32> loc("net.py":7:0)
  return %0 : tensor<1x2x4x4xf32>
}

//--- pool-result
// RUN: not etymon-opt %t/pool-result --etymon-capture-pipeline 2>&1 | FileCheck %s
func.func @main(%x: tensor<1x2x4x4xf32>) -> tensor<1x2x9x9xf32> {
  %0 = aten.op "aten.avg_pool2d.default"(%x) {self = #aten.operand<0>, kernel_size = [3], stride = [1], padding = [1], count_include_pad = false}
      : (tensor<1x2x4x4xf32>) -> tensor<1x2x9x9xf32> loc("net.py":7:0)
  return %0 : tensor<1x2x9x9xf32>
}

//--- pool-kernel
// RUN: not etymon-opt %t/pool-kernel --etymon-capture-pipeline 2>&1 | FileCheck %s
func.func @main(%x: tensor<1x2x4x4xf32>) -> tensor<1x2x2x2xf32> {
  %0 = aten.op "aten.avg_pool2d.default"(%x) {self = #aten.operand<0>, kernel_size = [-2], stride = [], padding = [0], count_include_pad = true}
      : (tensor<1x2x4x4xf32>) -> tensor<1x2x2x2xf32> loc("net.py":7:0)
  return %0 : tensor<1x2x2x2xf32>
}

//--- slice-step
// RUN: not etymon-opt %t/slice-step --etymon-capture-pipeline 2>&1 | FileCheck %s
func.func @main(%x: tensor<8xf32>) -> tensor<2xf32> {
  %0 = aten.op "aten.slice.Tensor"(%x) {self = #aten.operand<0>, dim = 0, start = 0, step = 0}
      : (tensor<8xf32>) -> tensor<2xf32> loc("net.py":7:0)
  return %0 : tensor<2xf32>
}

//--- slice-beyond
// RUN: not etymon-opt %t/slice-beyond --etymon-capture-pipeline 2>&1 | FileCheck %s
func.func @main(%x: tensor<8xf32>) -> tensor<8xf32> {
  %0 = aten.op "aten.slice.Tensor"(%x) {self = #aten.operand<0>, dim = 0, start = 3, step = 1}
      : (tensor<8xf32>) -> tensor<8xf32> loc("net.py":7:0)
  return %0 : tensor<8xf32>
}

//--- select-beyond
// RUN: not etymon-opt %t/select-beyond --etymon-capture-pipeline 2>&1 | FileCheck %s
func.func @main(%x: tensor<1x2xf32>) -> tensor<2xf32> {
  %0 = aten.op "aten.select.int"(%x) {self = #aten.operand<0>, dim = 0, index = 5}
      : (tensor<1x2xf32>) -> tensor<2xf32> loc("net.py":7:0)
  return %0 : tensor<2xf32>
}

//--- negative-repeats
// RUN: not etymon-opt %t/negative-repeats --etymon-capture-pipeline 2>&1 | FileCheck %s
func.func @main(%x: tensor<3xf32>) -> tensor<6xf32> {
  %0 = aten.op "aten.repeat.default"(%x) {self = #aten.operand<0>, repeats = [-2]}
      : (tensor<3xf32>) -> tensor<6xf32> loc("net.py":7:0)
  return %0 : tensor<6xf32>
}

//--- crop-all
// RUN: not etymon-opt %t/crop-all --etymon-capture-pipeline 2>&1 | FileCheck %s
func.func @main(%x: tensor<4xf32>) -> tensor<2xf32> {
  %0 = aten.op "aten.constant_pad_nd.default"(%x) {self = #aten.operand<0>, pad = [-3, -3], value = 0}
      : (tensor<4xf32>) -> tensor<2xf32> loc("net.py":7:0)
  return %0 : tensor<2xf32>
}

//--- split-sizes
// RUN: not etymon-opt %t/split-sizes --etymon-capture-pipeline 2>&1 | FileCheck %s
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = aten.op "aten.split_with_sizes.default"(%x) {self = #aten.operand<0>, split_sizes = [-4], dim = 0}
      : (tensor<4xf32>) -> tensor<4xf32> loc("net.py":7:0)
  return %0 : tensor<4xf32>
}

//--- cat-ranks
// RUN: not etymon-opt %t/cat-ranks --etymon-capture-pipeline 2>&1 | FileCheck %s
func.func @main(%x: tensor<4xf32>, %y: tensor<2x2xf32>) -> tensor<8xf32> {
  %0 = aten.op "aten.cat.default"(%x, %y) {tensors = [#aten.operand<0>, #aten.operand<1>], dim = 0}
      : (tensor<4xf32>, tensor<2x2xf32>) -> tensor<8xf32> loc("net.py":7:0)
  return %0 : tensor<8xf32>
}

//--- dim-of-other-operand
// RUN: not etymon-opt %t/dim-of-other-operand --etymon-capture-pipeline 2>&1 | FileCheck %s
func.func @main(%x: tensor<2x2x2xi64>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = aten.op "aten.index_select.default"(%x, %y) {self = #aten.operand<1>, dim = 2, index = #aten.operand<0>}
      : (tensor<2x2x2xi64>, tensor<4xf32>) -> tensor<4xf32> loc("net.py":7:0)
  return %0 : tensor<4xf32>
}

//--- gather-ranks
// RUN: not etymon-opt %t/gather-ranks --etymon-capture-pipeline 2>&1 | FileCheck %s
func.func @main(%x: tensor<4xf32>, %y: tensor<2x2xi64>) -> tensor<2x2xf32> {
  %0 = aten.op "aten.gather.default"(%x, %y) {self = #aten.operand<0>, dim = 0, index = #aten.operand<1>}
      : (tensor<4xf32>, tensor<2x2xi64>) -> tensor<2x2xf32> loc("net.py":7:0)
  return %0 : tensor<2x2xf32>
}

//--- few-rows
// RUN: not etymon-opt %t/few-rows --etymon-capture-pipeline 2>&1 | FileCheck %s
func.func @main(%x: tensor<2x2xf32>, %y: tensor<9x2xi64>) -> tensor<9x2xf32> {
  %0 = aten.op "aten.gather.default"(%x, %y) {self = #aten.operand<0>, dim = 1, index = #aten.operand<1>}
      : (tensor<2x2xf32>, tensor<9x2xi64>) -> tensor<9x2xf32> loc("net.py":7:0)
  return %0 : tensor<9x2xf32>
}

//--- float-bits
// RUN: not etymon-opt %t/float-bits --etymon-capture-pipeline 2>&1 | FileCheck %s
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = aten.op "aten.bitwise_not.default"(%x) {self = #aten.operand<0>}
      : (tensor<4xf32>) -> tensor<4xf32> loc("net.py":7:0)
  return %0 : tensor<4xf32>
}

//--- norm-vector
// RUN: not etymon-opt %t/norm-vector --etymon-capture-pipeline 2>&1 | FileCheck %s
func.func @main(%x: tensor<1x2x4x4xf32>, %y: tensor<2x2xf32>) -> tensor<1x2x4x4xf32> {
  %0 = aten.op "aten._native_batch_norm_legit_no_training.default"(%x, %y) {input = #aten.operand<0>, running_mean = #aten.operand<1>, running_var = #aten.operand<1>, eps = 0.5}
      : (tensor<1x2x4x4xf32>, tensor<2x2xf32>) -> tensor<1x2x4x4xf32> loc("net.py":7:0)
  return %0 : tensor<1x2x4x4xf32>
}

//--- norm-groups
// RUN: not etymon-opt %t/norm-groups --etymon-capture-pipeline 2>&1 | FileCheck %s
func.func @main(%x: tensor<1x2x4x4xf32>) -> tensor<1x2x4x4xf32> {
  %0 = aten.op "aten.native_group_norm.default"(%x) {input = #aten.operand<0>, group = 64, eps = 0.5}
      : (tensor<1x2x4x4xf32>) -> tensor<1x2x4x4xf32> loc("net.py":7:0)
  return %0 : tensor<1x2x4x4xf32>
}

//--- rounding-mode
// RUN: not etymon-opt %t/rounding-mode --etymon-capture-pipeline 2>&1 | FileCheck %s
func.func @main(%x: tensor<4xi32>, %y: tensor<4xi32>) -> tensor<4xi32> {
  %0 = aten.op "aten.div.Tensor_mode"(%x, %y) {self = #aten.operand<0>, other = #aten.operand<1>, rounding_mode = "up"}
      : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32> loc("net.py":7:0)
  return %0 : tensor<4xi32>
}
