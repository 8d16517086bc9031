//===- Trace.h - Why each origin went where it did ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_TRACKING_TRACE_H
#define ETYMON_LIB_PROVENANCE_TRACKING_TRACE_H

#include "FillLocations.h"
#include "OriginTransfers.h"

namespace etymon {

/// Tells what became of each op that a pass removed, and where each new op got
/// its origins. The repair must be complete.
void writeTrace(const PassDiff &diff, const OriginTransfers &transfers,
                llvm::ArrayRef<FilledOp> filled, const PatternLog &patterns,
                llvm::raw_ostream &os);

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_TRACKING_TRACE_H
