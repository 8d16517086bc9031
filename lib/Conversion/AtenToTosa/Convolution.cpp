//===- Convolution.cpp - Convolutions -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Lowerings.h"
#include "Quantized.h"
#include "Window.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;

namespace {
/// A convolution with its channels last. A 1-D one is a 2-D one of height 1.
class Convolution {
public:
  explicit Convolution(Node &n) : n(n), isQuantized(n.has("input_zp")) {}

  LogicalResult lower();

private:
  LogicalResult read();
  LogicalResult readIntegers();
  Value withHeight(Value tensor);
  Value turnWeight(Value plain);
  Shape list(int64_t Slide::*field) const {
    return llvm::map_to_vector(
        slides, [&](const Slide &slide) { return slide.*field; });
  }
  bool fitsTransposeOp() const;
  Value applyTransposeOp();
  Value addUpTaps();
  Value apply();
  Value applyToGroups(ArrayRef<int64_t> padding);
  Value sumIntegerProducts(ArrayRef<int64_t> padding);

  Node &n;
  bool isQuantized;
  Layout layout;
  Slides slides;
  int64_t groups = 1;
  /// The weight has the output channels first, and those of one group's input
  /// last.
  Value input, weight, bias, zero, weightZero;
  Type sumType;
  Shape shape;
};
} // namespace

Value Convolution::withHeight(Value tensor) {
  Shape sizes(getShape(tensor));
  sizes.insert(sizes.begin() + 1, slides.size() + 2 - sizes.size(), 1);
  return n.reshape(tensor, sizes);
}

/// PyTorch has the input channels of a transposed weight first, group by group.
Value Convolution::turnWeight(Value plain) {
  int64_t inputs = getShape(plain)[0] / groups;
  Shape sizes = list(&Slide::kernel);
  plain = n.reshape(
      plain, {groups, inputs, getShape(plain)[1] * computeProduct(sizes)});
  sizes.insert(sizes.begin(), shape.back());
  sizes.push_back(inputs);
  return n.reshape(n.transpose(plain, {0, 2, 1}), sizes);
}

LogicalResult Convolution::read() {
  ArrayRef<int64_t> from = n.shape("input"), to = n.resultShape();
  ArrayRef<int64_t> filter = n.shape("weight");
  size_t rank = from.size();
  if (rank < 3 || rank > 5 || to.size() != rank || filter.size() != rank)
    return n.refuse("its operands must have 3, 4 or 5 dimensions alike");
  for (auto [size, count, kernel, stride, before, dilation] : llvm::zip(
           from.drop_front(2), to.drop_front(2), filter.drop_front(2),
           n.integers("stride", rank - 2), n.integers("padding", rank - 2),
           n.integers("dilation", rank - 2)))
    slides.push_back({size, count, kernel, stride, before, dilation});
  groups = n.integer("groups");
  if (slides.size() != rank - 2 || n.integers("stride").size() > rank - 2 ||
      !areValid(slides))
    return n.refuse("its arguments do not fit its rank");
  bool isTransposed = n.flag("transposed");
  if (groups < 1 || filter[0] % groups ||
      from[1] != (isTransposed ? filter[0] : filter[1] * groups) ||
      to[1] != (isTransposed ? filter[1] * groups : filter[0]))
    return n.refuse("its channels do not fit its groups");

  layout = getChannelsLast(rank, 1);
  shape = applyPermutation(to, layout);
  if (rank == 3) {
    slides.insert(slides.begin(), Slide());
    shape.insert(shape.begin() + 1, 1);
  }
  if (isQuantized)
    return readIntegers();
  Type dtype = n.resultDtype();
  input = withHeight(n.widened("input", dtype, layout));
  weight = isTransposed
               ? turnWeight(n.widened("weight", dtype, getPlainLayout(rank)))
               : withHeight(n.widened("weight", dtype, layout));
  sumType = getElementType(input);
  zero = weightZero = n.zeroPoint(sumType);
  bias = n.has("bias") ? n.widened("bias", dtype, {0}) : zero;
  return success();
}

