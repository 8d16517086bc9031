//===- Resampling.cpp - Resize and transposed convolution -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Legalize/Decompositions.h"
#include "etymon/Dialect/Tosa/Attributes.h"
#include "etymon/Provenance/Locations.h"
#include "mlir/Dialect/Tosa/Utils/ConversionUtils.h"

using namespace mlir;
using namespace etymon;

/// The specification's limit on the height and the width of a resized image.
static constexpr int64_t kMaxImageSize = 16383;

namespace {
/// Element `i` of a result lies at `(i * step + offset) / unit` in the input.
struct Sampling {
  int64_t unit, step, offset;
  bool hasTorchTaps;
};
} // namespace

static Value resizeAlong(TosaBuilder &b, Value input, int64_t axis,
                         int64_t size, Sampling sampling, bool interpolates) {
  int64_t unit = sampling.unit, last = getShape(input)[axis] - 1;
  SmallVector<int32_t> below, above, nearest;
  SmallVector<int64_t> fractions;
  for (int64_t index : llvm::seq(size)) {
    int64_t position = index * sampling.step + sampling.offset;
    if (sampling.hasTorchTaps)
      position = std::max<int64_t>(position, 0);
    int64_t whole = llvm::divideFloorSigned(position, unit);
    int64_t next =
        sampling.hasTorchTaps && size == last + 1 ? whole : whole + 1;
    fractions.push_back(position - whole * unit);
    below.push_back(int32_t(std::clamp<int64_t>(whole, 0, last)));
    above.push_back(int32_t(std::clamp<int64_t>(next, 0, last)));
    nearest.push_back((2 * fractions.back() >= unit ? above : below).back());
  }
  if (!interpolates)
    return b.pick(input, axis, nearest);

  // An integer result is not divided by the unit.
  Type type = getElementType(input);
  // In the shape of a gather, both taps and their sum are one kernel.
  Shape resized(getShape(input));
  int64_t outer =
      ShapedType::getNumElements(ArrayRef(resized).take_front(axis));
  input = b.reshape(
      input, {outer, last + 1, countElements(input) / outer / (last + 1)});
  resized[axis] = size;
  auto weigh = [&](ArrayRef<int32_t> indices, bool isAbove) {
    SmallVector<Attribute> weights;
    for (int64_t fraction : fractions) {
      int64_t weight = isAbove ? fraction : unit - fraction;
      if (isa<FloatType>(type))
        weights.push_back(b.getFloatAttr(type, double(weight) / double(unit)));
      else
        weights.push_back(b.getIntegerAttr(type, weight));
    }
    Shape shape = {1, size, 1};
    Value picked = b.pick(input, 1, indices);
    return b.mul(picked, b.constant(DenseElementsAttr::get(
                             RankedTensorType::get(shape, type), weights)));
  };
  Value lower = weigh(below, /*isAbove=*/false);
  return b.reshape(b.add(lower, weigh(above, /*isAbove=*/true)), resized);
}

/// The positions are known here, so each dimension is a gather or two.
Replacement etymon::decompose(TosaBuilder &b, tosa::ResizeOp op) {
  Shape scale, offset;
  if (!tosa::getConstShapeValues(op.getScale().getDefiningOp(), scale) ||
      !tosa::getConstShapeValues(op.getOffset().getDefiningOp(), offset))
    return keep();
  Value image = op.getInput();
  for (int64_t size : {getShape(image)[1], getShape(image)[2], getShape(op)[1],
                       getShape(op)[2]})
    if (size > kMaxImageSize)
      return emitError(getSourceLocation(op.getLoc()))
             << "'tosa.resize' has a height or width of " << size
             << ", but TOSA allows at most " << kMaxImageSize;
  for (int64_t value : llvm::concat<int64_t>(scale, offset))
    if (!llvm::isInt<32>(value))
      return emitError(getSourceLocation(op.getLoc()))
             << "'tosa.resize' has a scale or offset of " << value
             << ", which does not fit in 32 bits";

  bool interpolates = op.getMode() == tosa::ResizeMode::BILINEAR;
  Type type = getElementType(op);
  if (interpolates)
    image = b.cast(image, isa<FloatType>(type) ? b.getF32Type() : type);
  // If the channels go first afterwards, they do so while the image is small.
  auto user = op->hasOneUse() ? dyn_cast<tosa::TransposeOp>(*op->user_begin())
                              : nullptr;
  bool isTurned = user && user.getPerms() == ArrayRef<int32_t>{0, 3, 1, 2} &&
                  countElements(op) >= 4 * countElements(image);
  if (isTurned)
    image = b.transpose(image, {0, 3, 1, 2});
  // Whole rows are the cheaper to move, so they come when there is more data.
  for (int64_t dim : {1, 0})
    image = resizeAlong(b, image, dim + 1 + isTurned, getShape(op)[dim + 1],
                        {scale[2 * dim], scale[2 * dim + 1], offset[dim],
                         op->hasAttr(kTorchTapsAttr)},
                        interpolates);
  if (!isTurned)
    return replaceBy(image);
  user.replaceAllUsesWith(b.cast(image, type));
  return replaceBy(b.transpose(image, {0, 2, 3, 1}));
}

