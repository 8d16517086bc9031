//===- Passes.td - Passes on quantized models --------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

include "mlir/Pass/PassBase.td"

def FoldQuantizationPass : Pass<"etymon-fold-quantization", "::mlir::ModuleOp"> {
  let summary = "Do in integers what lies between a dequantize and a quantize";
  let description = [{
    Works on the aten dialect. A convolution or a matrix product of dequantized
    tensors accumulates their integers. Sums, products, pools, clamps and moves
    of data follow in integers, up to a rescale in the place of the quantize. A
    function of one 8-bit tensor becomes a table. A result is within one step of
    the float one. What has no such form, or might overflow, stays in float.
  }];
}
