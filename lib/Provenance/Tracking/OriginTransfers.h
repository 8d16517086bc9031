//===- OriginTransfers.h - Origins on their way to receivers --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_TRACKING_ORIGINTRANSFERS_H
#define ETYMON_LIB_PROVENANCE_TRACKING_ORIGINTRANSFERS_H

#include "OriginPlacement.h"

namespace etymon {

/// Decides which origins go from each op that is gone to which op.
class OriginTransfers {
public:
  using Index = Snapshot::Index;

  struct Transfer {
    Index from;
    mlir::Operation *receiver;
    OriginRef origin;
  };

  /// The stamps must be gone from the IR.
  explicit OriginTransfers(const PassDiff &diff);

  /// Whether the op `index` had something to pass on.
  bool hasMoved(Index index) const { return moved[index]; }
  llvm::ArrayRef<Transfer> getTransfers() const { return transfers; }
  /// The origins that no op holds or gets, each with the op that had it.
  llvm::ArrayRef<std::pair<Index, mlir::Location>> getDead() const {
    return dead;
  }
  /// Puts the origins on the receivers. Each location is fused once, since
  /// fusing op by op is quadratic.
  void apply();
  /// Leaves each new helper few of the origins that working ops have too.
  void trimHelpers();

private:
  llvm::SmallVector<OriginRef, 2> getOriginsOf(Index index) const;
  Placement getPlacement(OriginRef origin);
  bool isSettledInside(OriginRef origin) {
    return diff.pass.hasInnerPasses &&
           getPlacement(origin) >= Placement::Accounted;
  }
  /// Within a phase, no op's transfers depend on another's.
  void endPhase() { transfersEnded = transfers.size(); }
  void transferExactly(Index index, mlir::Operation *receiver,
                       OriginRef origin) {
    transfers.push_back({index, receiver, origin});
    moved[index] = true;
  }
  void transfer(Index index, mlir::Operation *receiver, OriginRef origin);
  bool hasRoom(mlir::Operation *helper, mlir::Location origin);

  void keepOwnOrigins();
  void passToReplacement(Index index, unsigned result, mlir::OpResult value);
  void passToReplacements();
  void passToOtherReceivers();
  void findDead();
  mlir::Location fuse(mlir::Operation *receiver,
                      llvm::ArrayRef<OriginRef> added);

  const PassDiff &diff;
  llvm::ArrayRef<Snapshot::Op> ops;
  std::vector<bool> moved;
  std::vector<Transfer> transfers;
  /// The first origins of each helper that has received any.
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<mlir::Location, 2>>
      onHelpers;
  std::vector<std::pair<Index, mlir::Location>> dead;
  /// Built on demand. It counts the transfers of the phases that have ended.
  std::optional<OriginPlacement> placement;
  size_t transfersEnded = 0, transfersCounted = 0;
  /// For each group of ops, the last receiver that got its origin.
  std::vector<mlir::Operation *> lastReceivers;
};

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_TRACKING_ORIGINTRANSFERS_H
