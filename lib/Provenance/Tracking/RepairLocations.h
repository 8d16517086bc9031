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
  /// May be null.
  llvm::raw_ostream *trace;
};

/// Replaces the stamps under the root of `snapshot` after a pass, as
/// `trackOrigins` describes. Take `canonicalize` and `cse` as one pass:
///
///   %a = negf %x     loc(a)
///   %b = negf %a     loc(b)
///   %c = exp %b      loc(c)       %c = exp %x      loc(c)
///   %d = exp %x      loc(d)  ->
///   %e = sin %x      loc(e)
///   %f = addf %c, %d loc(f)       %f = addf %c, %c loc(f)
///
/// 1. `OpMatching` finds the facts: `c` and `f` survive, and no new op has the
///    stamp of `a`, `b`, `d` or `e`.
/// 2. `ReplacementAnalysis` goes from users to producers. `f` is unchanged but
///    for its second operand, so `c` replaced `d`. `c` no longer reads
///    `b`, so it does that op's work, and receives `b` and with it `a`. `e` was
///    dead, and has no receiver.
/// 3. `restoreLocations` takes the stamps away.
/// 4. `OriginTransfers` fuses the origins onto their receivers, which leaves
///    `exp` at `fused[c, d, a, b]`.
/// 5. `fillLocations` gives origins to new ops that have none.
/// 6. `recordPass` writes the moves, and that `e` is dead, into the location of
///    the function.
void repairLocations(const Snapshot &snapshot, const Stamps &stamps,
                     PatternLog &patterns, const PassInfo &pass);

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_TRACKING_REPAIRLOCATIONS_H
