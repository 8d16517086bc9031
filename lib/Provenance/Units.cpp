//===- Units.cpp - What tracking and the audit count ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Units.h"

#include "LocationTree.h"
#include "Stamps.h"
#include "etymon/Provenance/Locations.h"

using namespace mlir;
using namespace etymon;

Units::Units(const Snapshot &snapshot)
    : hasOrigins(llvm::any_of(snapshot.getOps(), [](const Snapshot::Op &op) {
        return !isa<FileLineColRange, UnknownLoc>(op.loc) &&
               getPrimaryOrigin(op.loc);
      })) {}

SmallVector<Location, 2> Units::get(Location loc, bool doesWork) const {
  if (Origin::match(loc))
    return {loc};
  if (hasOrigins)
    return llvm::map_to_vector<2>(getOrigins(loc),
                                  [](Origin each) { return each.getLoc(); });
  // A terminator's own location is no unit. It has a fusion once it is an heir.
  loc = removeStamps(loc);
  if (!isPlainFusion(loc))
    return doesWork && !isa<UnknownLoc>(loc) ? SmallVector<Location, 2>{loc}
                                             : SmallVector<Location, 2>();
  auto isUnit = [](Location part) {
    return !isPlainFusion(part) && !isa<UnknownLoc>(part);
  };
  return llvm::to_vector<2>(llvm::make_first_range(flatten(loc, isUnit)));
}

LocationAttr Units::getPrimary(Location loc, bool doesWork) const {
  if (hasOrigins) {
    std::optional<Origin> origin = getPrimaryOrigin(loc);
    return origin ? LocationAttr(origin->getLoc()) : nullptr;
  }
  while (isPlainFusion(loc) && !cast<FusedLoc>(loc).getLocations().empty())
    loc = cast<FusedLoc>(loc).getLocations().front();
  SmallVector<Location, 2> units = get(loc, doesWork);
  return units.empty() ? nullptr : LocationAttr(units.front());
}

void Units::forEachHeld(Location loc, DenseSet<Location> &seen,
                        function_ref<void(Location)> visit) const {
  for (SmallVector<Location> pending = {loc}; !pending.empty();) {
    Location part = pending.pop_back_val();
    if (hasOrigins && Origin::match(part)) {
      visit(part);
    } else if (seen.insert(part).second) {
      if (!hasOrigins)
        visit(part);
      llvm::append_range(pending, getChildren(part));
    }
  }
}
