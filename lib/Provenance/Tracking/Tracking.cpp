//===- Tracking.cpp - Keeping origins through passes ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Provenance/Tracking.h"

#include "IR/Record.h"
#include "PassNames.h"
#include "TrackingScope.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace etymon;

namespace {
/// The pass manager calls these hooks one at a time.
class Tracker : public PassInstrumentation {
public:
  explicit Tracker(const TrackingOptions &options) : options(options) {}

  void runBeforePass(Pass *pass, Operation *op) override {
    // The first of these passes sets origins, and the second only reads them.
    StringRef name = getPassName(*pass);
    if (onlyRunsOthers(*pass) || swapsLocations(*pass) ||
        name == "etymon-attach-provenance" ||
        name == "etymon-verify-provenance" || TrackingScope::find(pass, op))
      return;
    Running &running = scopes[{pass, op}];
    running.workspace = idle.empty()
                            ? std::make_unique<TrackingScope::Workspace>()
                            : idle.pop_back_val();
    running.workspace->options = options;
    running.scope =
        std::make_unique<TrackingScope>(op, name, pass, *running.workspace);
  }

  void runAfterPass(Pass *pass, Operation *op) override {
    finish(pass, op, /*hasSucceeded=*/true);
  }
  void runAfterPassFailed(Pass *pass, Operation *op) override {
    finish(pass, op, /*hasSucceeded=*/false);
  }

private:
  void finish(Pass *pass, Operation *op, bool hasSucceeded) {
    // The record of a module holds lines of the functions that are gone.
    if (aroundStripped.erase(op))
      op->setLoc(dropRecords(op->getLoc()));
    auto found = scopes.find({pass, op});
    if (found == scopes.end()) {
      if (hasSucceeded && onlyRunsOthers(*pass) &&
          !TrackingScope::isInsideOne(op))
        reviveSharedOrigins(op);
      return;
    }
    found->second.scope->finish(hasSucceeded);
    if (found->second.scope->hasStripped() && op->getParentOp())
      aroundStripped.insert(op->getParentOp());
    idle.push_back(std::move(found->second.workspace));
    scopes.erase(found);
  }

  struct Running {
    std::unique_ptr<TrackingScope::Workspace> workspace;
    std::unique_ptr<TrackingScope> scope;
  };

  TrackingOptions options;
  DenseMap<std::pair<Pass *, Operation *>, Running> scopes;
  SmallVector<std::unique_ptr<TrackingScope::Workspace>> idle;
  /// The parents of the ops that a nested pipeline has stripped.
  DenseSet<Operation *> aroundStripped;
};
} // namespace

std::unique_ptr<PassInstrumentation>
etymon::createTracker(const TrackingOptions &options) {
  return std::make_unique<Tracker>(options);
}

void etymon::enableTracking(PassManager &pm, const TrackingOptions &options) {
  observeActions(*pm.getContext());
  pm.addInstrumentation(createTracker(options));
}

LogicalResult etymon::trackOrigins(Operation *root, StringRef name,
                                   function_ref<LogicalResult()> rewrite,
                                   const TrackingOptions &options) {
  TrackingScope::Workspace workspace;
  workspace.options = options;
  TrackingScope scope(root, name, /*pass=*/nullptr, workspace);
  LogicalResult result = rewrite();
  scope.finish(succeeded(result));
  return result;
}
