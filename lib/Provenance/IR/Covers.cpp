//===- Covers.cpp - One line for DWARF on an op with several --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Covers.h"

#include "LocationTree.h"
#include "etymon/Provenance/Locations.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace etymon;

static LocationAttr coverFusion(Location loc) {
  if (!isPlainFusion(loc) || getChildren(loc, /*limit=*/2).size() < 2)
    return nullptr;
  Location first = getChildren(loc, /*limit=*/1).front();
  if (getTagged(first, kCoverKey))
    first = cast<FusedLoc>(first).getLocations().front();
  return coverLocation(loc, mapLocation(first, coverFusion));
}

void etymon::coverFusionsForDwarf(Operation *root, bool alsoPlain) {
  DenseMap<Location, LocationAttr> covered;
  auto cover = [&](Operation *op) {
    if (isa<FunctionOpInterface>(op) ||
        (!alsoPlain && !getPrimaryOrigin(op->getLoc())))
      return;
    LocationAttr &loc = covered[op->getLoc()];
    loc = loc ? loc : LocationAttr(mapLocation(op->getLoc(), coverFusion));
    op->setLoc(loc);
  };
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op->hasTrait<OpTrait::SymbolTable>())
      return WalkResult::advance();
    if (op->getName().getStringRef() == "llvm.func")
      op->walk(cover);
    return WalkResult::skip();
  });
}
