//===- Resize.cpp - Resizing of images ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
// PyTorch computes the positions of its samples in f32, and TOSA's resize in
// exact fractions. Where the two disagree, the samples are gathered instead.

#include "Combiner.h"
#include "Lowerings.h"
#include "Window.h"

#include "etymon/Dialect/Tosa/Attributes.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <numeric>

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;

namespace {
enum class Filter : uint8_t { Nearest, Linear, SmoothLinear, SmoothCubic };

/// How `count` samples are taken from one dimension of `size` elements.
struct Sampling {
  /// `factor` is the user's scale factor, or 0.
  Sampling(Filter filter, int64_t size, int64_t count, bool alignsCorners,
           double factor);

  /// The place of a sample in the input, for the first two filters.
  float getPosition(int64_t index) const;
  /// The elements that a sample mixes, and their weights.
  void getTaps(int64_t index, SmallVector<int32_t> &taps,
               SmallVector<float> &weights) const;
  bool fitsTosa() const;

  Filter filter;
  int64_t size, count;
  bool alignsCorners;
  float scale;
  /// In TOSA's terms, sample `i` lies at `(i * step + offset) / unit`.
  int64_t unit, step, offset, border;
};
} // namespace

Sampling::Sampling(Filter filter, int64_t size, int64_t count,
                   bool alignsCorners, double factor)
    : filter(filter), size(size), count(count), alignsCorners(alignsCorners),
      scale(factor > 0 ? float(1 / factor) : float(size) / float(count)),
      unit(2 * count), step(2 * size),
      offset(filter == Filter::Nearest ? -count : size - count) {
  if (alignsCorners) {
    scale = count > 1 ? float(size - 1) / float(count - 1) : 0;
    std::tie(unit, step, offset) = std::tuple(count - 1, size - 1, 0);
  }
  if (int64_t common = std::gcd(std::gcd(unit, step), offset))
    for (int64_t *number : {&unit, &step, &offset})
      *number /= common;
  border = (count - 1) * step - (size - 1) * unit + offset;
}

float Sampling::getPosition(int64_t index) const {
  auto at = float(index);
  if (filter == Filter::Nearest)
    at = std::floor(at * scale);
  else
    at = alignsCorners ? scale * at : std::fma(scale, at + 0.5F, -0.5F);
  return std::max(at, 0.0F);
}

/// Keys' kernel, with the constant that Pillow uses.
static float weighCubic(float distance) {
  constexpr float kA = -0.5F;
  if (distance < 1)
    return ((kA + 2) * distance - (kA + 3)) * distance * distance + 1;
  return distance < 2 ? (((distance - 5) * distance + 8) * distance - 4) * kA
                      : 0;
}

void Sampling::getTaps(int64_t index, SmallVector<int32_t> &taps,
                       SmallVector<float> &weights) const {
  if (filter <= Filter::Linear) {
    auto last = float(size - 1);
    float at = getPosition(index), below = std::min(std::floor(at), last);
    float above = count == size ? below : std::min(below + 1, last);
    float fraction = std::min(at - below, 1.0F);
    taps = {int32_t(below), int32_t(above)};
    weights = {1 - fraction, fraction};
    return;
  }
  // When shrinking, the filter is stretched to cover every element.
  bool isCubic = filter == Filter::SmoothCubic;
  float stretch = std::max(scale, 1.0F), radius = (isCubic ? 2 : 1) * stretch;
  float center = scale * (float(index) + 0.5F), total = 0;
  auto end = std::min(int64_t(std::floor(center + radius + 0.5)), size);
  for (auto tap =
           std::max<int64_t>(int64_t(std::floor(center - radius + 0.5)), 0);
       tap < end; ++tap) {
    float distance = std::abs((float(tap) - center + 0.5F) / stretch);
    taps.push_back(int32_t(tap));
    total += weights.emplace_back(isCubic ? weighCubic(distance)
                                          : std::max(1 - distance, 0.0F));
  }
  for (float &weight : weights)
    weight = total != 0 ? weight / total : weight;
}

bool Sampling::fitsTosa() const {
  constexpr int64_t kLargestUnit = 2048, kLargestSize = 16383,
                    kLargestStep = 16;
  if (filter > Filter::Linear || unit < 1 || unit > kLargestUnit || step < 1 ||
      std::max(size, count) > kLargestSize || offset < -unit ||
      border >= unit ||
      std::max({step, offset, -border}) >= kLargestStep * unit)
    return false;
  return llvm::all_of(llvm::seq(count), [&](int64_t index) {
    double exact = double(index * step + offset) / double(unit);
    if (filter == Filter::Nearest)
      exact = std::floor(exact + 0.5);
    exact = std::max(exact, 0.0);
    double rounded = getPosition(index);
    if (std::min(exact, rounded) > double(size - 1))
      return true;
    // The least weight would bring in an infinity.
    return exact == std::floor(exact) ? exact == rounded
                                      : std::abs(exact - rounded) < 0x1p-22;
  });
}

