//===- InnerPipeline.h - Passes that a pass runs and watches --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_PASSES_INNERPIPELINE_H
#define ETYMON_LIB_PROVENANCE_PASSES_INNERPIPELINE_H

#include "mlir/Pass/PassManager.h"

namespace etymon {

/// Parses `text` into `passes`, in place of what they held.
mlir::LogicalResult parseInnerPipeline(
    llvm::StringRef text, mlir::OpPassManager &passes,
    llvm::function_ref<mlir::LogicalResult(const llvm::Twine &)> errorHandler);

/// Runs passes from within a pass. Unlike a dynamic pipeline, it can have
/// instrumentations of its own. Those of the outer pass manager see each pass
/// too.
class InnerPipeline {
public:
  InnerPipeline(mlir::MLIRContext *context, const mlir::OpPassManager &passes);

  mlir::PassManager &getManager() { return manager; }
  /// `analyses` are those that `parent` has for `op`. They are invalidated, and
  /// the IR is verified, so `parent` may mark all analyses as preserved.
  mlir::LogicalResult run(mlir::Pass *parent, mlir::Operation *op,
                          mlir::AnalysisManager analyses);

private:
  class Relay;

  mlir::PassManager manager;
  mlir::PassInstrumentor *outer = nullptr;
};

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_PASSES_INNERPIPELINE_H
