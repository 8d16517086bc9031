//===- TrackingScope.h - One tracked rewrite ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_TRACKING_TRACKINGSCOPE_H
#define ETYMON_LIB_PROVENANCE_TRACKING_TRACKINGSCOPE_H

#include "PatternLog.h"
#include "etymon/Provenance/Tracking.h"

namespace mlir {
class Pass;
class PassInstrumentation;
} // namespace mlir

namespace etymon {

/// Tracks what happens under a root from now until `finish`. Scopes may nest,
/// as when a pass runs a pipeline, and may run on several threads at once.
class TrackingScope {
public:
  /// What one scope leaves for the next to use.
  struct Workspace {
    Snapshot::Storage storage;
    Stamps::Pool pool;
    TrackingOptions options;
  };

  /// `pass` only tells scopes apart, and may be null.
  TrackingScope(mlir::Operation *root, llvm::StringRef name,
                const mlir::Pass *pass, Workspace &workspace);
  ~TrackingScope();

  /// Returns the scope that is tracking `pass` on `root`, or null.
  static TrackingScope *find(const mlir::Pass *pass, mlir::Operation *root);

  /// Whether a scope other than `except` is tracking `op`.
  static bool isInsideOne(mlir::Operation *op,
                          const TrackingScope *except = nullptr);

  /// Repairs the locations, unless that is done.
  void finish(bool hasSucceeded);

  /// Whether the pass, or one that it ran, removed all locations on purpose.
  /// None is then put back.
  bool hasStripped() const { return isStripped; }

private:
  struct State {
    State(mlir::Operation *root, Workspace &workspace)
        : snapshot(root, std::move(workspace.storage)),
          stamps(snapshot, workspace.pool), patterns(snapshot, stamps) {}

    Snapshot snapshot;
    Stamps stamps;
    PatternLog patterns;
  };

  bool wasStrippedByPass() const;

  mlir::Operation *root;
  mlir::Location rootLoc;
  std::string name;
  const mlir::Pass *pass;
  Workspace &workspace;
  bool hasInnerPasses = false;
  bool isStripped = false;
  std::optional<State> state;
};

/// Returns an instrumentation that makes a scope of each pass.
std::unique_ptr<mlir::PassInstrumentation>
createTracker(const TrackingOptions &options);

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_TRACKING_TRACKINGSCOPE_H
