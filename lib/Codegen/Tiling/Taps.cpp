//===- Taps.cpp - Convolutions as sums of smaller ones --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Tiling/Taps.h"

using namespace mlir;
using namespace etymon;

/// Each tap is a kernel to compile.
static constexpr size_t kMostTaps = 9;

namespace {
/// Along one dimension, the results for which a tap lies inside the image.
struct Reach {
  int64_t tap, firstInput, firstResult, count;
};
} // namespace

/// Leaves out the taps that meet only padding.
template <typename ConvOp>
static SmallVector<Reach> findReaches(ConvOp op, size_t dim) {
  int64_t size = getShape(op.getInput())[dim + 1], stride = op.getStride()[dim];
  SmallVector<Reach> reaches;
  for (int64_t tap : llvm::seq(getShape(op.getWeight())[dim + 1])) {
    int64_t start = tap * op.getDilation()[dim] - op.getPad()[2 * dim];
    int64_t first =
        std::max<int64_t>(llvm::divideCeilSigned(-start, stride), 0);
    int64_t end = std::min(llvm::divideCeilSigned(size - start, stride),
                           getShape(op)[dim + 1]);
    if (first < end)
      reaches.push_back({tap, start + first * stride, first, end - first});
  }
  return reaches;
}

static bool isWorthSplitting(tosa::Conv2DOp op, ArrayRef<Reach> down,
                             ArrayRef<Reach> across) {
  // In the time of one multiply-add: the reading of one weight from memory, and
  // the storing and adding of one partial sum.
  constexpr double kWeightCost = 11, kSumCost = 24;
  size_t taps = down.size() * across.size();
  if (taps == 0 || taps > kMostTaps)
    return false;
  ArrayRef<int64_t> shape = getShape(op), filter = getShape(op.getWeight());
  auto pixels = double(shape[0] * shape[1] * shape[2]);
  auto estimate = [&](double rows) {
    return std::max(rows, kWeightCost) * double(filter[3]);
  };
  double cost = 0;
  for (const Reach &rows : down)
    for (const Reach &columns : across)
      cost += estimate(double(shape[0] * rows.count * columns.count)) +
              pixels * kSumCost;
  // Without dilation, Winograd's method may gain more.
  double leastGain = op.getDilation() == ArrayRef<int64_t>{1, 1} ? 2 : 1.2;
  return cost * leastGain < double(filter[1] * filter[2]) * estimate(pixels);
}

Value etymon::sumByTaps(TosaBuilder &b, tosa::Conv2DOp op, Type sumType,
                        function_ref<Value(tosa::Conv2DOp)> lower) {
  SmallVector<Reach> down = findReaches(op, 0), across = findReaches(op, 1);
  if (!isWorthSplitting(op, down, across))
    return nullptr;
  ArrayRef<int64_t> whole = getShape(op);
  Value zero = b.zeroPoint(sumType), total;
  for (const Reach &rows : down)
    for (const Reach &columns : across) {
      Value input = op.getInput(), weight = op.getWeight();
      Shape shape(whole), padding(2 * whole.size(), 0);
      for (auto [axis, reach] : {std::pair(1, rows), std::pair(2, columns)}) {
        input = b.slice(input, axis, reach.firstInput,
                        (reach.count - 1) * op.getStride()[axis - 1] + 1);
        weight = b.slice(weight, axis, reach.tap, 1);
        shape[axis] = reach.count;
        padding[2 * size_t(axis)] = reach.firstResult;
        padding[2 * size_t(axis) + 1] =
            whole[axis] - reach.firstResult - reach.count;
      }
      auto tap = tosa::Conv2DOp::create(
          b, RankedTensorType::get(shape, sumType), input, weight, zero,
          op.getInputZp(), op.getWeightZp(), ArrayRef<int64_t>{0, 0, 0, 0},
          op.getStride(), ArrayRef<int64_t>{1, 1}, op.getAccType());
      Value sums = b.pad(lower(tap), padding, zero);
      tap.erase();
      total = total ? b.add(total, sums) : sums;
    }
  return total;
}

Value etymon::sumByPlanes(TosaBuilder &b, tosa::Conv3DOp op, Type sumType,
                          function_ref<Value(tosa::Conv2DOp)> lower) {
  SmallVector<Reach> planes = findReaches(op, 0);
  if (planes.empty() || planes.size() > kMostTaps)
    return nullptr;
  Shape border(10, 0);
  llvm::copy(op.getPad().drop_front(2), border.begin() + 4);
  Value padded = b.pad(op.getInput(), border, op.getInputZp());
  auto dropDepth = [&](Value tensor) {
    Shape shape(getShape(tensor).drop_front());
    shape.front() *= getShape(tensor).front();
    return b.reshape(tensor, shape);
  };
  Value zero = b.zeroPoint(sumType), total;
  for (const Reach &reach : planes) {
    Value input = dropDepth(b.slice(padded, 1, reach.firstInput, reach.count,
                                    op.getStride().front()));
    Value weight = dropDepth(b.slice(op.getWeight(), 1, reach.tap, 1));
    Shape shape(getShape(op));
    int64_t depth = std::exchange(shape[1], reach.count);
    auto type = RankedTensorType::get(
        {shape[0] * shape[1], shape[2], shape[3], shape[4]}, sumType);
    auto tap = tosa::Conv2DOp::create(
        b, type, input, weight, zero, op.getInputZp(), op.getWeightZp(),
        ArrayRef<int64_t>{0, 0, 0, 0}, op.getStride().drop_front(),
        op.getDilation().drop_front(), op.getAccType());
    Value sums = b.padAlong(b.reshape(lower(tap), shape), 1, reach.firstResult,
                            depth - reach.firstResult - reach.count, zero);
    tap.erase();
    total = total ? b.add(total, sums) : sums;
  }
  return total;
}
