//===- Tracking.h - Keeping origins through passes ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_PROVENANCE_TRACKING_H
#define ETYMON_PROVENANCE_TRACKING_H

#include "mlir/IR/Operation.h"

namespace mlir {
class PassManager;
} // namespace mlir

namespace etymon {

/// Registers Etymon's action handler with `context`, unless that has one. No
/// pass may be running in it. The handler lets the history and the audit name
/// patterns. It also shows each pass an adopted location as it was, so that a
/// pass that reads locations makes the same code with and without origins.
///
/// Tracking, the audit and `etymon-attach-provenance` all call this.
void observeActions(mlir::MLIRContext &context);

struct TrackingOptions {
  /// Where to say, after each pass, why each origin went where it did.
  llvm::raw_ostream *trace = nullptr;
};

/// Tracks each pass that `pm` runs, at any depth, as `trackOrigins` does.
void enableTracking(mlir::PassManager &pm, const TrackingOptions &options = {});

/// Runs `rewrite`, which may change anything under `root`, and then repairs
/// the locations there, whether it failed or not. If it succeeds, it must leave
/// valid IR.
///
///  - the origins of an op that was folded, merged or replaced go to the op
///    that now does its work, after that op's own, and the history says so;
///  - a value mark is kept only on the op itself or its exact replacement;
///  - a new op without an origin gets those of the op that it replaces, or else
///    of one that it feeds, sits in or reads;
///  - an origin whose last op was erased or cut off from the outputs, and whose
///    work no op does, is recorded in its function as removed by `name`.
///
/// If no op under `root` has an origin, plain locations are kept in this way.
/// If `rewrite` strips all locations, that of `root` too, none is put back.
///
/// During `rewrite`, an op may have a stand-in for its location, which
/// `getOrigins` and diagnostics see through.
mlir::LogicalResult
trackOrigins(mlir::Operation *root, llvm::StringRef name,
             llvm::function_ref<mlir::LogicalResult()> rewrite,
             const TrackingOptions &options = {});

} // namespace etymon

#endif // ETYMON_PROVENANCE_TRACKING_H
