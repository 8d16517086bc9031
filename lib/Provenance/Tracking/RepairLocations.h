//===- RepairLocations.h - Locations that account for each op -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_TRACKING_REPAIRLOCATIONS_H
#define ETYMON_LIB_PROVENANCE_TRACKING_REPAIRLOCATIONS_H

#include "PatternLog.h"

namespace etymon {

struct PassInfo {
  llvm::StringRef name;
  /// Whether the pass succeeded, so that the IR can be analysed.
  bool isValid;
  /// Whether it ran other tracked passes. What those accounted for is left as
  /// it is.
  bool hasInnerPasses;
};

/// Replaces the stamps under the root of `snapshot` after a pass, as
/// `trackOrigins` describes.
void repairLocations(const Snapshot &snapshot, const Stamps &stamps,
                     PatternLog &patterns, const PassInfo &pass);

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_TRACKING_REPAIRLOCATIONS_H
