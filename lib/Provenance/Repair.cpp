//===- Repair.cpp - Locations that account for each op --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Repair.h"

#include "Filling.h"
#include "Recording.h"
#include "Unstamping.h"

using namespace mlir;
using namespace etymon;

void etymon::repairLocations(const Snapshot &snapshot, const Stamps &stamps,
                             PatternLog &patterns, const PassOutcome &pass) {
  Aftermath after(snapshot, stamps, patterns, pass);
  patterns.resolve(after.remains, after.fates);
  restoreLocations(snapshot, stamps, after.remains);
  for (Snapshot::Index index : after.gone)
    if (after.fates.isRevived(index))
      after.remains[index].survivor->setLoc(
          UnknownLoc::get(after.root->getContext()));

  Bequests bequests(after);
  bequests.apply();
  fillLocations(snapshot, stamps, after.remains, after.units);
  recordPass(after, bequests, patterns);
}
