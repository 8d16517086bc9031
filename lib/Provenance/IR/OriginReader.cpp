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

static bool hasSeveral(Location loc) {
  return isPlainFusion(loc) || getTagged(loc, kCoverKey);
}

bool etymon::holdsOrigin(Location loc) {
  if (isa<FileLineColRange, UnknownLoc>(loc) && !decodeStamp(loc))
    return false;
  return getPrimaryOrigin(loc).has_value();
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
  if (!hasSeveral(loc))
    return doesWork && !isa<UnknownLoc>(loc) ? SmallVector<Location, 2>{loc}
                                             : SmallVector<Location, 2>();
  auto isPart = [](Location part) {
    return !hasSeveral(part) && !isa<UnknownLoc>(part);
  };
  return llvm::to_vector<2>(llvm::make_first_range(flatten(loc, isPart)));
}

LocationAttr OriginReader::getPrimary(Location loc, bool doesWork) const {
  if (hasOrigins) {
    std::optional<Origin> origin = getPrimaryOrigin(loc);
    return origin ? LocationAttr(origin->getLoc()) : nullptr;
  }
  while (hasSeveral(loc) && !getChildren(loc, /*limit=*/1).empty())
    loc = getChildren(loc, /*limit=*/1).front();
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

void OriginSet::add(Location loc) {
  reader.forEachHeld(loc, seen, [&](Location origin) {
    origins.insert(origin);
    if (auto call = dyn_cast<CallSiteLoc>(origin))
      calls[call.getCallee()].push_back(call.getCaller());
  });
}

/// Returns the frames of a chain of call sites, the innermost first.
static SmallVector<Location> getFrames(Location chain) {
  return llvm::to_vector(llvm::make_first_range(
      flatten(chain, [](Location part) { return !isa<CallSiteLoc>(part); })));
}

bool OriginSet::contains(Location origin) const {
  if (origins.contains(origin))
    return true;
  if (!isa<CallSiteLoc>(origin))
    return false;
  // The inliner turns `A at B` into `A at (B at C)`, of which it is no part.
  SmallVector<Location> frames = getFrames(origin);
  auto callers = calls.find(frames.front());
  return callers != calls.end() &&
         llvm::any_of(callers->second, [&](Location caller) {
           return ArrayRef(getFrames(caller)).take_front(frames.size() - 1) ==
                  ArrayRef(frames).drop_front();
         });
}
