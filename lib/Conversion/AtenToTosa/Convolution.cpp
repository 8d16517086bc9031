//===- Convolution.cpp - Convolutions -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Lowerings.h"
#include "Window.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;

/// A 1-D convolution is a 2-D one of height 1.
static Shape withHeight(ArrayRef<int64_t> values, size_t rank, size_t axis,
                        int64_t height) {
  Shape result(values);
  if (result.size() < rank)
    result.insert(result.begin() + axis, height);
  return result;
}

static LogicalResult lowerConvolution(Node &n) {
  size_t rank = n.shape("input").size();
  if (n.flag("transposed"))
    return n.refuse("transposed convolution is not supported");
  if (rank != 3 && rank != 4)
    return n.refuse("only 1-D and 2-D convolutions are supported");
  if (!isa<FloatType>(n.resultDtype()))
    return n.refuse("only floating-point convolutions are supported");
  Shape stride = withHeight(n.integers("stride", rank - 2), 2, 0, 1);
  Shape dilation = withHeight(n.integers("dilation", rank - 2), 2, 0, 1);
  Shape before = withHeight(n.integers("padding", rank - 2), 2, 0, 0);
  int64_t groups = n.integer("groups");
  if (stride.size() != 2 || dilation.size() != 2 || before.size() != 2 ||
      groups < 1 || n.resultShape().size() != rank ||
      n.shape("weight").size() != rank)
    return n.refuse("its arguments do not fit its rank");

  Layout layout = getChannelsLast(rank, 1);
  Shape resultShape = applyPermutation(n.resultShape(), layout);
  Shape shape = withHeight(resultShape, 4, 1, 1);
  Shape filter = withHeight(n.shape("weight"), 4, 2, 1);
  Value input = n.asF32("input", layout);
  input = n.reshape(input, withHeight(getShape(input), 4, 1, 1));
  Shape padding = fitWindows(
      n, input,
      {dilation[0] * (filter[2] - 1) + 1, dilation[1] * (filter[3] - 1) + 1},
      stride, before, {shape[1], shape[2]});

  Type f32 = n.getF32Type();
  Value zero = n.zeroPoint(f32);
  Value bias = n.has("bias") ? n.asF32("bias", {0}) : zero;
  int64_t inputs = filter[1], outputs = shape[3] / groups;
  if (groups > 1 && inputs == 1) {
    Value weight =
        n.reshape(n.asF32("weight"), {groups, outputs, filter[2], filter[3]});
    Value result = n.make<tosa::DepthwiseConv2DOp>(
        shape, f32, input, n.transpose(weight, {2, 3, 0, 1}), bias, zero, zero,
        padding, stride, dilation, f32);
    return n.setResult(n.reshape(result, resultShape), layout);
  }

  // TOSA has no groups, so each is a convolution of its own.
  Value weight = n.asF32("weight", layout);
  weight = n.reshape(weight, withHeight(getShape(weight), 4, 1, 1));
  shape[3] = outputs;
  SmallVector<Value> parts;
  for (int64_t group = 0; group < groups; ++group) {
    Value groupInput = n.take(input, 3, group * inputs, inputs);
    Value groupWeight = n.take(weight, 0, group * outputs, outputs);
    Value groupBias =
        n.has("bias") ? n.take(bias, 0, group * outputs, outputs) : zero;
    parts.push_back(n.make<tosa::Conv2DOp>(shape, f32, groupInput, groupWeight,
                                           groupBias, zero, zero, padding,
                                           stride, dilation, f32));
  }
  return n.setResult(n.reshape(n.concat(parts, 3), resultShape), layout);
}

void aten::addConvolutionLowerings(LoweringTable &table) {
  table["aten.convolution.default"] = {
      "Tensor input, Tensor weight, Tensor? bias, int[] stride, int[] padding, "
      "int[] dilation, bool transposed, int groups",
      lowerConvolution};
}
