//===- ScheduleChoice.cpp - Choosing how a loop nest is tiled -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Tiling/Schedule.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace etymon;

static constexpr int64_t kMaxUnrolled = 7;
/// So many elements stay in the L2 cache while other data passes through it.
static constexpr int64_t kMaxCached = 1 << 17;
/// Each panel of rows reads all weights, which is worth it for so many.
static constexpr int64_t kFewestInPanel = 96;

/// The number of distinct elements that `access` touches, at most.
static int64_t getFootprint(const LoopNest &nest, const Access &access) {
  int64_t count = 1, span = 1;
  auto add = [&](ArrayRef<int64_t> extents, ArrayRef<int64_t> strides) {
    for (auto [extent, stride] : llvm::zip(extents, strides)) {
      count *= stride ? extent : 1;
      span += (extent - 1) * std::abs(stride);
    }
  };
  add(nest.extents, access.strides);
  add(nest.rowExtents, access.rowStrides);
  return access.blockStride ? count : std::min(count, span);
}

/// The number of terms that are combined into one result.
static int64_t getDepth(const LoopNest &nest) {
  return ShapedType::getNumElements(
      ArrayRef(nest.extents).drop_front(nest.numParallel));
}

/// The first tile to read a block of packed weights would wait for memory. So
/// the tiles that share one block each fetch an equal part of the next.
static void fetchNextBlock(Schedule &schedule, const LoopNest &nest,
                           const Access &weights) {
  unsigned last = nest.numParallel - 1;
  int64_t tiles = 1;
  if (last && !weights.strides[last - 1])
    tiles =
        llvm::divideCeilSigned(nest.extents[last - 1], schedule.tile[last - 1]);
  if (schedule.panel)
    tiles = schedule.panel;
  // A matrix that meets only a row or two comes faster without any.
  if (tiles == 1 &&
      (!last || weights.strides[last - 1] || nest.extents[last - 1] <= 2))
    return;
  // With so many tiles, one slow one does not matter.
  int64_t step = nest.blockWidth * (schedule.hasDots ? nest.extents.back() : 1);
  if (weights.blockStride && tiles <= nest.blockWidth)
    schedule.prefetch = llvm::divideCeilSigned(step, tiles);
}

/// Each block of weights meets all rows. Those of a panel, and the lines of the
/// results that they have begun, are then still in the cache.
static void choosePanel(Schedule &schedule, const LoopNest &nest,
                        const Access &rows) {
  unsigned last = nest.numParallel - 1;
  if (!last || schedule.order.back() != last - 1 ||
      nest.extents[last] <= schedule.tile[last])
    return;
  int64_t count = nest.extents[last - 1], height = schedule.tile[last - 1];
  int64_t groups =
      ShapedType::getNumElements(ArrayRef(nest.extents).take_front(last - 1));
  int64_t each =
      getFootprint(nest, rows) / groups / count + 2 * schedule.tile[last];
  int64_t fitting = std::max(kMaxCached / 2 / each, kFewestInPanel);
  int64_t panels = llvm::divideCeilSigned(count, fitting);
  if (count >= 2 * fitting)
    schedule.panel =
        llvm::divideCeilSigned(llvm::divideCeilSigned(count, height), panels);
}

/// A product reads one input anew for each tile of rows and the other for each
/// tile of columns. The loop that rereads the smaller one goes inside, unless
/// that one misses the cache too. A tile is far wider than high, so the rows
/// are then reread much less often than the columns would be.
static void orderProduct(Schedule &schedule, const LoopNest &nest,
                         const Access &rows, const Access &columns) {
  unsigned last = nest.numParallel - 1;
  if (getFootprint(nest, columns) <= getFootprint(nest, rows) &&
      nest.extents[last] * getDepth(nest) <= kMaxCached) {
    // The groups of a row lie side by side.
    const Access &output = nest.output;
    if (last > 1 && output.strides[last - 2] < (output.rowStrides.empty()
                                                    ? output.strides[last - 1]
                                                    : output.rowStrides.back()))
      std::swap(schedule.order[last - 2], schedule.order[last - 1]);
    return;
  }
  auto *place = schedule.order.end() - 1;
  while (place != schedule.order.begin() && !columns.strides[place[-1]])
    --place;
  std::rotate(place, schedule.order.begin() + last, schedule.order.end());

  choosePanel(schedule, nest, rows);
  fetchNextBlock(schedule, nest, columns);
}

