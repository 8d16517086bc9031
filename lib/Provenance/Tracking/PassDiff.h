//===- PassDiff.h - All that is known after a pass ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_TRACKING_PASSDIFF_H
#define ETYMON_LIB_PROVENANCE_TRACKING_PASSDIFF_H

#include "IR/OriginReader.h"
#include "RepairLocations.h"
#include "ReplacementAnalysis.h"

namespace etymon {

/// What the parts of a repair share.
struct PassDiff {
  /// The stamps must still be in place.
  PassDiff(const Snapshot &snapshot, const Stamps &stamps,
           const PatternLog &patterns, const PassInfo &pass)
      : snapshot(snapshot), stamps(stamps), pass(pass), ops(snapshot.getOps()),
        root(ops.back().address), reader(snapshot.hasOrigins()),
        matching(snapshot, stamps, patterns, pass.isValid),
        outcomes(snapshot, matching, patterns) {
    for (Snapshot::Index index = 0; index < ops.size(); ++index)
      if (!matching[index].stays() || outcomes.isRevived(index))
        gone.push_back(index);
  }

  /// Starts to load the receivers of an op that comes some way after
  /// `gone[place]`.
  void prefetchReceivers(size_t place) const {
    if (place + 8 < gone.size())
      for (mlir::Operation *receiver : outcomes[gone[place + 8]].receivers)
        __builtin_prefetch(receiver);
  }

  const Snapshot &snapshot;
  const Stamps &stamps;
  PassInfo pass;
  llvm::ArrayRef<Snapshot::Op> ops;
  mlir::Operation *root;
  OriginReader reader;
  OpMatching matching;
  ReplacementAnalysis outcomes;
  /// The ops that do not stay as themselves, in order.
  std::vector<Snapshot::Index> gone;
};

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_TRACKING_PASSDIFF_H
