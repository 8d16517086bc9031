//===- Tracking.h - Keeping origins through a rewrite ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_PROVENANCE_TRACKING_H
#define ETYMON_PROVENANCE_TRACKING_H

#include "mlir/IR/Operation.h"

namespace etymon {

/// Runs `rewrite`, which may change anything under `root`, and then repairs
/// the locations there, whether it failed or not:
///
///  - the origins of an op that was folded, merged or replaced go to the op
///    that now does its work, after that op's own;
///  - a value mark is kept only on the op itself or its exact replacement;
///  - a new op without a location gets the primary origin of the op that it
///    sits in, or else of one that it feeds;
///  - an origin with no path to an output that is on no op any more is recorded
///    in its function, as removed by `name`.
///
/// During `rewrite`, locations are opaque stand-ins that `getOrigins` and
/// diagnostics see through.
mlir::LogicalResult
trackOrigins(mlir::Operation *root, llvm::StringRef name,
             llvm::function_ref<mlir::LogicalResult()> rewrite);

} // namespace etymon

#endif // ETYMON_PROVENANCE_TRACKING_H
