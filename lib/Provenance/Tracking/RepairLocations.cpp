//===- RepairLocations.cpp - Locations that account for each op -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "RepairLocations.h"

#include "FillLocations.h"
#include "RecordPass.h"
#include "RestoreLocations.h"

using namespace mlir;
using namespace etymon;

void etymon::repairLocations(const Snapshot &snapshot, const Stamps &stamps,
                             PatternLog &patterns, const PassInfo &pass) {
  PassDiff diff(snapshot, stamps, patterns, pass);
  patterns.resolve(diff.matching, diff.outcomes);
  restoreLocations(snapshot, stamps, diff.matching);
  for (Snapshot::Index index : diff.gone)
    if (diff.outcomes.isRevived(index))
      diff.matching[index].survivor->setLoc(
          UnknownLoc::get(diff.root->getContext()));

  OriginTransfers transfers(diff);
  transfers.apply();
  fillLocations(snapshot, stamps, diff.matching, diff.reader);
  recordPass(diff, transfers, patterns);
}
