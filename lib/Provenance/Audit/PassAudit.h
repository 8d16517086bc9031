//===- PassAudit.h - The origins in the IR before a pass ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_AUDIT_PASSAUDIT_H
#define ETYMON_LIB_PROVENANCE_AUDIT_PASSAUDIT_H

#include "Blame.h"
#include "IR/OriginReader.h"
#include "IntendedDrops.h"
#include "Report.h"
#include "Tracking/Snapshot.h"

namespace etymon {

/// What the audit notes before a pass, to compare with the IR after it. It
/// stamps nothing, since that would change what some passes do to locations.
class PassAudit {
public:
  /// It must be made on the thread that runs the pass.
  PassAudit(mlir::Operation *root, llvm::StringRef pass);

  /// Adds what the pass did to `report`, but for what `excuse` was told.
  void compare(PassReport &report);
  /// Keeps the findings of `inner`, a pass that this one ran, out of its
  /// report.
  void excuse(const PassAudit &inner);

private:
  void findLost(const Snapshot &after, PassReport &report);
  void findWithoutOrigin(const Snapshot &after, const OriginReader &readerAfter,
                         PassReport &report);

  Snapshot before;
  OriginReader reader;
  Blame blame;
  IntendedDrops drops;
  /// The names of symbols, by their ops.
  llvm::DenseMap<Snapshot::Index, mlir::StringAttr> symbols;
  /// The private symbols that nothing public leads to.
  llvm::DenseSet<Snapshot::Index> unreferenced;
  llvm::DenseSet<mlir::Location> reportedOrigins;
  llvm::DenseSet<mlir::Operation *> reportedOps;
};

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_AUDIT_PASSAUDIT_H
