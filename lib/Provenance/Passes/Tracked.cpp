//===- Tracked.cpp - A pass that tracks the passes in it ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "InnerPipeline.h"
#include "Tracking/TrackingScope.h"
#include "etymon/Provenance/Passes.h"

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
    return parseInnerPipeline(pipeline, passes, errorHandler);
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    passes.getDependentDialects(registry);
    observeActionsOf(registry);
  }

  LogicalResult initialize(MLIRContext *) override {
    inner.reset();
    return success();
  }

  void runOnOperation() override {
    if (!inner) {
      inner.emplace(&getContext(), passes);
      inner->getManager().addInstrumentation(
          createTracker({trace ? &llvm::errs() : nullptr}));
    }
    if (failed(inner->run(this, getOperation(), getAnalysisManager())))
      signalPassFailure();
    markAllAnalysesPreserved();
  }

private:
  Option<std::string> pipeline{*this, "pipeline",
                               llvm::cl::desc("The passes to run")};
  Option<bool> trace{*this, "trace", llvm::cl::init(false),
                     llvm::cl::desc("Print why each origin went where it did")};
  OpPassManager passes;
  /// Kept from one op to the next, since passes are slow to initialize.
  std::optional<InnerPipeline> inner;
};
} // namespace

std::unique_ptr<Pass> etymon::createTrackedPass(std::unique_ptr<Pass> pass) {
  return std::make_unique<Tracked>(std::move(pass));
}
