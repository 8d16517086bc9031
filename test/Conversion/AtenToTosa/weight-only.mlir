// RUN: split-file %s %t
// RUN: etymon-opt %t/right --etymon-convert-aten-to-tosa --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s
// RUN: not etymon-opt %t/wrong --etymon-convert-aten-to-tosa 2>&1 | FileCheck %s --check-prefix=WRONG

// The scales are applied to the sums, so the weights need only a cast.
// CHECK-LABEL: func @int8
// CHECK: tosa.cast {{.*}} -> tensor<3x4xf32> {{.*}}"linear"
// CHECK: tosa.matmul {{.*}}"linear"
// CHECK: tosa.mul {{.*}} -> tensor<2x3xf32> {{.*}}"linear"

// CHECK-LABEL: func @groups
// CHECK: tosa.mul {{.*}} : (tensor<3x2x2xf32>, tensor<3x2x1xf32>, {{.*}}"dequantize"

// WRONG: error: {{.*}}aten._weight_int8pack_mm.default{{.*}}: the shapes of its operands do not fit

//--- right
func.func @int8(%x: tensor<2x4xf32>, %w: tensor<3x4xi8>, %scales: tensor<3xf32>) -> tensor<2x3xf32> {
  %0 = aten.op "aten._weight_int8pack_mm.default"(%x, %w, %scales)
      {self = #aten.operand<0>, mat2 = #aten.operand<1>, scales = #aten.operand<2>}
      : (tensor<2x4xf32>, tensor<3x4xi8>, tensor<3xf32>) -> tensor<2x3xf32> loc("linear")
  return %0 : tensor<2x3xf32>
}

func.func @groups(%w: tensor<3x4xi8>, %scales: tensor<3x2xf32>) -> tensor<3x4xf32> {
  %0 = aten.op "quantized_decomposed.dequantize_per_channel_group.default"(%w, %scales)
      {input = #aten.operand<0>, scales = #aten.operand<1>, zero_points}
      : (tensor<3x4xi8>, tensor<3x2xf32>) -> tensor<3x4xf32> loc("dequantize")
  return %0 : tensor<3x4xf32>
}

//--- wrong
func.func @main(%x: tensor<2x4xf32>, %w: tensor<3x4xi8>, %scales: tensor<4xf32>) -> tensor<2x3xf32> {
  %0 = aten.op "aten._weight_int8pack_mm.default"(%x, %w, %scales)
      {self = #aten.operand<0>, mat2 = #aten.operand<1>, scales = #aten.operand<2>}
      : (tensor<2x4xf32>, tensor<3x4xi8>, tensor<4xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}
