//===- Fates.h - What a pass did with each op -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_FATES_H
#define ETYMON_LIB_PROVENANCE_FATES_H

#include "Snapshot.h"

namespace etymon {

/// What became of one op of a snapshot.
struct Fate {
  /// The ops whose locations hold its stamp, in post-order.
  llvm::SmallVector<mlir::Operation *, 1> carriers;
  /// The op itself, if it is still there.
  mlir::Operation *survivor = nullptr;
  /// For some of its results, the value that took its place exactly.
  llvm::SmallVector<std::pair<unsigned, mlir::OpResult>, 1> replacements;
  /// The op that now does its work. Null if all that it fed is gone, or if
  /// it was dead and is gone or now stands for a live op.
  mlir::Operation *heir = nullptr;
};

/// Compares the IR under `root`, still stamped, with `snapshot`. Returns one
/// fate for each op of the snapshot, in time linear in both.
std::vector<Fate> findFates(const Snapshot &snapshot, mlir::Operation *root);

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_FATES_H