LogicalResult Convolution::readIntegers() {
  Type type = n.dtype("input");
  Shape addends = n.integers("bias");
  if ((!type.isSignlessInteger(8) && !type.isSignlessInteger(16)) ||
      !n.dtype("weight").isSignlessInteger(8) ||
      (!addends.empty() && int64_t(addends.size()) != shape.back()))
    return n.refuse("it needs narrow integers, and a bias for each channel");
  input = withHeight(n.stored("input", layout));
  if (n.flag("transposed") && !type.isSignlessInteger(8))
    return n.refuse("a transposed one needs bytes");
  weight = n.flag("transposed")
               ? turnWeight(n.stored("weight", getPlainLayout(layout.size())))
               : withHeight(n.stored("weight", layout));
  zero = n.splatInt(type, {1}, n.integer("input_zp"));
  weightZero = n.splatInt(n.getI8Type(), {1}, n.integer("weight_zp"));
  sumType = getAccumulatorType(input);
  addends.resize(shape.back());
  bias = n.constant(DenseElementsAttr::get(
      RankedTensorType::get({shape.back()}, sumType),
      llvm::map_to_vector(addends, [&](int64_t addend) {
        return APInt(64, addend).trunc(sumType.getIntOrFloatBitWidth());
      })));
  return success();
}

/// How far the result of a transposed convolution goes beyond its last window.
static int64_t getOverhang(const Slide &slide) {
  return slide.count + slide.before - (slide.size - 1) * slide.stride -
         slide.getExtent();
}

bool Convolution::fitsTransposeOp() const {
  return groups == 1 && slides.size() == 2 &&
         (isQuantized || sumType.isF32()) &&
         llvm::all_of(slides, [](const Slide &slide) {
           return slide.dilation == 1 &&
                  std::max(slide.before, -getOverhang(slide)) < slide.kernel;
         });
}

Value Convolution::applyTransposeOp() {
  Shape padding;
  for (const Slide &slide : slides)
    padding.append({-slide.before, getOverhang(slide)});
  return n.make<tosa::TransposeConv2DOp>(shape, sumType, input, weight, bias,
                                         zero, weightZero, padding,
                                         list(&Slide::stride), sumType);
}

/// Any transposed convolution is a pointwise one, with an output channel for
/// each tap of the filter, whose results are added where they land.
Value Convolution::addUpTaps() {
  Slides transposed = slides;
  Shape taps = list(&Slide::kernel), filter(shape.size(), 1);
  int64_t channels = shape.back();
  filter.back() = getShape(weight).back();
  filter.front() = channels * computeProduct(taps);
  weight = n.reshape(weight, filter);
  shape.assign(getShape(input));
  shape.back() = filter.front();
  for (Slide &slide : slides)
    slide = {slide.size, slide.size};
  Value addend = std::exchange(bias, n.zeroPoint(sumType));
  Value sums = apply();

  shape.back() = channels;
  sums = n.reshape(sums, llvm::to_vector(llvm::concat<int64_t>(shape, taps)));
  for (auto [dim, slide] : llvm::enumerate(transposed))
    sums = n.overlapAdd(
        sums, int64_t(dim + 1), int64_t(shape.size()),
        {slide.stride, slide.dilation, -slide.before, slide.count});
  return n.add(sums, n.toRank(addend, shape.size()));
}