static Value resample(Node &n, Value x, int64_t axis,
                      const Sampling &sampling) {
  if (sampling.filter > Filter::Linear && sampling.count == sampling.size)
    return x;
  SmallVector<SmallVector<int32_t>, 0> windows(sampling.count);
  SmallVector<SmallVector<float>, 0> weights(sampling.count);
  for (int64_t index : llvm::seq(sampling.count))
    sampling.getTaps(index, windows[index], weights[index]);
  if (sampling.filter == Filter::Nearest)
    return n.pick(x, axis, llvm::map_to_vector(windows, [](auto &window) {
                    return window.front();
                  }));

  Term taken(n, takeWindows(n, x, axis, windows, n.zeroPoint(n.getF32Type())));
  Shape shape(getShape(taken).size(), 1);
  llvm::copy(getShape(taken).slice(axis, 2), shape.begin() + axis);
  SmallVector<float> all;
  for (SmallVector<float> &each : weights) {
    each.resize(shape[axis + 1]);
    all.append(each);
  }
  Term factors(n, n.reshape(n.row<float>(all, 1, 0), shape));
  return dropAxis(n, reduce(Combiner::Sum, taken * factors, axis + 1),
                  axis + 1);
}

template <Filter filter>
static LogicalResult lowerResize(Node &n) {
  StringRef name = n.has("input") ? "input" : "self";
  if (n.shape(name).size() != 4 || n.resultShape().size() != 4)
    return n.refuse("its operand must have 4 dimensions");
  bool isFloat = isa<FloatType>(n.resultDtype());
  if (!isFloat && filter != Filter::Nearest)
    return n.refuse("PyTorch interpolates integers in a fixed point of its "
                    "own; convert the image to a float type");
  SmallVector<double> factors = n.reals("scale_factors");
  for (StringRef each : {"scales_h", "scales_w"})
    factors.push_back(n.has(each) ? n.real(each) : 0);
  auto sample = [&](size_t dim) {
    int64_t size = n.shape(name)[dim + 2], count = n.resultShape()[dim + 2];
    // Where the size stays, PyTorch ignores the factor. When it takes the
    // nearest element it does so only for small images, but for twice the size
    // too.
    bool isSmall = n.resultShape()[2] + n.resultShape()[3] <= 128;
    bool isExact = filter == Filter::Nearest
                       ? isSmall && (count == size || count == 2 * size)
                       : count == size;
    return Sampling(filter, size, count, n.flag("align_corners"),
                    isExact ? 0 : factors[dim]);
  };
  Sampling rows = sample(0), columns = sample(1);

  Layout layout = getChannelsLast(4, 1);
  Value x = isFloat ? n.asF32(name, layout) : n.stored(name, layout);
  if (!isFloat || !rows.fitsTosa() || !columns.fitsTosa())
    return n.setResult(resample(n, resample(n, x, 2, columns), 1, rows),
                       layout);
  Value scale =
      n.shapeConstant({rows.unit, rows.step, columns.unit, columns.step});
  Value offset = n.shapeConstant({rows.offset, columns.offset});
  Value border = n.shapeConstant({rows.border, columns.border});
  Value result = n.make<tosa::ResizeOp>(
      applyPermutation(n.resultShape(), layout), n.getF32Type(), x, scale,
      offset, border,
      filter == Filter::Nearest ? tosa::ResizeMode::NEAREST_NEIGHBOR
                                : tosa::ResizeMode::BILINEAR);
  if (filter == Filter::Linear && result != x)
    result.getDefiningOp()->setAttr(kTorchTapsAttr, n.getUnitAttr());
  return n.setResult(result, layout);
}

void aten::addResizeLowerings(LoweringTable &table) {
  StringRef listed =
      "Tensor input, bool? align_corners, Scalar[]? scale_factors";
  StringRef named =
      "Tensor self, bool? align_corners, Scalar? scales_h, Scalar? scales_w";
  auto add = [&](const std::string &name, LogicalResult (*lower)(Node &)) {
    table[name + ".vec"] = {listed, lower};
    table[name + ".default"] = {named, lower};
  };
  add("aten.upsample_nearest2d", lowerResize<Filter::Nearest>);
  add("aten.upsample_bilinear2d", lowerResize<Filter::Linear>);
  add("aten._upsample_bilinear2d_aa", lowerResize<Filter::SmoothLinear>);
  add("aten._upsample_bicubic2d_aa", lowerResize<Filter::SmoothCubic>);
}
