//===- RecordPass.h - Writing down what a pass did ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_TRACKING_RECORDPASS_H
#define ETYMON_LIB_PROVENANCE_TRACKING_RECORDPASS_H

#include "OriginTransfers.h"

namespace etymon {

/// Extends the records of the functions with dead origins and history, and
/// keeps those that the pass dropped. The transfers must have been applied.
void recordPass(const PassDiff &diff, const OriginTransfers &transfers,
                const PatternLog &patterns);

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_TRACKING_RECORDPASS_H
