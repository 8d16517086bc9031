//===- Actions.h - Watching passes and patterns as they run ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_TRACKING_ACTIONS_H
#define ETYMON_LIB_PROVENANCE_TRACKING_ACTIONS_H

#include "mlir/IR/Action.h"

namespace etymon {

/// Sees the actions of this thread while it lives, unless a later observer of
/// the same role does. The context must have the handler that `observeActions`
/// installs.
class ActionObserver {
public:
  enum class Role : uint8_t { Tracking, Audit };

  explicit ActionObserver(Role role);
  ActionObserver(const ActionObserver &) = delete;
  ActionObserver &operator=(const ActionObserver &) = delete;
  virtual ~ActionObserver();

  /// Each of these must call `run`. The first is given the op that the pass
  /// runs on, and the second the op that the pattern is tried on.
  virtual void observePass(mlir::Operation *root,
                           llvm::function_ref<void()> run) {
    run();
  }
  virtual void observePattern(mlir::Operation *op,
                              const mlir::tracing::Action &action,
                              llvm::function_ref<void()> run) = 0;

private:
  Role role;
  ActionObserver *outer;
};

/// Calls `observeActions` on each context that takes `registry`, before any
/// thread starts. This is how a pass asks for it.
void observeActionsOf(mlir::DialectRegistry &registry);

/// The name of the pattern of `action` as MLIR prints it, which is quick to
/// get.
llvm::StringRef getRawPatternName(const mlir::tracing::Action &action);
/// The same for people. It is empty if the pattern has no name of its own.
std::string tidyPatternName(llvm::StringRef raw);

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_TRACKING_ACTIONS_H
