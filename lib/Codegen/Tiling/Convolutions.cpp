//===- Convolutions.cpp - Convolutions as products ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fusion/View.h"
#include "Legalize/Constants.h"
#include "Target/Attributes.h"
#include "Tiling/Groups.h"
#include "Tiling/Products.h"
#include "Tiling/Taps.h"
#include "Tiling/Winograd.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace etymon;

/// Looks at the last two dimensions of the window. Returns 0 if Winograd's
/// method does not apply to them, or does not pay.
template <typename ConvOp>
int64_t ProductBuilder::chooseWinogradTile(ConvOp op) const {
  ArrayRef<int64_t> filter = getShape(op.getWeight()).take_back(3);
  auto areOnes = [](ArrayRef<int64_t> steps) {
    return steps.take_back(2) == ArrayRef<int64_t>{1, 1};
  };
  bool isFloat = isa<FloatType>(sumType);
  bool hasPlainWeights =
      isFloat || (getDotSize() == 2 &&
                  getIntegers(op.getWeightZp()) == SmallVector<int64_t>{0});
  if (weights == Weights::Varying || !hasPlainWeights || filter[0] != 3 ||
      filter[1] != 3 || !areOnes(op.getStride()) || !areOnes(op.getDilation()))
    return 0;
  Shape images(ArrayRef(shape).take_back(4));
  images.front() = ShapedType::getNumElements(ArrayRef(shape).drop_back(3));
  if (weights == Weights::Fixed)
    return Winograd::chooseTile(images, filter[2], isFloat);
  // Shared weights take the smaller tile, which pays on images of any size.
  constexpr int64_t kTile = 2, kUsualSize = 16;
  return std::min(images[1], images[2]) >= kTile &&
                 Winograd::chooseTile({1, kUsualSize, kUsualSize, images[3]},
                                      filter[2], isFloat)
             ? kTile
             : 0;
}

template <typename ConvOp>
Value ProductBuilder::lowerConvolution(ConvOp op) {
  // The reduced loops are those of the window, and then the input's channel.
  unsigned rank = shape.size(), channel = 2 * rank - 2;
  Value image = centerInput(op.getInput(), op.getInputZp());
  Input weight = {center(op.getWeight(), op.getWeightZp()), {}};
  for (unsigned dim = 0; dim < rank; ++dim)
    weight.subscripts.push_back(loop(rank - 1 + dim));
  Value bias = op.getBias();
  if (inputZero) {
    int64_t outputs = shape.back();
    Value surplus =
        getSurplus(reshape(weight.tensor,
                           {outputs, countElements(weight.tensor) / outputs}),
                   1);
    bias = sub(bias, reshape(surplus, {outputs}));
  }
  Shape padding(op.getPad());
  int64_t inputs = getShape(image).back(), size = getDotSize();
  // The last dot product of a pixel runs on into the next, against zeros.
  bool runsOn = inputs % size != 0;
  if (runsOn)
    padding.back() += llvm::divideCeilSigned(size - 1, inputs);
  Input input = slideWindow(
      image, padding, getInputZero(), op.getStride(), op.getDilation(), rank,
      hasDots() ? loop(channel) * size + loop(channel + 1) : loop(channel));
  if (runsOn) {
    Shape sizes(getShape(input.tensor));
    sizes.pop_back();
    sizes.back() *= inputs;
    AffineExpr within = input.subscripts.pop_back_val();
    input.subscripts.back() = input.subscripts.back() * inputs + within;
    input.tensor = reshape(input.tensor, sizes);
  }
  // If the pixels of a window are neighbours, only its last one needs those.
  if (runsOn && op.getDilation().back() == 1) {
    Shape sizes(getShape(weight.tensor));
    sizes.back() *= std::exchange(sizes[rank - 2], 1);
    weight.tensor = reshape(weight.tensor, sizes);
  }
  if (hasDots())
    weight = splitDots(weight, rank - 1, loop(channel + 1));
  int64_t rows = ShapedType::getNumElements(ArrayRef(shape).drop_back());
  weight = pack(weight, /*axis=*/0, /*position=*/0, rows,
                hasDots() ? int64_t(rank) : -1);
  return addBias(sumProducts({input, weight}, rank - 1 + hasDots()), bias);
}

Value ProductBuilder::lower(tosa::Conv3DOp op) {
  chooseFactorType(op.getInput(), op.getWeight());
  chooseBytes(op.getInputZp(), op.getWeightZp());
  if (chooseWinogradTile(op))
    if (Value sums = sumByPlanes(*this, op, sumType, [&](tosa::Conv2DOp tap) {
          return ProductBuilder(tap, target, weights).lower(tap);
        }))
      return addBias(sums, op.getBias());
  return lowerConvolution(op);
}

