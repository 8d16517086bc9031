// TOSA that capture does not make, with no origins, compiles too. Its lines are
// those of its own locations.

// RUN: etymon-opt %s --split-input-file --etymon-codegen-pipeline='vector-bits=128 vector-registers=32' --mlir-print-debuginfo \
// RUN:   | mlir-translate --split-input-file --mlir-to-llvmir | FileCheck %s
// RUN: etymon-opt %s --split-input-file --etymon-codegen-pipeline='vector-bits=512 vector-registers=32 debug=true' --mlir-print-debuginfo \
// RUN:   | mlir-translate --split-input-file --mlir-to-llvmir | FileCheck %s

// CHECK: define void @etymon_main(
// CHECK: !DILocation(line: [[#@LINE+3]],
func.func @quantized(%x: tensor<1x2x2xi8>) -> tensor<1x2x2xi32> {
  %offset = "tosa.const"() <{values = dense<1> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.matmul %x, %x, %offset, %offset : (tensor<1x2x2xi8>, tensor<1x2x2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x2xi32>
  return %0 : tensor<1x2x2xi32>
}

// -----

// CHECK: define void @etymon_main(
// CHECK: !DILocation(line: [[#@LINE+2]],
func.func @table(%x: tensor<4xi8>, %table: tensor<256xi8>) -> tensor<4xi8> {
  %0 = tosa.table %x, %table : (tensor<4xi8>, tensor<256xi8>) -> tensor<4xi8>
  return %0 : tensor<4xi8>
}

// -----

// CHECK: define void @etymon_main(
// CHECK: !DILocation(line: [[#@LINE+5]],
func.func @resize(%x: tensor<1x2x2x1xf32>) -> tensor<1x4x4x1xf32> {
  %scale = tosa.const_shape {values = dense<[2, 1, 2, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<[1, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.resize %x, %scale, %offset, %border {mode = BILINEAR}
      : (tensor<1x2x2x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x4x4x1xf32>
  return %0 : tensor<1x4x4x1xf32>
}

// -----

// CHECK: define void @etymon_main(
// CHECK: define void @etymon_prepare(
func.func @empty() {
  return
}
