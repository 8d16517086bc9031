//===- Tracking.cpp - Keeping origins through passes ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Provenance/Tracking.h"

#include "InnerPipeline.h"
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
    steps[{pass, op}] = std::make_unique<Step>(op, name, pass);
  }

  void runAfterPass(Pass *pass, Operation *op) override {
    auto found = steps.find({pass, op});
    if (found == steps.end())
      return;
    found->second->finish();
    steps.erase(found);
  }

  void runAfterPassFailed(Pass *pass, Operation *op) override {
    runAfterPass(pass, op);
  }

private:
  DenseMap<std::pair<Pass *, Operation *>, std::unique_ptr<Step>> steps;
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
  Step step(root, name, /*pass=*/nullptr);
  LogicalResult result = rewrite();
  step.finish();
  return result;
}
