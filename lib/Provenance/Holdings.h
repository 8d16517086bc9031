//===- Holdings.h - Which units are on which kind of op -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_HOLDINGS_H
#define ETYMON_LIB_PROVENANCE_HOLDINGS_H

#include "Aftermath.h"

namespace etymon {

/// How well a unit is placed. Each level implies those before it. A constant or
/// an empty tensor accounts for a unit, but does none of its work.
enum class Held : uint8_t { Nowhere, OnUnusedOp, Accounted, OnWorkingOp };

/// A unit, and an op of the snapshot whose whole location it is, if one is
/// known.
struct UnitRef {
  mlir::Location loc;
  Snapshot::Index op;
};

/// Knows how well each unit is placed after a pass. Most ops have one origin
/// and stay as they were, and those take no search and no look at the IR.
class Holdings {
public:
  /// The stamps must be gone from the IR.
  explicit Holdings(const Aftermath &after);

  void add(UnitRef unit, mlir::Operation *holder) {
    add(unit, getLevel(holder));
  }
  void add(UnitRef unit, Held level);
  Held get(UnitRef unit) const;

private:
  Held getLevel(mlir::Operation *op) const;
  Snapshot::Index getGroup(UnitRef unit) const;

  const Stamps &stamps;
  const Remains &remains;
  const Units &units;
  /// For the origins that are the whole location of some op, by their group.
  std::vector<Held> byGroup;
  llvm::DenseMap<mlir::Location, Held> others;
  /// The locations that were taken apart, for each level.
  std::array<llvm::DenseSet<mlir::Location>, 4> seen;
};

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_HOLDINGS_H
