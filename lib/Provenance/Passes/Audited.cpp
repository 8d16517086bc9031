//===- Audited.cpp - A pass that audits the passes in it ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "InnerPipeline.h"
#include "Tracking/Actions.h"
#include "etymon/Provenance/Audit.h"
#include "etymon/Provenance/Passes.h"

namespace etymon {
#define GEN_PASS_DEF_AUDITEDPASS
#include "etymon/Provenance/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;

namespace {
class Audited : public etymon::impl::AuditedPassBase<Audited> {
public:
  Audited() = default;
  Audited(const Audited &other)
      : AuditedPassBase(other), passes(other.passes) {}

  LogicalResult initializeOptions(
      StringRef options,
      function_ref<LogicalResult(const Twine &)> errorHandler) override {
    if (failed(AuditedPassBase::initializeOptions(options, errorHandler)))
      return failure();
    return parseInnerPipeline(pipeline, passes, errorHandler);
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    passes.getDependentDialects(registry);
    observeActionsOf(registry);
  }

  void runOnOperation() override {
    Operation *op = getOperation();
    auto fail = [&](const Twine &message) {
      emitError(op->getLoc(), message);
      signalPassFailure();
    };
    if (op->getParentOp())
      return fail("etymon-audited writes one report, so it must run on the "
                  "top-level op; nest the passes inside it instead");

    Audit audit;
    if (!baseline.empty())
      if (llvm::Error error = audit.readBaseline(baseline))
        return fail(toString(std::move(error)));
    InnerPipeline inner(&getContext(), passes);
    audit.watch(inner.getManager());
    if (failed(inner.run(this, op, getAnalysisManager())))
      signalPassFailure();
    markAllAnalysesPreserved();
    audit.printSummary(llvm::errs(), listsAll);
    if (!output.empty())
      if (llvm::Error error = audit.save(output))
        return fail(toString(std::move(error)));
    if ((strict || !baseline.empty()) && !audit.isClean())
      fail("the audit has findings");
  }

private:
  Option<std::string> pipeline{*this, "pipeline",
                               llvm::cl::desc("The passes to run")};
  Option<std::string> output{*this, "output",
                             llvm::cl::desc("Write the report here, as JSON")};
  Option<bool> strict{*this, "strict", llvm::cl::init(false),
                      llvm::cl::desc("Fail if there is a finding")};
  Option<std::string> baseline{
      *this, "baseline",
      llvm::cl::desc("Fail on a finding that this report lacks")};
  Option<bool> listsAll{
      *this, "all", llvm::cl::init(false),
      llvm::cl::desc("List every finding, and the dead origins")};
  OpPassManager passes;
};
} // namespace
