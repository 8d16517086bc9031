//===- Filling.h - Origins for new ops that have none ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_FILLING_H
#define ETYMON_LIB_PROVENANCE_FILLING_H

#include "Remains.h"
#include "Units.h"

namespace etymon {

/// Gives each new op without a unit those of an op that it feeds, sits in or
/// reads, in that order of preference. The stamps must be gone.
void fillLocations(const Snapshot &snapshot, const Stamps &stamps,
                   const Remains &remains, const Units &units);

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_FILLING_H