Value Convolution::applyToGroups(ArrayRef<int64_t> padding) {
  Shape stride = list(&Slide::stride), dilation = list(&Slide::dilation);
  int64_t inputs = getShape(weight).back(), outputs = shape.back() / groups;
  if (groups > 1 && inputs == 1 && slides.size() == 2) {
    Value filter = n.reshape(
        weight, {groups, outputs, slides[0].kernel, slides[1].kernel});
    return narrowSums(n, n.make<tosa::DepthwiseConv2DOp>(
                             shape, sumType, input,
                             n.transpose(filter, {2, 3, 0, 1}), bias, zero,
                             weightZero, padding, stride, dilation, sumType));
  }

  // TOSA has no groups, so each is a convolution of its own.
  auto channel = int64_t(shape.size() - 1);
  Shape partShape = shape;
  partShape.back() = outputs;
  SmallVector<Value> parts;
  for (int64_t group : llvm::seq(groups)) {
    Value image = n.slice(input, channel, group * inputs, inputs);
    Value filter = n.slice(weight, 0, group * outputs, outputs);
    Value addend = getShape(bias)[0] > 1
                       ? n.take(bias, 0, group * outputs, outputs)
                       : bias;
    auto convolve = [&](auto op) {
      return narrowSums(n, n.make<decltype(op)>(
                               partShape, sumType, image, filter, addend, zero,
                               weightZero, padding, stride, dilation, sumType));
    };
    parts.push_back(slides.size() == 2 ? convolve(tosa::Conv2DOp())
                                       : convolve(tosa::Conv3DOp()));
  }
  return n.concat(parts, channel);
}

/// TOSA convolves only narrow integers. This multiplies the windows, as
/// [batch, (position, tap)..., group, 1, input], by the filters.
Value Convolution::sumIntegerProducts(ArrayRef<int64_t> padding) {
  Shape filter(getShape(weight)), summed;
  Shape sizes = {shape.front()}, filterSizes = {1};
  Value windows = input;
  for (auto [dim, slide] : llvm::enumerate(slides)) {
    auto axis = int64_t(sizes.size());
    SmallVector<SmallVector<int32_t>, 0> taps(slide.count);
    for (auto [index, window] : llvm::enumerate(taps))
      for (int64_t tap : llvm::seq(slide.kernel))
        window.push_back(int32_t(index * slide.stride + tap * slide.dilation));
    windows =
        n.padAlong(windows, axis, padding[2 * dim], padding[2 * dim + 1], zero);
    windows = takeWindows(n, windows, axis, taps, zero);
    sizes.append({slide.count, slide.kernel});
    filterSizes.append({1, slide.kernel});
    summed.push_back(axis + 1);
  }
  sizes.append({groups, 1, filter.back()});
  filterSizes.append({groups, filter.front() / groups, filter.back()});
  summed.push_back(int64_t(sizes.size() - 1));
  Value filters =
      n.reshape(weight, {filter.front(), computeProduct(list(&Slide::kernel)),
                         filter.back()});
  filters = n.reshape(n.transpose(filters, {1, 0, 2}), filterSizes);
  Value products = n.mul(n.reshape(windows, sizes), filters);
  Value sums = n.reshape(n.reduce<tosa::ReduceSumOp>(products, summed), shape);
  return n.add(sums, n.toRank(bias, shape.size()));
}

Value Convolution::apply() {
  Shape padding = fitWindows(n, input, slides);
  return isQuantized || sumType.isF32() ? applyToGroups(padding)
                                        : sumIntegerProducts(padding);
}

LogicalResult Convolution::lower() {
  if (failed(read()))
    return failure();
  Value result = !n.flag("transposed") ? apply()
                 : fitsTransposeOp()   ? applyTransposeOp()
                                       : addUpTaps();
  return n.setResult(
      n.reshape(result, applyPermutation(n.resultShape(), layout)), layout);
}

void aten::addConvolutionLowerings(LoweringTable &table) {
  table["aten.convolution.default"] = {
      "Tensor input, Tensor weight, Tensor? bias, int[] stride, int[] padding, "
      "int[] dilation, bool transposed, int groups",
      [](Node &n) { return Convolution(n).lower(); }};
  table["etymon.convolution"] = {
      "Tensor input, Tensor weight, int[] bias, int[] stride, int[] padding, "
      "int[] dilation, bool transposed, int groups, int input_zp, int "
      "weight_zp, int shift",
      [](Node &n) { return Convolution(n).lower(); }};
}