/// A transpose reads one element from each of many cache lines. The loop that
/// goes on along those lines goes inside.
static void orderTranspose(Schedule &schedule, const LoopNest &nest) {
  unsigned last = nest.numParallel - 1;
  for (const Access &input : nest.inputs) {
    auto *along = llvm::find_if(schedule.order, [&](int64_t loop) {
      return input.buffer && input.strides[loop] == 1;
    });
    if (input.strides[last] > 1 && along != schedule.order.end()) {
      std::rotate(along, along + 1, schedule.order.end());
      return;
    }
  }
}

static bool hasLongChain(linalg::GenericOp op) {
  return llvm::any_of(*op.getBody(),
                      llvm::IsaPred<math::ErfOp, math::ExpOp, math::TanhOp>);
}

Schedule Schedule::choose(const LoopNest &nest, const VectorTarget &target) {
  unsigned last = nest.numParallel - 1, inner = nest.extents.size() - 1;
  int64_t columns = nest.extents[last], lanes = target.getLanes();
  int64_t rows = last ? nest.extents[last - 1] : 1;
  Schedule schedule;
  schedule.tile.assign(nest.numParallel, 1);
  schedule.order = llvm::to_vector(llvm::seq<int64_t>(nest.numParallel));
  schedule.neighbours = {bool(nest.fill), bool(nest.epilogue)};

  auto isDenseAlong = [&](unsigned loop) {
    return llvm::all_of(nest.inputs, [&](const Access &input) {
      return input.strides[loop] == 0 || input.strides[loop] == 1;
    });
  };
  if (nest.hasReduction() && !nest.blockWidth && nest.extents[inner] >= lanes &&
      (columns == 1 || !isDenseAlong(last)) && isDenseAlong(inner) &&
      isVectorizable(nest.op, nest.inputs) && getCombiner(nest.op)) {
    // A few independent sums hide the latency of each.
    schedule.tile[last] = std::min<int64_t>(columns, 4);
    schedule.reducedLanes = lanes;
    return schedule;
  }

  if (nest.output.strides[last] == 1 &&
      !getElementTypeOrSelf(nest.output.buffer).isInteger(1) &&
      isVectorizable(nest.op, nest.inputs) &&
      isVectorizable(nest.epilogue, nest.epilogueInputs))
    schedule.lanes = lanes;
  int64_t &width = schedule.tile[last];
  if (schedule.lanes == 1 || !nest.hasReduction()) {
    // The steps of a long computation wait for each other, so several go at
    // once.
    if (schedule.lanes > 1 && hasLongChain(nest.op) && columns >= 8 * lanes)
      schedule.lanes *= 4;
    width =
        std::min(columns, nest.blockWidth ? nest.blockWidth : schedule.lanes);
    orderTranspose(schedule, nest);
    return schedule;
  }

  auto [byRow, byColumn] = nest.getFactors();
  // Without a product each accumulator has loads of its own, and a tile only
  // has to be large enough to hide latency.
  schedule.hasDots = isDotProduct(nest);
  bool isNarrow = isa<IntegerType>(getElementTypeOrSelf(nest.output.buffer));
  int64_t vectors = std::max<int64_t>(isNarrow ? 2 : 1, 4 / rows);
  width = nest.blockWidth ? std::min(columns, nest.blockWidth)
          : byRow ? target.chooseTileWidth(rows, columns, getDepth(nest))
                  : std::min(columns, lanes * vectors);
  if (last)
    schedule.tile[last - 1] = target.chooseTileHeight(
        rows, columns, width, schedule.hasDots && nest.extents[inner] == 2);
  schedule.overlapsRows = mayOverlapRows(nest);
  if (byRow)
    orderProduct(schedule, nest, *byRow, *byColumn);
  else
    schedule.unrollsWindow = nest.extents[inner] <= kMaxUnrolled;
  // The two weights in a byte are then taken from one load.
  if (byRow && nest.extents[inner] == 2 && !byColumn->strides[inner] &&
      inner > nest.numParallel) {
    schedule.unrollsWindow = true;
    schedule.prefetch = 0;
  }
  return schedule;
}
