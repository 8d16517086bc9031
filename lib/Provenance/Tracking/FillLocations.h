//===- FillLocations.h - Origins for new ops that have none ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_TRACKING_FILLLOCATIONS_H
#define ETYMON_LIB_PROVENANCE_TRACKING_FILLLOCATIONS_H

#include "PassDiff.h"

namespace etymon {

struct FilledOp {
  mlir::Operation *op;
  /// Where it got its origins, in words.
  const char *source;
};

/// Gives origins to each new op that has none: those of the op in whose body it
/// or its model was, or else of an op that it feeds, sits in or reads, in that
/// order of preference. The stamps must be gone.
llvm::SmallVector<FilledOp> fillLocations(const PassDiff &diff);

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_TRACKING_FILLLOCATIONS_H
