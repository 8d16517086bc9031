//===- Pooling.cpp - Pooling in two and three dimensions ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
// TOSA's pools take floats in two dimensions, on even windows, and give no
// indices. All other cases gather their windows, one dimension after another.

#include "Combiner.h"
#include "Lowerings.h"
#include "Window.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;

namespace {
/// The operand of a pool with a batch dimension and its channels last.
struct Pool {
  explicit Pool(Node &n) : n(n) {}

  LogicalResult read(size_t dims);
  bool fitsTosa() const {
    return (isa<FloatType>(getElementType(input)) ||
            getElementType(input).isInteger(8)) &&
           llvm::all_of(slides, [](const Slide &slide) {
             return slide.kernel > slide.before && slide.dilation == 1;
           });
  }
  template <typename OpTy>
  Value applyTosaPool();
  LogicalResult finish(Value result, unsigned index = 0) {
    return n.setResult(
        n.reshape(result, getShape(result).take_back(layout.size())), layout,
        index);
  }

  Node &n;
  Layout layout;
  Value input;
  Slides slides;
};
} // namespace

LogicalResult Pool::read(size_t dims) {
  size_t rank = n.shape("self").size();
  if ((rank != dims + 1 && rank != dims + 2) || n.resultShape().size() != rank)
    return n.refuse("its operand must have " + Twine(dims + 1) + " or " +
                    Twine(dims + 2) + " dimensions");
  layout = getChannelsLast(rank, int64_t(rank - dims - 1));
  input = n.toRank(n.widened("self", n.resultDtype(), layout), dims + 2);

  ArrayRef<int64_t> sizes = n.shape("self").take_back(dims);
  ArrayRef<int64_t> counts = n.resultShape().take_back(dims);
  if (!n.has("kernel_size")) {
    for (auto [size, count] : llvm::zip(sizes, counts))
      slides.push_back(
          {size, count, size % count ? 0 : size / count, size / count});
    return success();
  }
  Shape kernel = n.integers("kernel_size", dims);
  Shape stride = n.integers("stride", dims);
  Shape dilation =
      n.has("dilation") ? n.integers("dilation", dims) : Shape(dims, 1);
  for (auto [size, count, length, step, before, gap] :
       llvm::zip(sizes, counts, kernel, stride.empty() ? kernel : stride,
                 n.integers("padding", dims), dilation))
    slides.push_back({size, count, length, step, before, gap});
  if (slides.size() != dims || !areValid(slides))
    return n.refuse("its window must have " + Twine(dims) +
                    " dimensions, of positive size");
  return success();
}

template <typename OpTy>
static Value poolImages(TosaBuilder &b, Value images, Slide rows,
                        Slide columns) {
  Shape padding = fitWindows(b, images, {rows, columns});
  Shape shape = {getShape(images)[0], rows.count, columns.count,
                 getShape(images)[3]};
  Shape kernel = {rows.kernel, columns.kernel};
  Shape stride = {rows.stride, columns.stride};
  Type f32 = b.getF32Type();
  if constexpr (std::is_same_v<OpTy, tosa::MaxPool2dOp>) {
    return b.make<OpTy>(shape, getElementType(images), images, kernel, stride,
                        padding);
  } else {
    Value zero = b.zeroPoint(f32);
    return b.make<OpTy>(shape, f32, images, zero, zero, kernel, stride, padding,
                        f32);
  }
}

/// A volume is pooled within each plane, and then across them.
template <typename OpTy>
Value Pool::applyTosaPool() {
  if (slides.size() == 2)
    return poolImages<OpTy>(n, input, slides[0], slides[1]);
  ArrayRef<int64_t> from = getShape(input);
  Value planes = poolImages<OpTy>(
      n, n.reshape(input, {from[0] * from[1], from[2], from[3], from[4]}),
      slides[1], slides[2]);
  int64_t area = slides[1].count * slides[2].count;
  Value pooled =
      poolImages<OpTy>(n, n.reshape(planes, {from[0], from[1], area, from[4]}),
                       slides[0], {area, area});
  return n.reshape(pooled, {from[0], slides[0].count, slides[1].count,
                            slides[2].count, from[4]});
}

/// As in PyTorch, the position of the first maximum, or of the last NaN.
static Term locateMaximum(const Term &windows, const Term &largest,
                          const Term &positions, int64_t axis) {
  Term first = reduce(Combiner::Min,
                      where(windows == largest, positions, INT32_MAX), axis);
  if (!windows.isFloat())
    return first;
  Term last = reduce(Combiner::Max, where(isNan(windows), positions, 0), axis);
  return where(isNan(largest), last, first);
}

