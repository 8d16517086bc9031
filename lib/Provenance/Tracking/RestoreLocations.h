//===- RestoreLocations.h - Real locations in place of stamps -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_TRACKING_RESTORELOCATIONS_H
#define ETYMON_LIB_PROVENANCE_TRACKING_RESTORELOCATIONS_H

#include "OpMatching.h"

namespace etymon {

/// Puts the real locations back under the root of `snapshot`. A copy of a
/// location loses its value marks, and its record unless it is on a function or
/// a module.
void restoreLocations(const Snapshot &snapshot, const Stamps &stamps,
                      const OpMatching &matching);

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_TRACKING_RESTORELOCATIONS_H
