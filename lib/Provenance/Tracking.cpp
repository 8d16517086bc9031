//===- Tracking.cpp - Keeping origins through passes ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Provenance/Tracking.h"

#include "InnerPipeline.h"
#include "Record.h"
#include "Step.h"
#include "mlir/Pass/PassInstrumentation.h"

using namespace mlir;
using namespace etymon;

namespace {
/// The pass manager calls these hooks one at a time.
class Tracker : public PassInstrumentation {
public:
  void runBeforePass(Pass *pass, Operation *op) override {
    // The first of these passes sets origins, and the second only reads them.
    StringRef name = getPassName(*pass);
    if (onlyRunsOthers(*pass) || name == "etymon-attach-provenance" ||
        name == "etymon-verify-provenance" || Step::find(pass, op))
      return;
    Running &running = steps[{pass, op}];
    running.workspace = idle.empty() ? std::make_unique<Step::Workspace>()
                                     : idle.pop_back_val();
    running.step = std::make_unique<Step>(op, name, pass, *running.workspace);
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
    auto found = steps.find({pass, op});
    if (found == steps.end())
      return;
    found->second.step->finish(hasSucceeded);
    if (found->second.step->hasStripped() && op->getParentOp())
      aroundStripped.insert(op->getParentOp());
    idle.push_back(std::move(found->second.workspace));
    steps.erase(found);
  }

  struct Running {
    std::unique_ptr<Step::Workspace> workspace;
    std::unique_ptr<Step> step;
  };

  DenseMap<std::pair<Pass *, Operation *>, Running> steps;
  SmallVector<std::unique_ptr<Step::Workspace>> idle;
  /// The parents of the ops that a nested pipeline has stripped.
  DenseSet<Operation *> aroundStripped;
};
} // namespace

std::unique_ptr<PassInstrumentation> etymon::createTracker() {
  return std::make_unique<Tracker>();
}

void etymon::enableTracking(PassManager &pm) {
  PatternLog::install(*pm.getContext());
  pm.addInstrumentation(createTracker());
}

LogicalResult etymon::trackOrigins(Operation *root, StringRef name,
                                   function_ref<LogicalResult()> rewrite) {
  Step::Workspace workspace;
  Step step(root, name, /*pass=*/nullptr, workspace);
  LogicalResult result = rewrite();
  step.finish(succeeded(result));
  return result;
}