template <size_t dims>
static LogicalResult lowerMaxPool(Node &n) {
  Pool pool(n);
  if (failed(pool.read(dims)))
    return failure();
  bool needsIndices = n.getNumResults() > 1 && n.isUsed(1);
  // TOSA has this pool for bytes too.
  Value wide = pool.input;
  if (n.dtype("self").isSignlessInteger(8))
    pool.input = n.toRank(n.stored("self", pool.layout), dims + 2);
  if (pool.fitsTosa() && !needsIndices)
    return pool.finish(pool.applyTosaPool<tosa::MaxPool2dOp>());

  Value x = wide, positions;
  if (needsIndices) {
    Shape plane(getShape(x));
    plane.front() = plane.back() = 1;
    positions = n.splat(n.getI32Type(), Shape(dims + 2, 1), 0);
    for (auto [axis, stride] : llvm::enumerate(computeStrides(plane)))
      positions = n.add(
          positions, n.iota(plane[axis], dims + 2, int64_t(axis), 0, stride));
  }
  for (int64_t axis = dims; axis > 0; --axis) {
    const Slide &slide = pool.slides[axis - 1];
    bool hasEmptyWindow = llvm::any_of(llvm::seq(slide.count), [&](int64_t at) {
      return slide.getWindow(at).empty();
    });
    Value lowest = hasEmptyWindow && getElementType(x).isInteger(64)
                       ? n.splatInt(n.getI64Type(), {1}, INT64_MIN)
                       : Value(getNeutral(Combiner::Max, {n, x}, 1));
    Term windows(n, takeWindows(n, x, axis, slide, lowest));
    Term largest = reduce(Combiner::Max, windows, axis + 1);
    x = dropAxis(n, largest, axis + 1);
    if (!needsIndices)
      continue;
    Value none = n.splatInt(n.getI32Type(), {1}, INT32_MAX);
    Term candidates(n, takeWindows(n, positions, axis, slide, none));
    positions = dropAxis(
        n, locateMaximum(windows, largest, candidates, axis + 1), axis + 1);
  }
  return failure(failed(pool.finish(x)) ||
                 (needsIndices && failed(pool.finish(positions, 1))));
}

/// For each window, how many of its elements lie inside the input.
static Term countInside(Pool &pool, Type type) {
  Node &n = pool.n;
  size_t rank = pool.slides.size() + 2;
  Term counts(n, n.splat(type, Shape(rank, 1), 1));
  for (auto [dim, slide] : llvm::enumerate(pool.slides)) {
    SmallVector<int32_t> sizes;
    for (int64_t index : llvm::seq(slide.count))
      sizes.push_back(int32_t(slide.getWindow(index).size()));
    counts = counts *
             Term(n, n.row<int32_t>(sizes, rank, int64_t(dim + 1))).to(type);
  }
  return counts;
}

template <size_t dims>
static LogicalResult lowerAvgPool(Node &n) {
  Pool pool(n);
  if (failed(pool.read(dims)))
    return failure();
  Type type = getElementType(pool.input);
  // TOSA never counts its padding, so what must count becomes real zeros.
  if (n.flag("count_include_pad")) {
    Shape padding(2, 0);
    for (Slide &slide : pool.slides) {
      padding.append(2, slide.before);
      slide.size += 2 * std::exchange(slide.before, 0);
    }
    padding.append(2, 0);
    pool.input = n.pad(pool.input, padding, n.zeroPoint(type));
  }
  bool isOverridden = n.has("divisor_override");
  Term sum(n, pool.input);
  if (pool.fitsTosa()) {
    Term average(n, pool.applyTosaPool<tosa::AvgPool2dOp>());
    if (!isOverridden)
      return pool.finish(average);
    sum = average * countInside(pool, type);
  } else {
    for (int64_t axis = dims; axis > 0; --axis) {
      Term windows(n, takeWindows(n, sum, axis, pool.slides[axis - 1],
                                  n.zeroPoint(type)));
      sum = {n,
             dropAxis(n, reduce(Combiner::Sum, windows, axis + 1), axis + 1)};
    }
  }
  return pool.finish(sum / (isOverridden ? n.real("divisor_override")
                                         : countInside(pool, type)));
}

void aten::addPoolingLowerings(LoweringTable &table) {
  StringRef maximum = "Tensor self, int[] kernel_size, int[] stride, "
                      "int[] padding, int[] dilation";
  StringRef average = "Tensor self, int[] kernel_size, int[] stride, "
                      "int[] padding, bool count_include_pad, "
                      "int? divisor_override";
  StringRef adaptive = "Tensor self";
  table["aten.max_pool2d_with_indices.default"] = {maximum, lowerMaxPool<2>};
  table["aten.max_pool3d_with_indices.default"] = {maximum, lowerMaxPool<3>};
  table["aten.adaptive_max_pool2d.default"] = {adaptive, lowerMaxPool<2>};
  table["aten.adaptive_max_pool3d.default"] = {adaptive, lowerMaxPool<3>};
  table["aten.avg_pool2d.default"] = {average, lowerAvgPool<2>};
  table["aten.avg_pool3d.default"] = {average, lowerAvgPool<3>};
  table["aten._adaptive_avg_pool2d.default"] = {adaptive, lowerAvgPool<2>};
  table["aten._adaptive_avg_pool3d.default"] = {adaptive, lowerAvgPool<3>};
}
