//===- CompareDumps.h - What a pass did between two dumps -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_DUMPS_COMPAREDUMPS_H
#define ETYMON_LIB_PROVENANCE_DUMPS_COMPAREDUMPS_H

#include "Audit/Report.h"
#include "Outline.h"

namespace etymon {

/// What the audit has put down to passes that another one ran.
struct Reported {
  void add(const Reported &other) {
    origins.insert_range(other.origins);
    opNames.insert_range(other.opNames);
  }

  llvm::DenseSet<mlir::Location> origins;
  /// Of ops without an origin.
  llvm::DenseSet<mlir::StringAttr> opNames;
};

struct CompareOptions {
  /// Whether the first dump has only some of the op's units.
  bool isPartial;
  /// Makes the entry for an origin, or for an op that feeds it.
  llvm::function_ref<Finding(llvm::StringRef op, llvm::StringRef function,
                             mlir::LocationAttr origin)>
      makeFinding;
  /// Is told of each origin that is gone: "lost", "dead" or "undecided".
  llvm::function_ref<void(mlir::Location origin, llvm::StringRef verdict)>
      notifyGone;
};

/// Adds to `report` what the pass between two dumps of one op did, as the audit
/// in process would. What `reported` has is left out, and the rest is added to
/// it.
void compareDumps(OutlineRef before, OutlineRef after,
                  const CompareOptions &options, Reported &reported,
                  PassReport &report);

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_DUMPS_COMPAREDUMPS_H
