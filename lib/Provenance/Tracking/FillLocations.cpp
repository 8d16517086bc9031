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
};
} // namespace

static SmallVector<Gap> findGaps(const Snapshot &snapshot, const Stamps &stamps,
                                 const OpMatching &matching,
                                 const OriginReader &reader) {
  ArrayRef<Snapshot::Op> ops = snapshot.getOps();
  SmallVector<Gap> gaps;
  Snapshot::Index lastWithOrigin = kNone;
  for (auto [op, self, model] : matching.getRelocated()) {
    if (self != kNone ||
        (model != kNone && (model == lastWithOrigin || stamps.isOrigin(model))))
      continue;
    if (model != kNone && reader.getPrimary(ops[model].loc, /*doesWork=*/true))
      lastWithOrigin = model;
    else if (!reader.getPrimary(op->getLoc(), /*doesWork=*/true) &&
             needsOrigin(op))
      gaps.push_back({op, model != kNone && ops[model].traits.doesWork});
  }
  return gaps;
}

void etymon::fillLocations(const Snapshot &snapshot, const Stamps &stamps,
                           const OpMatching &matching,
                           const OriginReader &reader) {
  DenseMap<Location, LocationAttr> copies;
  auto fill = [&](Gap &gap, Operation *source) {
    if (!gap.op || !source || isa<UnknownLoc>(source->getLoc()))
      return;
    auto [copy, isNew] = copies.try_emplace(source->getLoc());
    if (isNew && reader.getPrimary(source->getLoc(), needsOrigin(source)))
      copy->second = dropValueMarks(source->getLoc());
    if (LocationAttr loc = copy->second) {
      Operation *op = std::exchange(gap.op, nullptr);
      op->setLoc(isa<UnknownLoc>(op->getLoc())
                     ? Location(loc)
                     : fuseLocations(op->getContext(), {loc, op->getLoc()}));
    }
  };
  auto fillFromUsers = [&](Gap &gap, bool withTerminators) {
    if (gap.op && !gap.isCopy)
      for (Operation *user : gap.op->getUsers()) {
        if (withTerminators || needsOrigin(user))
          fill(gap, user);
        if (withTerminators && needsOrigin(user->getParentOp()))
          fill(gap, user->getParentOp());
        if (!gap.op)
          break;
      }
  };

  // Backwards reaches users before producers, and parents before their bodies.
  SmallVector<Gap> gaps = findGaps(snapshot, stamps, matching, reader);
  for (Gap &gap : llvm::reverse(gaps)) {
    fillFromUsers(gap, /*withTerminators=*/false);
    if (gap.op && needsOrigin(gap.op->getParentOp()))
      fill(gap, gap.op->getParentOp());
  }
  for (Gap &gap : gaps)
    if (gap.op && !gap.isCopy)
      for (Value operand : gap.op->getOperands())
        fill(gap, operand ? operand.getDefiningOp() : nullptr);
  for (Gap &gap : llvm::reverse(gaps)) {
    fillFromUsers(gap, /*withTerminators=*/true);
    if (gap.op && needsOrigin(gap.op->getParentOp()))
      fill(gap, gap.op->getParentOp());
  }
}
