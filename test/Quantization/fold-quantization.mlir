// RUN: etymon-opt %s --etymon-fold-quantization | FileCheck %s
// RUN: etymon-opt %s --etymon-attach-provenance --etymon-track --etymon-audit-strict --etymon-fold-quantization \
// RUN:     --etymon-convert-aten-to-tosa --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | FileCheck %s --check-prefix=TOSA

// The sums of a product are rescaled once, and a ReLU is a clamp at the zero point.
// CHECK-LABEL: @product
// CHECK-NEXT: "etymon.matmul"(%arg0, %arg1) {input_zp = 3 {{.*}} weight_zp = 0
// CHECK-NEXT: "etymon.rescale"{{.*}} factors = [2.500000e-01], input_zp = 0 : i64, output_zp = -5
// CHECK-NEXT: "etymon.clamp"{{.*}} {max = 127 : i64, min = -5
// CHECK-NEXT: "aten.alias.default"
// CHECK-NEXT: return

// Each op has the origin of the node whose work it does. Only the quantize's value is marked.
// TOSA-LABEL: @product
// TOSA: tosa.matmul {{.*}} -> tensor<1x2x2xi32> loc({{.*}}node = "mm"
// TOSA-NOT: etymon.value
// TOSA: tosa.rescale {{.*}} -> tensor<2x2xi8> loc({{.*}}node = "mm"
// TOSA-NOT: etymon.value
// TOSA: tosa.clamp {{.*}}node = "relu"{{.*}}etymon.value{{.*}}node = "q"
func.func @product(%x: tensor<2x2xi8>, %w: tensor<2x2xi8>) -> tensor<2x2xi8> {
  %a = aten.op "quantized_decomposed.dequantize_per_tensor.default"(%x)
      {input = #aten.operand<0>, scale = 0.5, zero_point = 3, quant_min = -128, quant_max = 127}
      : (tensor<2x2xi8>) -> tensor<2x2xf32> loc("dx")
  %b = aten.op "quantized_decomposed.dequantize_per_tensor.default"(%w)
      {input = #aten.operand<0>, scale = 0.125, zero_point = 0, quant_min = -128, quant_max = 127}
      : (tensor<2x2xi8>) -> tensor<2x2xf32> loc("dw")
  %p = aten.op "aten.mm.default"(%a, %b) {self = #aten.operand<0>, mat2 = #aten.operand<1>}
      : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32> loc("mm")
  %c = aten.op "aten.relu.default"(%p) {self = #aten.operand<0>} : (tensor<2x2xf32>) -> tensor<2x2xf32> loc("relu")
  %r = aten.op "quantized_decomposed.quantize_per_tensor.default"(%c)
      {input = #aten.operand<0>, scale = 0.25, zero_point = -5, quant_min = -128, quant_max = 127}
      : (tensor<2x2xf32>) -> tensor<2x2xi8> loc("q")
  return %r : tensor<2x2xi8>
}

// A user in float reads the sums, scaled.
// CHECK-LABEL: @float_result
// CHECK-NEXT: "etymon.matmul"
// CHECK-NEXT: aten.parameter dense<6.250000e-02>
// CHECK-NEXT: "aten.mul.Tensor"{{.*}} -> tensor<2x2xf32>
// CHECK-NEXT: return
func.func @float_result(%x: tensor<2x2xi8>, %w: tensor<2x2xi8>) -> tensor<2x2xf32> {
  %a = aten.op "quantized_decomposed.dequantize_per_tensor.default"(%x)
      {input = #aten.operand<0>, scale = 0.5, zero_point = 3, quant_min = -128, quant_max = 127}
      : (tensor<2x2xi8>) -> tensor<2x2xf32> loc("dx")
  %b = aten.op "quantized_decomposed.dequantize_per_tensor.default"(%w)
      {input = #aten.operand<0>, scale = 0.125, zero_point = 0, quant_min = -128, quant_max = 127}
      : (tensor<2x2xi8>) -> tensor<2x2xf32> loc("dw")
  %r = aten.op "aten.mm.default"(%a, %b) {self = #aten.operand<0>, mat2 = #aten.operand<1>}
      : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32> loc("mm")
  return %r : tensor<2x2xf32>
}

// The operands of a sum are brought to one scale.
// CHECK-LABEL: @sum
// CHECK-COUNT-2: "etymon.rescale"(%arg{{.*}} -> tensor<2x2xi32>
// CHECK-NEXT: "aten.add.Tensor"{{.*}} -> tensor<2x2xi32>
// CHECK-NEXT: "etymon.rescale"{{.*}} -> tensor<2x2xi8>
func.func @sum(%x: tensor<2x2xi8>, %y: tensor<2x2xi8>) -> tensor<2x2xi8> {
  %a = aten.op "quantized_decomposed.dequantize_per_tensor.default"(%x)
      {input = #aten.operand<0>, scale = 0.5, zero_point = 3, quant_min = -128, quant_max = 127}
      : (tensor<2x2xi8>) -> tensor<2x2xf32> loc("dx")
  %b = aten.op "quantized_decomposed.dequantize_per_tensor.default"(%y)
      {input = #aten.operand<0>, scale = 0.1, zero_point = 0, quant_min = -128, quant_max = 127}
      : (tensor<2x2xi8>) -> tensor<2x2xf32> loc("dy")
  %s = aten.op "aten.add.Tensor"(%a, %b) {self = #aten.operand<0>, other = #aten.operand<1>, alpha = 1}
      : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32> loc("add")
  %r = aten.op "quantized_decomposed.quantize_per_tensor.default"(%s)
      {input = #aten.operand<0>, scale = 0.6, zero_point = 0, quant_min = -128, quant_max = 127}
      : (tensor<2x2xf32>) -> tensor<2x2xi8> loc("q")
  return %r : tensor<2x2xi8>
}

// Any function of one tensor of bytes is one table.
// CHECK-LABEL: @swish
// CHECK-NEXT: "etymon.table"(%arg0) {{.*}} table = [0, 0, {{.*}}, 126, 127]
// CHECK-NEXT: "aten.alias.default"
// TOSA-LABEL: @swish
// TOSA: tosa.table {{.*}}node = "mul"{{.*}}node = "sigmoid"
func.func @swish(%x: tensor<2x2xi8>) -> tensor<2x2xi8> {
  %a = aten.op "quantized_decomposed.dequantize_per_tensor.default"(%x)
      {input = #aten.operand<0>, scale = 1.0, zero_point = 0, quant_min = -128, quant_max = 127}
      : (tensor<2x2xi8>) -> tensor<2x2xf32> loc("dx")
  %s = aten.op "aten.sigmoid.default"(%a) {self = #aten.operand<0>} : (tensor<2x2xf32>) -> tensor<2x2xf32> loc("sigmoid")
  %p = aten.op "aten.mul.Tensor"(%a, %s) {self = #aten.operand<0>, other = #aten.operand<1>}
      : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32> loc("mul")
  %r = aten.op "quantized_decomposed.quantize_per_tensor.default"(%p)
      {input = #aten.operand<0>, scale = 1.0, zero_point = 0, quant_min = -128, quant_max = 127}
      : (tensor<2x2xf32>) -> tensor<2x2xi8> loc("q")
  return %r : tensor<2x2xi8>
}

// An equal quantizer changes nothing.
// CHECK-LABEL: @same
// CHECK-NEXT: "aten.alias.default"(%arg0)
func.func @same(%x: tensor<2x2xi8>) -> tensor<2x2xi8> {
  %a = aten.op "quantized_decomposed.dequantize_per_tensor.default"(%x)
      {input = #aten.operand<0>, scale = 0.5, zero_point = 3, quant_min = -128, quant_max = 127}
      : (tensor<2x2xi8>) -> tensor<2x2xf32> loc("dx")
  %r = aten.op "quantized_decomposed.quantize_per_tensor.default"(%a)
      {input = #aten.operand<0>, scale = 0.5, zero_point = 3, quant_min = -128, quant_max = 127}
      : (tensor<2x2xf32>) -> tensor<2x2xi8> loc("q")
  return %r : tensor<2x2xi8>
}

// At this scale the rescale could overflow, so the sum stays in float.
// CHECK-LABEL: @too_fine
// CHECK-NOT: etymon.
// CHECK: "aten.add.Tensor"{{.*}} -> tensor<2x2xf32>
// CHECK-NEXT: quantize_per_tensor
func.func @too_fine(%x: tensor<2x2xi8>, %y: tensor<2x2xi8>) -> tensor<2x2xi8> {
  %a = aten.op "quantized_decomposed.dequantize_per_tensor.default"(%x)
      {input = #aten.operand<0>, scale = 0.5, zero_point = 3, quant_min = -128, quant_max = 127}
      : (tensor<2x2xi8>) -> tensor<2x2xf32> loc("dx")
  %b = aten.op "quantized_decomposed.dequantize_per_tensor.default"(%y)
      {input = #aten.operand<0>, scale = 0.1, zero_point = 0, quant_min = -128, quant_max = 127}
      : (tensor<2x2xi8>) -> tensor<2x2xf32> loc("dy")
  %s = aten.op "aten.add.Tensor"(%a, %b) {self = #aten.operand<0>, other = #aten.operand<1>, alpha = 1}
      : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32> loc("add")
  %r = aten.op "quantized_decomposed.quantize_per_tensor.default"(%s)
      {input = #aten.operand<0>, scale = 1.0e-9, zero_point = 0, quant_min = -128, quant_max = 127}
      : (tensor<2x2xf32>) -> tensor<2x2xi8> loc("q")
  return %r : tensor<2x2xi8>
}
