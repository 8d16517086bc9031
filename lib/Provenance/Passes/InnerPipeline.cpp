//===- InnerPipeline.cpp - Passes that a pass runs and watches ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "InnerPipeline.h"

#include "mlir/Pass/Pass.h"
#include "llvm/Support/Threading.h"

using namespace mlir;
using namespace etymon;

LogicalResult etymon::parseInnerPipeline(
    StringRef text, OpPassManager &passes,
    function_ref<LogicalResult(const Twine &)> errorHandler) {
  std::string message;
  llvm::raw_string_ostream os(message);
  passes.clear();
  if (failed(parsePassPipeline(text, passes, os)))
    return errorHandler(message);
  return success();
}

/// Tells the outer instrumentations about the inner passes.
class InnerPipeline::Relay : public PassInstrumentation {
public:
  explicit Relay(PassInstrumentor *const &outer) : outer(outer) {}

  void runBeforePipeline(std::optional<OperationName> name,
                         const PipelineParentInfo &parent) override {
    if (outer)
      outer->runBeforePipeline(name, parent);
  }
  void runAfterPipeline(std::optional<OperationName> name,
                        const PipelineParentInfo &parent) override {
    if (outer)
      outer->runAfterPipeline(name, parent);
  }
  void runBeforePass(Pass *pass, Operation *op) override {
    if (outer)
      outer->runBeforePass(pass, op);
  }
  void runAfterPass(Pass *pass, Operation *op) override {
    if (outer)
      outer->runAfterPass(pass, op);
  }
  void runAfterPassFailed(Pass *pass, Operation *op) override {
    if (outer)
      outer->runAfterPassFailed(pass, op);
  }

private:
  PassInstrumentor *const &outer;
};

InnerPipeline::InnerPipeline(MLIRContext *context, const OpPassManager &passes)
    : manager(context) {
  static_cast<OpPassManager &>(manager) = passes;
  manager.addInstrumentation(std::make_unique<Relay>(outer));
}

LogicalResult InnerPipeline::run(Pass *parent, Operation *op,
                                 AnalysisManager analyses) {
  outer = analyses.getPassInstrumentor();
  PassInstrumentation::PipelineParentInfo info = {llvm::get_threadid(), parent};
  Relay relay(outer);
  relay.runBeforePipeline(std::nullopt, info);
  LogicalResult result = manager.run(op);
  relay.runAfterPipeline(std::nullopt, info);
  analyses.invalidate({});
  return result;
}
