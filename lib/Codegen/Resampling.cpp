//===- Resampling.cpp - Resize and transposed convolution -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Decompositions.h"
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
};
} // namespace

static Value resizeAlong(TosaBuilder &b, Value input, int64_t axis,
                         int64_t size, Sampling sampling, bool interpolates) {
  int64_t unit = sampling.unit, last = getShape(input)[axis] - 1;
  SmallVector<int32_t> below, above, nearest;
  SmallVector<int64_t> fractions;
  for (int64_t index : llvm::seq(size)) {
    int64_t position = index * sampling.step + sampling.offset;
    int64_t whole = llvm::divideFloorSigned(position, unit);
    fractions.push_back(position - whole * unit);
    below.push_back(int32_t(std::clamp<int64_t>(whole, 0, last)));
    above.push_back(int32_t(std::clamp<int64_t>(whole + 1, 0, last)));
    nearest.push_back((2 * fractions.back() >= unit ? above : below).back());
  }
  if (!interpolates)
    return b.pick(input, axis, nearest);

  // An integer result is not divided by the unit.
  Type type = getElementType(input);
  auto weigh = [&](ArrayRef<int32_t> indices, bool isAbove) {
    SmallVector<Attribute> weights;
    for (int64_t fraction : fractions) {
      int64_t weight = isAbove ? fraction : unit - fraction;
      if (isa<FloatType>(type))
        weights.push_back(b.getFloatAttr(type, double(weight) / double(unit)));
      else
        weights.push_back(b.getIntegerAttr(type, weight));
    }
    Shape shape(4, 1);
    shape[axis] = size;
    Value picked = b.pick(input, axis, indices);
    return b.mul(picked, b.constant(DenseElementsAttr::get(
                             RankedTensorType::get(shape, type), weights)));
  };
  Value lower = weigh(below, /*isAbove=*/false);
  return b.add(lower, weigh(above, /*isAbove=*/true));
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
  // Whole rows are the cheaper to move, so they come when there is more data.
  for (int64_t dim : {1, 0})
    image = resizeAlong(b, image, dim + 1, getShape(op)[dim + 1],
                        {scale[2 * dim], scale[2 * dim + 1], offset[dim]},
                        interpolates);
  return replaceBy(image);
}

/// A convolution of the spread input with the mirrored filter. Upstream pads
/// the filter instead, which is faster, but turns an infinite input into NaN.
Replacement etymon::decompose(TosaBuilder &b, tosa::TransposeConv2DOp op) {
  Value input = op.getInput(), weight = op.getWeight();
  for (int64_t dim : {0, 1}) {
    int64_t reach = getShape(weight)[dim + 1] - 1;
    input = b.spread(input, dim + 1, op.getStride()[dim],
                     reach + op.getOutPad()[2 * dim],
                     getShape(op)[dim + 1] + reach, op.getInputZp());
    weight = b.reverse(weight, dim + 1);
  }
  Shape none(4, 0), ones(2, 1);
  return replaceBy(b.make<tosa::Conv2DOp>(
      getShape(op), getElementType(op), input, weight, op.getBias(),
      op.getInputZp(), op.getWeightZp(), b.getDenseI64ArrayAttr(none),
      b.getDenseI64ArrayAttr(ones), b.getDenseI64ArrayAttr(ones),
      op.getAccTypeAttr()));
}
