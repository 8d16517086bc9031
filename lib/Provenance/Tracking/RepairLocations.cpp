//===- RepairLocations.cpp - Locations that account for each op -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "RepairLocations.h"

#include "FillLocations.h"
#include "IR/StampEncoding.h"
#include "RecordPass.h"
#include "RestoreLocations.h"
#include "Trace.h"
#include "etymon/Provenance/Locations.h"

using namespace mlir;
using namespace etymon;

/// An op that was dead has only the origins of the live one that it replaced.
/// Diagnostics still point at its own line, as they would without tracking.
static void coverRevived(const PassDiff &diff) {
  for (Snapshot::Index index : diff.gone) {
    if (!diff.outcomes.isRevived(index))
      continue;
    Operation *op = diff.matching[index].survivor;
    Location own = getPlainLocation(diff.ops[index].loc);
    if (own->findInstanceOf<FileLineColRange>() && !holdsOrigin(own) &&
        own != getPlainLocation(op->getLoc()))
      op->setLoc(coverLocation(op->getLoc(), own));
  }
}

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
  SmallVector<FilledOp> filled = fillLocations(diff);
  transfers.trimHelpers();
  coverRevived(diff);
  recordPass(diff, transfers, patterns);
  if (pass.trace)
    writeTrace(diff, transfers, filled, patterns, *pass.trace);
}
