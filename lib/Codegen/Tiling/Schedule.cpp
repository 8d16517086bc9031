//===- Schedule.cpp - How a loop nest is tiled ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Tiling/Schedule.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

using namespace mlir;
using namespace etymon;

static constexpr int64_t kMaxUnrolled = 7;
/// So many elements stay in the L2 cache while other data passes through it.
static constexpr int64_t kMaxCached = 1 << 17;

/// Whether the body of `op` can run on vectors along `loop`.
static bool isVectorizable(linalg::GenericOp op, ArrayRef<Access> accesses,
                           unsigned loop) {
  for (const Access &access : accesses)
    if (access.buffer ? getElementTypeOrSelf(access.buffer).isInteger(1)
                      : access.strides[loop] != 0)
      return false;
  return !op ||
         llvm::all_of(op.getBody()->without_terminator(), [](Operation &inner) {
           return OpTrait::hasElementwiseMappableTraits(&inner) ||
                  isa<arith::ConstantOp, linalg::IndexOp>(inner);
         });
}

/// Returns how to combine partial results, if the accumulator is only ever
/// combined with a value that does not depend on it. A product of floats keeps
/// its order: a part of it may overflow although the whole never does.
static std::optional<vector::CombiningKind> getCombiner(linalg::GenericOp op) {
  Block *body = op.getBody();
  Value accumulator = body->getArguments().back();
  Operation *combiner = body->getTerminator()->getOperand(0).getDefiningOp();
  if (!accumulator.hasOneUse() || *accumulator.user_begin() != combiner ||
      !arith::getNeutralElement(combiner) || isa<arith::MulFOp>(combiner))
    return std::nullopt;
  return linalg::getCombinerOpKind(combiner);
}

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
  int64_t height =
      last && !weights.strides[last - 1] ? schedule.tile[last - 1] : 0;
  int64_t tiles =
      height ? llvm::divideCeilSigned(nest.extents[last - 1], height) : 1;
  // With so many tiles, one slow one does not matter.
  if (!weights.blockStride || tiles > nest.blockWidth)
    return;
  Access &ahead = schedule.ahead.emplace(weights);
  ahead.offset += *weights.blockStride;
  schedule.aheadCount = llvm::divideCeilSigned(nest.blockWidth, tiles);
  int64_t stride = schedule.aheadCount;
  for (size_t loop = nest.extents.size(); loop-- > nest.numParallel;) {
    ahead.strides[loop] = stride;
    stride *= nest.extents[loop];
  }
  if (height)
    ahead.strides[last - 1] = stride / height;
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

  fetchNextBlock(schedule, nest, columns);
}

/// A transpose reads one element from each of many cache lines. The loop that
/// goes on along those lines goes inside.
static void orderTranspose(Schedule &schedule, const LoopNest &nest) {
  unsigned last = nest.numParallel - 1;
  for (const Access &input : nest.inputs) {
    auto *along = llvm::find_if(schedule.order, [&](unsigned loop) {
      return input.buffer && input.strides[loop] == 1;
    });
    if (input.strides[last] > 1 && along != schedule.order.end()) {
      std::rotate(along, along + 1, schedule.order.end());
      return;
    }
  }
}

Schedule Schedule::choose(const LoopNest &nest, const VectorTarget &target) {
  unsigned last = nest.numParallel - 1, inner = nest.extents.size() - 1;
  int64_t columns = nest.extents[last], lanes = target.getLanes();
  int64_t rows = last ? nest.extents[last - 1] : 1;
  Schedule schedule;
  schedule.tile.assign(nest.numParallel, 1);
  schedule.order = llvm::to_vector(llvm::seq(nest.numParallel));

  auto isDenseAlong = [&](unsigned loop) {
    return llvm::all_of(nest.inputs, [&](const Access &input) {
      return input.strides[loop] == 0 || input.strides[loop] == 1;
    });
  };
  if (nest.hasReduction() && !nest.blockWidth && nest.extents[inner] >= lanes &&
      (columns == 1 || !isDenseAlong(last)) && isDenseAlong(inner) &&
      isVectorizable(nest.op, nest.inputs, inner))
    schedule.acrossLanes = getCombiner(nest.op);
  if (schedule.acrossLanes) {
    // A few independent sums hide the latency of each.
    schedule.tile[last] = std::min<int64_t>(columns, 4);
    schedule.reducedLanes = lanes;
    return schedule;
  }

  if (nest.output.strides[last] == 1 &&
      !getElementTypeOrSelf(nest.output.buffer).isInteger(1) &&
      isVectorizable(nest.op, nest.inputs, last) &&
      isVectorizable(nest.epilogue, nest.epilogueInputs, last))
    schedule.lanes = lanes;
  int64_t &width = schedule.tile[last];
  if (schedule.lanes == 1 || !nest.hasReduction()) {
    width =
        nest.blockWidth ? nest.blockWidth : std::min(columns, schedule.lanes);
    orderTranspose(schedule, nest);
    return schedule;
  }

  auto [byRow, byColumn] = nest.getFactors();
  // Without a product each accumulator has loads of its own, and a tile only
  // has to be large enough to hide latency.
  width = nest.blockWidth ? nest.blockWidth
          : byRow ? target.chooseTileWidth(rows, columns, getDepth(nest))
                  : std::min(columns, lanes);
  if (last)
    schedule.tile[last - 1] = target.chooseTileHeight(rows, columns, width);
  // A result that is computed twice must not depend on the output.
  schedule.overlapsRows =
      nest.initial && llvm::none_of(llvm::concat<const Access>(
                                        nest.inputs, nest.epilogueInputs),
                                    [&](const Access &input) {
                                      return input.buffer == nest.output.buffer;
                                    });
  if (byRow)
    orderProduct(schedule, nest, *byRow, *byColumn);
  else
    schedule.unrollsWindow = nest.extents[inner] <= kMaxUnrolled;
  return schedule;
}
