//===- Blame.h - Which part of a pass dropped an origin -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_AUDIT_BLAME_H
#define ETYMON_LIB_PROVENANCE_AUDIT_BLAME_H

#include "IR/OriginReader.h"
#include "Tracking/Actions.h"

namespace etymon {

/// What a pattern or a transform op removed and built. A later entry replaces
/// an earlier one.
class Culprits {
public:
  void noteRemoved(mlir::Location origin, llvm::StringRef culprit);
  void noteBuilt(mlir::Operation *op, llvm::StringRef culprit);

  /// Each returns an empty string if there is none.
  std::string forOrigin(mlir::Location origin) const;
  std::string forOp(mlir::Operation *op) const;

private:
  llvm::DenseMap<mlir::Location, std::string> removed;
  /// With the name, since the address of an erased op is used again.
  llvm::DenseMap<std::pair<mlir::Operation *, mlir::OperationName>, std::string>
      built;
};

/// Watches a pass on this thread. MLIR tells neither whether a pattern matched
/// nor when a transform op is done, so this looks at the IR after each. That
/// takes time, and past a bound it names nothing more.
class Blame : ActionObserver {
public:
  Blame(mlir::Operation *root, llvm::StringRef pass, OriginReader reader);

  Culprits patterns, transforms;

private:
  // This is in BlameTransforms.cpp.
  void observePass(mlir::Operation *op,
                   llvm::function_ref<void()> run) override;
  void observePattern(mlir::Operation *op, const mlir::tracing::Action &action,
                      llvm::function_ref<void()> run) override;

  mlir::Operation *root;
  OriginReader reader;
  bool awaitsTransforms;
  /// How many more ops may be looked at.
  int64_t budget = 200'000'000;
};

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_AUDIT_BLAME_H
