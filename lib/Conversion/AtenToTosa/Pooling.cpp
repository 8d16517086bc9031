//===- Pooling.cpp - Pooling ----------------------------------------------===//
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

namespace {
/// The input and the result of a 2-D pool as NHWC, whether batched or not.
class Pool {
public:
  explicit Pool(Node &n) : n(n) {}

  LogicalResult readInput() {
    size_t rank = n.shape("self").size();
    if (!isa<FloatType>(n.resultDtype()))
      return n.refuse("only floating-point pooling is supported");
    if ((rank != 3 && rank != 4) || n.resultShape().size() != rank)
      return n.refuse("its operand must have three or four dimensions");
    layout = getChannelsLast(rank, int64_t(rank) - 3);
    input = n.toRank(n.asF32("self", layout), 4);
    shape = applyPermutation(n.resultShape(), layout);
    shape.insert(shape.begin(), 4 - rank, 1);
    return success();
  }

  LogicalResult readWindow() {
    kernel = n.integers("kernel_size", 2);
    stride = n.integers("stride", 2);
    stride = stride.empty() ? kernel : stride;
    before = n.integers("padding", 2);
    if (kernel.size() != 2 || stride.size() != 2 || before.size() != 2)
      return n.refuse("its window must have two dimensions");
    return readInput();
  }

  Shape fit() {
    return fitWindows(n, input, kernel, stride, before, {shape[1], shape[2]});
  }

  Value average(ArrayRef<int64_t> padding) {
    Type f32 = n.getF32Type();
    Value zero = n.zeroPoint(f32);
    return n.make<tosa::AvgPool2dOp>(shape, f32, input, zero, zero, kernel,
                                     stride, padding, f32);
  }

  LogicalResult finish(Value result) {
    return n.setResult(
        n.reshape(result, ArrayRef(shape).take_back(layout.size())), layout);
  }

  Node &n;
  Layout layout;
  Value input;
  Shape shape, kernel, stride, before;
};
} // namespace

static LogicalResult lowerMaxPool(Node &n) {
  if (n.getNumResults() > 1 && n.isUsed(1))
    return n.refuse("TOSA's max pool gives no indices");
  if (n.integers("dilation", 2) != Shape{1, 1})
    return n.refuse("dilation is not supported");
  Pool pool(n);
  if (failed(pool.readWindow()))
    return failure();
  Shape padding = pool.fit();
  return pool.finish(n.make<tosa::MaxPool2dOp>(pool.shape, n.getF32Type(),
                                               pool.input, pool.kernel,
                                               pool.stride, padding));
}

/// For each window, the number of input elements that TOSA divided its sum by.
static Value getWindowSizes(Pool &pool, ArrayRef<int64_t> padding) {
  auto covered = [&](int64_t i, int64_t position) {
    int64_t start = position * pool.stride[i] - padding[2 * i];
    return std::min(start + pool.kernel[i], getShape(pool.input)[i + 1]) -
           std::max<int64_t>(start, 0);
  };
  SmallVector<float> sizes;
  for (int64_t y = 0; y < pool.shape[1]; ++y)
    for (int64_t x = 0; x < pool.shape[2]; ++x)
      sizes.push_back(static_cast<float>(covered(0, y) * covered(1, x)));
  auto type = RankedTensorType::get({1, pool.shape[1], pool.shape[2], 1},
                                    pool.n.getF32Type());
  return pool.n.constant(DenseElementsAttr::get(type, ArrayRef(sizes)));
}

static LogicalResult lowerAvgPool(Node &n) {
  Pool pool(n);
  if (failed(pool.readWindow()))
    return failure();
  // TOSA never counts its padding, so what must count becomes real zeros.
  if (n.flag("count_include_pad")) {
    int64_t y = pool.before[0], x = pool.before[1];
    pool.input = n.pad(pool.input, {0, 0, y, y, x, x, 0, 0},
                       n.zeroPoint(n.getF32Type()));
    pool.before = {0, 0};
  }
  Shape padding = pool.fit();
  Value result = pool.average(padding);
  if (n.has("divisor_override"))
    result = n.scale(n.mul(result, getWindowSizes(pool, padding)),
                     1 / n.real("divisor_override"));
  return pool.finish(result);
}

/// Averages `count` windows along `axis`; they may overlap and differ in size.
static Value averageUnevenly(Node &n, Value input, int64_t axis,
                             int64_t count) {
  int64_t size = getShape(input)[axis];
  if (size == count)
    return input;
  SmallVector<Value> parts;
  for (int64_t i = 0; i < count; ++i) {
    int64_t start = i * size / count;
    int64_t length = llvm::divideCeilSigned((i + 1) * size, count) - start;
    Value sum =
        n.reduce<tosa::ReduceSumOp>(n.slice(input, axis, start, length), axis);
    parts.push_back(n.scale(sum, 1 / static_cast<double>(length)));
  }
  return n.concat(parts, axis);
}

static LogicalResult lowerAdaptiveAvgPool(Node &n) {
  Pool pool(n);
  if (failed(pool.readInput()))
    return failure();
  ArrayRef<int64_t> from = getShape(pool.input), to = pool.shape;
  if (from[1] % to[1] || from[2] % to[2])
    return pool.finish(
        averageUnevenly(n, averageUnevenly(n, pool.input, 1, to[1]), 2, to[2]));
  pool.kernel = pool.stride = {from[1] / to[1], from[2] / to[2]};
  return pool.finish(pool.average({0, 0, 0, 0}));
}

void aten::addPoolingLowerings(LoweringTable &table) {
  table["aten.max_pool2d_with_indices.default"] = {
      "Tensor self, int[] kernel_size, int[] stride, int[] padding, "
      "int[] dilation",
      lowerMaxPool};
  table["aten.avg_pool2d.default"] = {
      "Tensor self, int[] kernel_size, int[] stride, int[] padding, "
      "bool count_include_pad, int? divisor_override",
      lowerAvgPool};
  table["aten._adaptive_avg_pool2d.default"] = {"Tensor self",
                                                lowerAdaptiveAvgPool};
}
