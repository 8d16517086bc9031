//===- Bequests.h - Origins on their way to heirs -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_BEQUESTS_H
#define ETYMON_LIB_PROVENANCE_BEQUESTS_H

#include "Holdings.h"

namespace etymon {

/// Decides which units each op that is gone leaves to which heir.
class Bequests {
public:
  using Index = Snapshot::Index;

  /// The stamps must be gone from the IR.
  explicit Bequests(const Aftermath &after);

  /// Whether the op `index` had something to pass on.
  bool hasMoved(Index index) const { return moved[index]; }
  /// The units that no op holds or gets, each with the op that had it.
  llvm::ArrayRef<std::pair<Index, mlir::Location>> getDead() const {
    return dead;
  }
  /// Puts the units on the heirs. Each location is fused once, since fusing op
  /// by op is quadratic.
  void apply();

private:
  llvm::SmallVector<UnitRef, 2> getUnits(Index index) const;
  Held getHeld(UnitRef unit);
  bool isSettledInside(UnitRef unit) {
    return after.pass.hasInnerSteps && getHeld(unit) >= Held::Accounted;
  }
  /// Within a phase, no op's bequests depend on another's.
  void endPhase() { bequestsEnded = bequests.size(); }
  void bequeath(Index index, mlir::Operation *heir, UnitRef unit) {
    bequests.emplace_back(heir, unit);
    moved[index] = true;
  }

  void keepOwnOrigins();
  void passToReplacement(Index index, unsigned result, mlir::OpResult value);
  void passToReplacements();
  void passToOtherHeirs();
  void findDead();
  mlir::Location fuse(mlir::Operation *heir, llvm::ArrayRef<UnitRef> added);

  const Aftermath &after;
  llvm::ArrayRef<Snapshot::Op> ops;
  std::vector<bool> moved;
  std::vector<std::pair<mlir::Operation *, UnitRef>> bequests;
  std::vector<std::pair<Index, mlir::Location>> dead;
  /// Built on demand. It counts the bequests of the phases that have ended.
  std::optional<Holdings> holdings;
  size_t bequestsEnded = 0, bequestsCounted = 0;
  /// For each group of ops, the last heir that got its origin.
  std::vector<mlir::Operation *> lastHeirs;
};

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_BEQUESTS_H
