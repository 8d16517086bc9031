//===- Units.h - What tracking and the audit count ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_UNITS_H
#define ETYMON_LIB_PROVENANCE_UNITS_H

#include "Snapshot.h"

namespace etymon {

/// Reads the units of provenance in a location. These are its origins. In IR
/// that has no origin at all, they are the plain locations of ops that do work,
/// and the parts of those that are fusions.
class Units {
public:
  explicit Units(const Snapshot &snapshot);

  bool areOrigins() const { return hasOrigins; }
  /// Returns the units of an op at `loc`, the primary one first.
  llvm::SmallVector<mlir::Location, 2> get(mlir::Location loc,
                                           bool doesWork) const;
  /// Returns the primary unit, or null.
  mlir::LocationAttr getPrimary(mlir::Location loc, bool doesWork) const;
  /// Calls `visit` on each location that `loc` keeps alive as a unit, which for
  /// plain locations is every part. Parts in `seen` are skipped, and added.
  void forEachHeld(mlir::Location loc, llvm::DenseSet<mlir::Location> &seen,
                   llvm::function_ref<void(mlir::Location)> visit) const;

private:
  bool hasOrigins;
};

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_UNITS_H
