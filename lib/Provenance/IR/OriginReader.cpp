//===- OriginReader.cpp - What tracking and the audit count ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OriginReader.h"

#include "LocationTree.h"
#include "StampEncoding.h"
#include "etymon/Provenance/Locations.h"

using namespace mlir;
using namespace etymon;

bool etymon::holdsOrigin(Location loc) {
  return !isa<FileLineColRange, UnknownLoc>(loc) && getPrimaryOrigin(loc);
}

SmallVector<Location, 2> OriginReader::get(Location loc, bool doesWork) const {
  if (Origin::match(loc))
    return {loc};
  if (hasOrigins)
    return llvm::map_to_vector<2>(getOrigins(loc),
                                  [](Origin each) { return each.getLoc(); });
  // A terminator's own location is no origin. It has a fusion once it is a
  // receiver.
  loc = removeStamps(loc);
  if (!isPlainFusion(loc))
    return doesWork && !isa<UnknownLoc>(loc) ? SmallVector<Location, 2>{loc}
                                             : SmallVector<Location, 2>();
  auto isPart = [](Location part) {
    return !isPlainFusion(part) && !isa<UnknownLoc>(part);
  };
  return llvm::to_vector<2>(llvm::make_first_range(flatten(loc, isPart)));
}

LocationAttr OriginReader::getPrimary(Location loc, bool doesWork) const {
  if (hasOrigins) {
    std::optional<Origin> origin = getPrimaryOrigin(loc);
    return origin ? LocationAttr(origin->getLoc()) : nullptr;
  }
  while (isPlainFusion(loc) && !cast<FusedLoc>(loc).getLocations().empty())
    loc = cast<FusedLoc>(loc).getLocations().front();
  SmallVector<Location, 2> origins = get(loc, doesWork);
  return origins.empty() ? nullptr : LocationAttr(origins.front());
}

void OriginReader::forEachHeld(Location loc, DenseSet<Location> &seen,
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
