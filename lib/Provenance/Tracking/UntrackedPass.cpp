//===- UntrackedPass.cpp - Origins around a pass that is not tracked ------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "UntrackedPass.h"

#include "IR/Covers.h"
#include "IR/LocationTree.h"
#include "IR/StampEncoding.h"
#include "TrackingScope.h"
#include "etymon/Provenance/Locations.h"

using namespace mlir;
using namespace etymon;

/// No stamp of a tracked pass has this number.
static constexpr uint32_t kUntracked = ~uint32_t(0);

void etymon::runUntracked(Operation *root, function_ref<void()> pass) {
  bool isAnyHidden = false;
  auto hide = [&](Location part) -> LocationAttr {
    // A stamp that is there belongs to the pass that runs this one.
    if (decodeStamp(part))
      return part;
    if (!getAdopted(part) || !isHiddenByStamp(part))
      return nullptr;
    isAnyHidden = true;
    return encodeStamp({part, kUntracked});
  };
  // Other threads may read the root's location.
  root->walk([&](Operation *op) {
    if (op != root && !isa<UnknownLoc, FileLineColRange>(op->getLoc()))
      op->setLoc(mapLocation(op->getLoc(), hide));
  });

  pass();

  if (isAnyHidden) {
    auto show = [](Location part) -> LocationAttr {
      std::optional<Stamp> stamp = decodeStamp(part);
      if (!stamp)
        return cleanPartOfStamp(part);
      return stamp->number == kUntracked ? stamp->real : part;
    };
    root->walk([&](Operation *op) {
      if (Location loc = mapLocation(op->getLoc(), show); loc != op->getLoc())
        op->setLoc(loc);
      for (Region &region : op->getRegions())
        for (Block &block : region)
          for (BlockArgument argument : block.getArguments())
            argument.setLoc(mapLocation(argument.getLoc(), show));
    });
    cleanAttributes(root);
  }
  if (!TrackingScope::isInsideOne(root))
    coverFusionsForDwarf(root, /*alsoPlain=*/false);
}
