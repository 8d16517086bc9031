//===- FillLocations.h - Origins for new ops that have none ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_TRACKING_FILLLOCATIONS_H
#define ETYMON_LIB_PROVENANCE_TRACKING_FILLLOCATIONS_H

#include "IR/OriginReader.h"
#include "OpMatching.h"

namespace etymon {

/// Gives each new op without an origin those of an op that it feeds, sits in or
/// reads, in that order of preference. The stamps must be gone.
void fillLocations(const Snapshot &snapshot, const Stamps &stamps,
                   const OpMatching &matching, const OriginReader &reader);

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_TRACKING_FILLLOCATIONS_H