/// The op stays a direct convolution, with the transformed weights as a third
/// input.
Value ProductBuilder::lowerByWinograd(tosa::Conv2DOp op, int64_t tile) {
  bool isFloat = isa<FloatType>(sumType);
  Value weight = isFloat ? cast(op.getWeight(), sumType) : op.getWeight();
  int64_t outputs = shape.back(), inputs = getShape(weight).back(),
          points = (tile + 2) * (tile + 2);
  int64_t tiles = shape[0] * llvm::divideCeilSigned(shape[1], tile) *
                  llvm::divideCeilSigned(shape[2], tile);
  int64_t width = chooseWidth(tiles, outputs, inputs);
  int64_t blocks = llvm::divideCeilSigned(outputs, width), step = getDotSize();

  // With the taps in front and the rest packed, the transform is one product.
  Value taps = reshape(extend(weight, 0, blocks * width),
                       {blocks, width, 9, inputs / step, step});
  taps =
      reshape(transpose(taps, {2, 0, 3, 1, 4}), {9, blocks * inputs * width});
  auto factors = llvm::map_to_vector(
      Winograd(tile).getWeightMatrix(isFloat), [&](double each) {
        return isFloat ? Attribute(getF32FloatAttr(float(each)))
                       : getI16IntegerAttr(int16_t(each));
      });
  Value matrix = constant(DenseElementsAttr::get(
      RankedTensorType::get({points, 9}, factorType), factors));
  Shape resultShape = std::exchange(shape, {points, getShape(taps).back()});
  Value transformed =
      cast(sumProducts(
               {{matrix, {loop(0), loop(2)}}, {taps, {loop(2), loop(1)}}}, 1),
           factorType);
  shape = resultShape;

  Input image = slideWindow(center(op.getInput(), op.getInputZp()), op.getPad(),
                            zeroPoint(factorType), op.getStride(),
                            op.getDilation(), 4, loop(6));
  Input filter = {weight, {loop(3), loop(4), loop(5), loop(6)}};
  Value stored = weight;
  if (Shape order = untranspose(*this, stored); order.front() == 0)
    filter = {stored, applyPermutation(filter.subscripts, order)};
  AffineExpr zero = getAffineConstantExpr(0);
  Value sums = sumProducts({image, filter, {transformed, {zero, zero}}}, 3);
  sums.getDefiningOp()->setAttr(
      kWinogradAttr, getDictionaryAttr({{"tile", getI64IntegerAttr(tile)},
                                        {"width", getI64IntegerAttr(width)}}));
  return addBias(sums, op.getBias());
}

Value ProductBuilder::lower(tosa::Conv2DOp op) {
  if (Value sums = sumByTaps(*this, op, sumType, [&](tosa::Conv2DOp tap) {
        return ProductBuilder(tap, target, weights).lower(tap);
      }))
    return addBias(sums, op.getBias());
  chooseFactorType(op.getInput(), op.getWeight());
  chooseBytes(op.getInputZp(), op.getWeightZp());
  if (int64_t tile = chooseWinogradTile(op))
    return lowerByWinograd(op, tile);
  return lowerConvolution(op);
}

/// The group is one more parallel loop, before that of its outputs.
Value ProductBuilder::lowerGroups(ArrayRef<tosa::Conv2DOp> groups) {
  tosa::Conv2DOp op = groups.front();
  chooseFactorType(op.getInput(), op.getWeight());
  Shape resultShape = shape, filter(getShape(op.getWeight()));
  auto count = int64_t(groups.size());
  shape.back() = count;
  shape.push_back(filter.front());
  filter.insert(filter.begin(), count);

  Value image = center(joinOperands(*this, groups, 0, 3), op.getInputZp());
  Input input =
      slideWindow(image, op.getPad(), zeroPoint(factorType), op.getStride(),
                  op.getDilation(), 5, loop(3) * filter.back() + loop(7));
  Input weight = {
      reshape(center(joinOperands(*this, groups, 1, 0), op.getWeightZp()),
              filter),
      {loop(3), loop(4), loop(5), loop(6), loop(7)}};
  weight = pack(weight, /*axis=*/1, /*position=*/1,
                ShapedType::getNumElements(ArrayRef(shape).take_front(3)));
  Value sums = sumProducts({input, weight}, 3);
  Value bias = op.getBias();
  if (llvm::any_of(groups, [&](auto group) { return group.getBias() != bias; }))
    bias = reshape(joinOperands(*this, groups, 2, 0),
                   {count, countElements(bias)});
  return reshape(addBias(sums, bias), resultShape);
}

Value ProductBuilder::lower(tosa::DepthwiseConv2DOp op) {
  chooseFactorType(op.getInput(), op.getWeight());
  Shape resultShape = shape;
  Shape filter(getShape(op.getWeight()));
  // A channel multiplier is one more parallel loop.
  if (filter[3] == 1)
    filter.pop_back();
  shape.pop_back();
  shape.append(filter.begin() + 2, filter.end());
  unsigned rank = shape.size();

  Value image = center(op.getInput(), op.getInputZp());
  Input input = slideWindow(image, op.getPad(), zeroPoint(factorType),
                            op.getStride(), op.getDilation(), rank, loop(3));
  Input weight = {reshape(center(op.getWeight(), op.getWeightZp()), filter),
                  {loop(rank), loop(rank + 1), loop(3), loop(4)}};
  weight.subscripts.resize(filter.size());
  return addBias(reshape(sumProducts({input, weight}, 2), resultShape),
                 op.getBias());
}
