//===- OpMatching.h - What a pass left of a snapshot ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_TRACKING_OPMATCHING_H
#define ETYMON_LIB_PROVENANCE_TRACKING_OPMATCHING_H

#include "PatternLog.h"
#include "llvm/ADT/TinyPtrVector.h"

namespace etymon {

/// Matches the IR after a pass, still stamped, with the snapshot before it.
/// These are facts; `ReplacementAnalysis` draws the conclusions.
class OpMatching {
public:
  struct Match {
    /// The op itself, if it is still there.
    mlir::Operation *survivor = nullptr;
    /// The other ops whose locations hold its stamp, in post-order. Those of a
    /// live op are live.
    llvm::TinyPtrVector<mlir::Operation *> derived;
    /// Whether the op was live and the pass left it behind unused.
    bool isLeftUnused = false;
    /// Whether its stamp is the first in some location.
    bool isPrimary = false;

    bool stays() const { return survivor && !isLeftUnused; }
    bool isVanished() const { return !stays() && derived.empty(); }
  };

  /// An op that is new, or whose location the pass changed.
  struct Relocated {
    mlir::Operation *op;
    /// The op of the snapshot that it is, or `kNone`.
    Snapshot::Index self;
    /// The op of the snapshot whose stamp it holds first, or `kNone`.
    Snapshot::Index model;
  };

  /// Unless `isValid`, the IR may be in any state, and no op is asked about its
  /// control flow.
  OpMatching(const Snapshot &snapshot, const Stamps &stamps,
             const PatternLog &patterns, bool isValid);

  const Match &operator[](Snapshot::Index index) const {
    return matches[index];
  }
  /// In post-order.
  llvm::ArrayRef<Relocated> getRelocated() const { return relocated; }
  /// The block arguments whose locations may hold a stamp.
  llvm::ArrayRef<mlir::BlockArgument> getArguments() const { return arguments; }

  /// Returns the op of the snapshot that `op` is, or `kNone`. The stamps must
  /// still be in place.
  Snapshot::Index findSelf(mlir::Operation *op) const;
  bool isSurvivor(mlir::Operation *op) const {
    return findSelf(op) != Snapshot::kNone;
  }
  /// Returns the op of the snapshot that `op` is or is a plain copy of, or
  /// `kNone`.
  Snapshot::Index findModel(mlir::Operation *op, Snapshot::Index guess) const {
    return stamps.match(op->getLoc(), guess);
  }
  /// Whether `op` is new and holds no stamp.
  bool isBlank(mlir::Operation *op) const { return blank.contains(op); }
  /// Whether `op` is dead now.
  bool isUnused(mlir::Operation *op) const { return unused.contains(op); }

private:
  bool isSelf(Snapshot::Index index, mlir::Operation *op) const;
  void matchRelocated(mlir::Operation *op, Snapshot::Index whole);
  void noteArguments(mlir::Operation *op, Snapshot::Index self);
  void findUnused(llvm::SmallVector<mlir::Operation *> pending);
  void findLeftUnused();

  const Snapshot &snapshot;
  const Stamps &stamps;
  const PatternLog &patterns;
  std::vector<Match> matches;
  std::vector<Relocated> relocated;
  llvm::SmallVector<mlir::BlockArgument> arguments;
  /// The survivors that no longer have just their stamps.
  llvm::DenseMap<mlir::Operation *, Snapshot::Index> relocatedSurvivors;
  llvm::DenseSet<mlir::Operation *> blank;
  llvm::DenseSet<mlir::Operation *> unused;
};

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_TRACKING_OPMATCHING_H
