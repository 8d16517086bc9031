//===- RestoreLocations.cpp - Real locations in place of stamps -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "RestoreLocations.h"

#include "IR/Record.h"
#include "IR/StampEncoding.h"
#include "etymon/Provenance/Locations.h"

using namespace mlir;
using namespace etymon;

using Index = Snapshot::Index;
static constexpr Index kNone = Snapshot::kNone;

void etymon::restoreLocations(const Snapshot &snapshot, const Stamps &stamps,
                              const OpMatching &matching) {
  ArrayRef<Snapshot::Op> ops = snapshot.getOps();
  // A lowering copies one location many times, and it may be a long one.
  std::vector<LocationAttr> copies;
  auto getCopy = [&](Index index) -> LocationAttr {
    if (stamps.isOrigin(index))
      return ops[index].loc;
    copies.resize(ops.size());
    if (!copies[index]) {
      Location loc = dropValueMarks(ops[index].loc);
      copies[index] = ops[index].traits.doesWork ? loc : dropRecords(loc);
    }
    return copies[index];
  };
  auto restore = [&](Location loc, Index self, bool holdsRecords) -> Location {
    auto getReal = [&](Location part) -> LocationAttr {
      Index index = stamps.match(part);
      if (index == kNone)
        return cleanPartOfStamp(part);
      bool isWhole =
          index == self || (holdsRecords && !ops[index].traits.doesWork);
      return isWhole ? LocationAttr(ops[index].loc) : getCopy(index);
    };
    if (LocationAttr real = getReal(loc))
      return real;
    if (isa<UnknownLoc, FileLineColRange>(loc) || Origin::match(loc))
      return loc;
    Location restored = mapLocation(loc, getReal);
    return restored == loc ? loc : fuseLocations(loc.getContext(), restored);
  };

  for (auto [index, op] : llvm::enumerate(ops)) {
    Operation *survivor = matching[index].survivor;
    Location stamp = stamps.get(index);
    if (stamp == op.loc || !survivor)
      continue;
    snapshot.prefetchAfter(index);
    if (survivor->getLoc() == stamp)
      survivor->setLoc(op.loc);
  }
  for (auto [op, self, model] : matching.getRelocated()) {
    // Most are plain copies, as a lowering makes them.
    if (self == kNone && model != kNone && ops[model].traits.doesWork &&
        op->getLoc() == stamps.get(model)) {
      op->setLoc(getCopy(model));
      continue;
    }
    op->setLoc(
        restore(op->getLoc(), self, op->getNumRegions() && !needsOrigin(op)));
    if (self != kNone && isa<UnknownLoc>(op->getLoc()))
      op->setLoc(ops[self].loc);
  }
  for (BlockArgument argument : matching.getArguments())
    argument.setLoc(restore(argument.getLoc(), kNone, false));
  if (stamps.usesStrings())
    cleanAttributes(ops.back().address);
}
