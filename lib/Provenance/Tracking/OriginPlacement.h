//===- OriginPlacement.h - Which origins are on which kind of op ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_TRACKING_ORIGINPLACEMENT_H
#define ETYMON_LIB_PROVENANCE_TRACKING_ORIGINPLACEMENT_H

#include "PassDiff.h"

namespace etymon {

/// How well an origin is placed. Each level implies those before it. A constant
/// or an empty tensor accounts for an origin, but does none of its work. A
/// helper does a little.
enum class Placement : uint8_t {
  Nowhere,
  OnUnusedOp,
  Accounted,
  OnHelper,
  OnWorkingOp
};

/// An origin, and an op of the snapshot whose whole location it is, if one is
/// known.
struct OriginRef {
  mlir::Location loc;
  Snapshot::Index op;
};

/// Knows how well each origin is placed after a pass. Most ops have one origin
/// and stay as they were, and those take no search and no look at the IR.
class OriginPlacement {
public:
  /// The stamps must be gone from the IR.
  explicit OriginPlacement(const PassDiff &diff);

  void add(OriginRef origin, mlir::Operation *holder) {
    add(origin, getLevel(holder));
  }
  void add(OriginRef origin, Placement level);
  Placement get(OriginRef origin) const;

private:
  Placement getLevel(mlir::Operation *op) const;
  Snapshot::Index getGroup(OriginRef origin) const;

  const Stamps &stamps;
  const OpMatching &matching;
  const OriginReader &reader;
  /// For the origins that are the whole location of some op, by their group.
  std::vector<Placement> byGroup;
  llvm::DenseMap<mlir::Location, Placement> others;
  /// The locations that were taken apart, for each level.
  std::array<llvm::DenseSet<mlir::Location>, 5> seen;
};

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_TRACKING_ORIGINPLACEMENT_H
