//===- Recording.h - Writing down what a pass did -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_RECORDING_H
#define ETYMON_LIB_PROVENANCE_RECORDING_H

#include "Bequests.h"

namespace etymon {

/// Extends the records of the functions with dead origins and history, and
/// keeps those that the pass dropped. The bequests must have been applied.
void recordPass(const Aftermath &after, const Bequests &bequests,
                const PatternLog &patterns);

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_RECORDING_H
