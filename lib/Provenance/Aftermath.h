//===- Aftermath.h - All that is known after a pass -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_AFTERMATH_H
#define ETYMON_LIB_PROVENANCE_AFTERMATH_H

#include "Fates.h"
#include "Repair.h"
#include "Units.h"

namespace etymon {

/// What the parts of a repair share.
struct Aftermath {
  /// The stamps must still be in place.
  Aftermath(const Snapshot &snapshot, const Stamps &stamps,
            const PatternLog &patterns, const PassOutcome &pass)
      : snapshot(snapshot), stamps(stamps), pass(pass), ops(snapshot.getOps()),
        root(ops.back().address), units(snapshot),
        remains(snapshot, stamps, patterns, pass.isValid),
        fates(snapshot, remains, patterns) {
    for (Snapshot::Index index = 0; index < ops.size(); ++index)
      if (!remains[index].stays() || fates.isRevived(index))
        gone.push_back(index);
  }

  /// Starts to load the heirs of an op that comes some way after `gone[place]`.
  void prefetchHeirs(size_t place) const {
    if (place + 8 < gone.size())
      for (mlir::Operation *heir : fates[gone[place + 8]].heirs)
        __builtin_prefetch(heir);
  }

  const Snapshot &snapshot;
  const Stamps &stamps;
  PassOutcome pass;
  llvm::ArrayRef<Snapshot::Op> ops;
  mlir::Operation *root;
  Units units;
  Remains remains;
  Fates fates;
  /// The ops that do not stay as themselves, in order.
  std::vector<Snapshot::Index> gone;
};

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_AFTERMATH_H
