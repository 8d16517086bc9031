//===- Repair.h - Locations that account for each op ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_REPAIR_H
#define ETYMON_LIB_PROVENANCE_REPAIR_H

#include "PatternLog.h"

namespace etymon {

/// Replaces the stamps under the root of `snapshot`, after the pass `passName`,
/// as `trackOrigins` describes. With `hasInnerSteps`, the pass ran others that
/// were tracked, and what those accounted for is left as it is.
void repairLocations(const Snapshot &snapshot, const Stamps &stamps,
                     PatternLog &patterns, llvm::StringRef passName,
                     bool hasInnerSteps);

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_REPAIR_H
