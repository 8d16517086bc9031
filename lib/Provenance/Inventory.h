//===- Inventory.h - The origins in the IR before a pass ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_INVENTORY_H
#define ETYMON_LIB_PROVENANCE_INVENTORY_H

#include "AuditReport.h"
#include "Units.h"

namespace etymon {

/// What the audit notes before a pass, to compare with the IR after it. It
/// stamps nothing, since that would change what some passes do to locations.
class Inventory {
public:
  explicit Inventory(mlir::Operation *root);

  /// Adds what the pass did to `report`, but for what `excuse` was told.
  void compare(PassReport &report);
  /// Keeps the findings of `inner`, a pass that this one ran, out of its
  /// report.
  void excuse(const Inventory &inner);

private:
  void findLost(const Snapshot &after, PassReport &report);
  void findWithoutOrigin(const Snapshot &after, const Units &unitsAfter,
                         PassReport &report);

  Snapshot before;
  Units units;
  /// The names of symbols, by their ops.
  llvm::DenseMap<Snapshot::Index, mlir::StringAttr> symbols;
  /// The private symbols that nothing public leads to.
  llvm::DenseSet<Snapshot::Index> unreferenced;
  llvm::DenseSet<mlir::Location> reportedUnits;
  llvm::DenseSet<mlir::Operation *> reportedOps;
};

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_INVENTORY_H
