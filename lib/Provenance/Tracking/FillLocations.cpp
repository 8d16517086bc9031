//===- FillLocations.cpp - Origins for new ops that have none -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "FillLocations.h"

#include "etymon/Provenance/Locations.h"

using namespace mlir;
using namespace etymon;

static constexpr Snapshot::Index kNone = Snapshot::kNone;

namespace {
struct Gap {
  /// Null once it is filled.
  Operation *op;
  /// Whether it was made of an op without an origin. It must not get a
  /// neighbour's then.
  bool isCopy;
  /// The op of the snapshot that it is or was made of, or `kNone`.
  Snapshot::Index model;
};
} // namespace

/// Finds the new ops that have no origin, and the old ones that have left the
/// body of another op, as those of a `linalg.matmul` do when it is generalized.
static SmallVector<Gap> findGaps(const PassDiff &diff) {
  ArrayRef<Snapshot::Op> ops = diff.ops;
  auto hasOrigin = [&](Location loc) {
    return !!diff.reader.getPrimary(loc, /*doesWork=*/true);
  };
  SmallVector<Gap> gaps;
  Snapshot::Index lastWithOrigin = kNone;
  for (auto [op, self, model] : diff.matching.getRelocated()) {
    if (self != kNone || (model != kNone && (model == lastWithOrigin ||
                                             diff.stamps.isOrigin(model))))
      continue;
    if (model != kNone && hasOrigin(ops[model].loc))
      lastWithOrigin = model;
    else if (!hasOrigin(op->getLoc()) && needsOrigin(op))
      gaps.push_back({op, model != kNone && ops[model].traits.doesWork, model});
  }
  for (Snapshot::Index parent : diff.gone)
    if (ops[parent].traits.doesWork && ops[parent].firstInside != parent)
      for (Snapshot::Index child : diff.snapshot.getChildren(parent))
        if (Operation *op = diff.matching[child].survivor;
            op && ops[child].traits.doesWork && isa<UnknownLoc>(op->getLoc()))
          gaps.push_back({op, /*isCopy=*/true, child});
  return gaps;
}

SmallVector<FilledOp> etymon::fillLocations(const PassDiff &diff) {
  SmallVector<FilledOp> filled;
  DenseMap<Location, LocationAttr> copies;
  auto fillWith = [&](Gap &gap, Location source, bool doesWork,
                      const char *words) {
    if (!gap.op || isa<UnknownLoc>(source))
      return;
    auto [copy, isNew] = copies.try_emplace(source);
    if (isNew && diff.reader.getPrimary(source, doesWork))
      copy->second = dropValueMarks(source);
    if (LocationAttr loc = copy->second) {
      // A diagnostic points at the first part, so the op's own stays there.
      Operation *op = std::exchange(gap.op, nullptr);
      op->setLoc(isa<UnknownLoc>(op->getLoc())
                     ? Location(loc)
                     : fuseLocations(op->getContext(), {op->getLoc(), loc}));
      filled.push_back({op, words});
    }
  };
  auto fill = [&](Gap &gap, Operation *source, const char *words) {
    if (source)
      fillWith(gap, source->getLoc(), needsOrigin(source), words);
  };
  auto fillFromNeighbours = [&](Gap &gap, bool withTerminators) {
    if (gap.op && !gap.isCopy)
      for (Operation *user : gap.op->getUsers()) {
        if (withTerminators || needsOrigin(user))
          fill(gap, user, "an op that it feeds");
        if (withTerminators && needsOrigin(user->getParentOp()))
          fill(gap, user->getParentOp(), "an op that it feeds");
        if (!gap.op)
          break;
      }
    if (gap.op && needsOrigin(gap.op->getParentOp()))
      fill(gap, gap.op->getParentOp(), "the op around it");
  };

  SmallVector<Gap> gaps = findGaps(diff);
  for (Gap &gap : gaps)
    if (gap.model != kNone && isa<UnknownLoc>(diff.ops[gap.model].loc))
      if (Snapshot::Index parent = diff.ops[gap.model].parent;
          parent != kNone && diff.ops[parent].traits.doesWork)
        fillWith(gap, diff.ops[parent].loc, /*doesWork=*/true,
                 "the op whose body it came from");
  // Backwards reaches users before producers, and parents before their bodies.
  for (Gap &gap : llvm::reverse(gaps))
    fillFromNeighbours(gap, /*withTerminators=*/false);
  for (Gap &gap : gaps)
    if (gap.op && !gap.isCopy)
      for (Value operand : gap.op->getOperands())
        fill(gap, operand ? operand.getDefiningOp() : nullptr,
             "an op that it reads");
  for (Gap &gap : llvm::reverse(gaps))
    fillFromNeighbours(gap, /*withTerminators=*/true);
  return filled;
}
