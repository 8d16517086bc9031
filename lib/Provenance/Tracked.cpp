//===- Tracked.cpp - A pass that tracks the passes in it ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Provenance/Passes.h"
#include "etymon/Provenance/Tracking.h"
#include "mlir/Pass/PassManager.h"

namespace etymon {
#define GEN_PASS_DEF_TRACKEDPASS
#include "etymon/Provenance/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;

namespace {
class Tracked : public etymon::impl::TrackedPassBase<Tracked> {
public:
  Tracked() = default;
  Tracked(const Tracked &other)
      : TrackedPassBase(other), passes(other.passes) {}
  explicit Tracked(std::unique_ptr<Pass> pass) {
    // The option is kept in step so that the pipeline prints and parses back.
    std::string text;
    llvm::raw_string_ostream os(text);
    pass->printAsTextualPipeline(os);
    pipeline = text;
    passes.addPass(std::move(pass));
  }

  LogicalResult initializeOptions(
      StringRef options,
      function_ref<LogicalResult(const Twine &)> errorHandler) override {
    if (failed(TrackedPassBase::initializeOptions(options, errorHandler)))
      return failure();
    std::string message;
    llvm::raw_string_ostream os(message);
    passes.clear();
    if (failed(parsePassPipeline(pipeline, passes, os)))
      return errorHandler(message);
    return success();
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    passes.getDependentDialects(registry);
  }

  void runOnOperation() override {
    StringRef name = pipeline;
    if (passes.size() == 1 && !passes.begin()->getArgument().empty())
      name = passes.begin()->getArgument();
    auto run = [&] { return runPipeline(passes, getOperation()); };
    if (failed(trackOrigins(getOperation(), name, run)))
      signalPassFailure();
  }

private:
  Option<std::string> pipeline{*this, "pipeline",
                               llvm::cl::desc("The passes to run")};
  OpPassManager passes;
};
} // namespace

std::unique_ptr<Pass> etymon::createTrackedPass(std::unique_ptr<Pass> pass) {
  return std::make_unique<Tracked>(std::move(pass));
}