/// Adds up `taps`, [batch, row, column, tap down, tap across, channel], in one
/// kernel. The taps of one stride by one stride are a layer, in which none
/// overlap, and each layer lies one pixel of the input further on. Returns null
/// if there are too many layers.
static Value addLayers(TosaBuilder &b, Value taps, tosa::TransposeConv2DOp op,
                       Value bias) {
  constexpr int64_t kMostLayers = 16;
  ArrayRef<int64_t> stride = op.getStride();
  Shape shape(getShape(taps)), padding(12, 0), layers;
  for (int64_t dim : {0, 1}) {
    layers.push_back(llvm::divideCeilSigned(shape[dim + 3], stride[dim]));
    padding[2 * dim + 2] = padding[2 * dim + 3] = layers[dim] - 1;
    padding[2 * dim + 7] = layers[dim] * stride[dim] - shape[dim + 3];
    shape[dim + 1] += layers[dim] - 1;
    shape[dim + 3] = stride[dim];
  }
  if (layers[0] * layers[1] > kMostLayers)
    return nullptr;
  Value zero = b.zeroPoint(getElementType(taps)), sum;
  taps = b.pad(taps, padding, zero);
  for (int64_t down : llvm::seq(layers[0])) {
    for (int64_t across : llvm::seq(layers[1])) {
      Value start =
          b.shapeConstant({0, layers[0] - 1 - down, layers[1] - 1 - across,
                           down * stride[0], across * stride[1], 0});
      Value layer = b.make<tosa::SliceOp>(shape, getElementType(taps), taps,
                                          start, b.shapeConstant(shape));
      sum = sum ? b.add(sum, layer) : layer;
    }
  }
  sum = b.reshape(
      b.transpose(sum, {0, 1, 3, 2, 4, 5}),
      {shape[0], shape[1] * stride[0], shape[2] * stride[1], shape[5]});
  for (int64_t dim : {0, 1})
    sum = b.spread(sum, dim + 1, 1, op.getOutPad()[2 * dim],
                   getShape(op)[dim + 1], zero);
  return b.add(sum, b.toRank(bias, 4));
}

/// Each element of the input times each tap of the filter is a pointwise
/// convolution, whose results are then added where they land. A convolution of
/// the spread input, or with a padded filter as upstream has it, would also
/// multiply by zeros, and turn an infinity into NaN.
Replacement etymon::decompose(TosaBuilder &b, tosa::TransposeConv2DOp op) {
  Type type = getElementType(op);
  bool isFloat = isa<FloatType>(type);
  if (isFloat)
    type = b.getF32Type();
  auto widen = [&](Value x) { return isFloat ? b.cast(x, type) : x; };
  ArrayRef<int64_t> from = getShape(op.getInput());
  ArrayRef<int64_t> filter = getShape(op.getWeight());
  int64_t channels = filter[0], taps = filter[1] * filter[2];
  Value input = widen(op.getInput());
  Value weight = b.reshape(b.transpose(widen(op.getWeight()), {1, 2, 0, 3}),
                           {taps * channels, 1, 1, filter[3]});
  Value inputZp = widen(op.getInputZp()), weightZp = widen(op.getWeightZp());
  Value zero = b.zeroPoint(type);
  Value sums = b.make<tosa::Conv2DOp>(
      {from[0], from[1], from[2], taps * channels}, type, input, weight, zero,
      inputZp, weightZp, Shape(4, 0), Shape(2, 1), Shape(2, 1),
      isFloat ? type : op.getAccType());
  sums = b.reshape(sums,
                   {from[0], from[1], from[2], filter[1], filter[2], channels});
  Value bias = b.cast(op.getBias(), type);
  if (Value result = addLayers(b, sums, op, bias))
    return replaceBy(result);
  for (int64_t dim : {1, 0})
    sums = b.overlapAdd(sums, dim + 1, dim + 3,
                        {op.getStride()[dim], /*dilation=*/1,
                         op.getOutPad()[2 * dim], getShape(op)[dim + 1]});
  return replaceBy(b.add(sums, b.toRank(bias, 4)));
}
