//===- Stamps.h - Locations that name an op of a snapshot -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_STAMPS_H
#define ETYMON_LIB_PROVENANCE_STAMPS_H

#include "Snapshot.h"
#include "mlir/IR/Diagnostics.h"

namespace etymon {

/// Gives each op of a snapshot a location that no other has, its stamp. Passes
/// copy locations onto the ops that they make, so afterwards the stamps tell
/// what came from what. A location that is unique already serves as it is; any
/// other is wrapped in an opaque one that falls back to it.
class Stamps {
public:
  explicit Stamps(const Snapshot &snapshot);

  mlir::Location get(Snapshot::Index index) const { return stamps[index]; }
  /// Returns the op that `loc` itself stamps, or `kNone`.
  Snapshot::Index match(mlir::Location loc) const {
    return indices.lookup_or(loc, Snapshot::kNone);
  }

private:
  std::vector<mlir::Location> stamps;
  llvm::DenseMap<mlir::Location, Snapshot::Index> indices;
  /// Takes the stamps out of diagnostics before other handlers see them.
  std::optional<mlir::ScopedDiagnosticHandler> handler;
};

/// Returns `loc` without the opaque stamps of any snapshot.
mlir::Location removeStamps(mlir::Location loc);

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_STAMPS_H
