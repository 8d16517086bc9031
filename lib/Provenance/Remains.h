//===- Remains.h - What a pass left of a snapshot -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_REMAINS_H
#define ETYMON_LIB_PROVENANCE_REMAINS_H

#include "Stamps.h"
#include "llvm/ADT/TinyPtrVector.h"

namespace etymon {

/// Matches the IR after a pass, still stamped, with the snapshot before it.
/// These are facts; `Fates` draws the conclusions.
class Remains {
public:
  struct Trace {
    /// The op itself, if it is still there.
    mlir::Operation *survivor = nullptr;
    /// The other ops whose locations hold its stamp, in post-order. Those of a
    /// live op are live.
    llvm::TinyPtrVector<mlir::Operation *> carriers;
    /// Whether the op was live and the pass left it behind unused.
    bool isOrphan = false;
    /// Whether its stamp is the first in some location.
    bool isPrimary = false;

    bool stays() const { return survivor && !isOrphan; }
    bool isVanished() const { return !stays() && carriers.empty(); }
  };

  /// An op that is new, or whose location the pass changed.
  struct Relocated {
    mlir::Operation *op;
    /// The op of the snapshot that it is, or `kNone`.
    Snapshot::Index self;
    /// The op of the snapshot whose stamp it holds first, or `kNone`.
    Snapshot::Index model;
  };

  Remains(const Snapshot &snapshot, const Stamps &stamps);

  const Trace &operator[](Snapshot::Index index) const { return traces[index]; }
  /// In post-order.
  llvm::ArrayRef<Relocated> getRelocated() const { return relocated; }
  llvm::ArrayRef<mlir::Operation *> getOpsWithRegions() const {
    return opsWithRegions;
  }

  /// Whether `op` was there before the pass.
  bool isSurvivor(mlir::Operation *op) const;
  /// Whether `op` is new and holds no stamp.
  bool isBlank(mlir::Operation *op) const { return blank.contains(op); }
  /// Whether `op` has no effect, and no user but others like it.
  bool isUnused(mlir::Operation *op) const { return unused.contains(op); }

private:
  void matchRelocated(mlir::Operation *op, Snapshot::Index self,
                      const Stamps &stamps);
  void findOrphans(llvm::SmallVector<mlir::Operation *> pending);

  const Snapshot &snapshot;
  std::vector<Trace> traces;
  std::vector<Relocated> relocated;
  llvm::SmallVector<mlir::Operation *> opsWithRegions;
  llvm::DenseSet<mlir::Operation *> blank;
  llvm::DenseSet<mlir::Operation *> unused;
};

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_REMAINS_H
