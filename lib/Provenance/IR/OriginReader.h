//===- OriginReader.h - What tracking and the audit count -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_IR_ORIGINREADER_H
#define ETYMON_LIB_PROVENANCE_IR_ORIGINREADER_H

#include "mlir/IR/Location.h"
#include "llvm/ADT/DenseSet.h"

namespace etymon {

bool holdsOrigin(mlir::Location loc);

/// Reads the origins that tracking keeps and the audit counts. In IR that has
/// no origin at all, the plain locations of ops that do work stand in for them,
/// as do the parts of those that are fusions.
class OriginReader {
public:
  explicit OriginReader(bool hasOrigins) : hasOrigins(hasOrigins) {}

  /// Whether they are real origins.
  bool areOrigins() const { return hasOrigins; }
  /// Returns the origins of an op at `loc`, the primary one first.
  llvm::SmallVector<mlir::Location, 2> get(mlir::Location loc,
                                           bool doesWork) const;
  /// Returns the primary origin, or null.
  mlir::LocationAttr getPrimary(mlir::Location loc, bool doesWork) const;
  /// Calls `visit` on each location that `loc` keeps alive as an origin, which
  /// for plain locations is every part. Parts in `seen` are skipped, and added.
  void forEachHeld(mlir::Location loc, llvm::DenseSet<mlir::Location> &seen,
                   llvm::function_ref<void(mlir::Location)> visit) const;

private:
  bool hasOrigins;
};

/// The origins that some locations keep alive.
class OriginSet {
public:
  explicit OriginSet(const OriginReader &reader) : reader(reader) {}
  void add(mlir::Location loc);
  bool contains(mlir::Location origin) const;

private:
  const OriginReader &reader;
  llvm::DenseSet<mlir::Location> seen, origins;
  /// The call sites among plain locations, by their callees.
  llvm::DenseMap<mlir::Location, llvm::SmallVector<mlir::Location, 1>> calls;
};

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_IR_ORIGINREADER_H
