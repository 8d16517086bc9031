//===- Codegen.cpp - The code generation pipeline -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Codegen/Passes.h"
#include "etymon/Pipelines/Pipelines.h"
#include "etymon/Provenance/Passes.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ConvertToLLVM/ToLLVMPass.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVMPass.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace etymon;

namespace {
struct Steps {
  std::unique_ptr<Pass> wrap(std::unique_ptr<Pass> pass) const {
    return isTracked ? createTrackedPass(std::move(pass)) : std::move(pass);
  }
  void add(std::unique_ptr<Pass> pass) const {
    pm.addPass(wrap(std::move(pass)));
  }
  void addToEachFunction(std::unique_ptr<Pass> pass) const {
    pm.addNestedPass<func::FuncOp>(wrap(std::move(pass)));
  }

  OpPassManager &pm;
  bool isTracked = true;
};
} // namespace

void etymon::buildCallPipeline(OpPassManager &pm,
                               const CodegenOptions &options) {
  pm.addPass(createAttachProvenancePass());

  Steps steps{pm};
  steps.add(createRaiseToTosaPass());
  steps.add(createSelectEntryPass({options.entry, {}}));
  steps.add(createOpenRegionsPass());
  steps.add(createLowerVariablesPass());
  steps.add(createExpandFloat8Pass());
  steps.add(createAssignStorageTypesPass());
  steps.add(createCheckNarrowedPass());
  steps.add(createRaiseIdiomsPass());
  // A debugger should stop at each line once.
  if (!options.debug)
    steps.add(createSplitBatchPass());
  steps.add(createDecomposeOperatorsPass());
  steps.add(createMergeTransposesPass());
  steps.add(
      createLowerReductionsPass({options.vectorBits, options.vectorRegisters,
                                 options.sharesWeights, options.dotBits}));
  steps.add(createSinkReshapesPass());
  steps.add(createSharePaddingPass());
  steps.add(createFoldViewsPass());
  steps.add(createOutlineKernelsPass({/*share=*/!options.debug}));
  steps.add(createUpdateInPlacePass());
  if (options.sharesWeights)
    steps.add(createSharePreparedPass({llvm::to_vector(options.known)}));
  steps.add(createPlanMemoryPass());
}

static void addLinalgConversion(const Steps &steps) {
  steps.addToEachFunction(createLowerScatterPass());
  steps.addToEachFunction(createConvertTosaPass());

  steps.addToEachFunction(createLinalgGeneralizeNamedOpsPass());
  steps.addToEachFunction(createLinalgElementwiseOpFusionPass());
  // Fusion would give each fill of a border a tensor of its own.
  steps.addToEachFunction(createDecomposePaddingPass());
}

static void addBufferization(const Steps &steps) {
  // No CSE until this is done: it would merge the empty tensors, and make the
  // analysis superlinear.
  steps.addToEachFunction(bufferization::createEmptyTensorEliminationPass());
  steps.add(bufferization::createOneShotBufferizePass());
  steps.addToEachFunction(createLinalgGeneralizeNamedOpsPass());
  steps.addToEachFunction(createCSEPass());
  steps.addToEachFunction(createCanonicalizerPass());
}

static void addLoops(const Steps &steps, const CodegenOptions &options) {
  steps.add(createGuardKernelsPass());
  steps.add(createTileRowsPass());
  steps.add(
      createExpandWinogradPass({options.vectorBits, options.vectorRegisters}));
  steps.add(
      createChooseSchedulesPass({options.vectorBits, options.vectorRegisters}));
  steps.add(createEmitLoopsPass());
  steps.addToEachFunction(createConvertLinalgToLoopsPass());
  steps.addToEachFunction(createApproximateMathPass());
  // The few temporaries inside kernels live on the heap.
  steps.add(bufferization::createOwnershipBasedBufferDeallocationPass());
  steps.addToEachFunction(
      bufferization::createBufferDeallocationSimplificationPass());
  steps.add(bufferization::createLowerDeallocationsPass());
  steps.addToEachFunction(createLowerDotsPass());
  steps.addToEachFunction(createCanonicalizerPass());
  steps.add(createOutlineTasksPass());
}

static void addLLVMConversion(const Steps &steps) {
  steps.addToEachFunction(memref::createExpandStridedMetadataPass());
  steps.addToEachFunction(createLowerAffinePass());
  steps.addToEachFunction(createSCFToControlFlowPass());

  ConvertFuncToLLVMPassOptions calls;
  calls.useBarePtrCallConv = true;
  steps.add(createConvertFuncToLLVMPass(calls));
  ConvertToLLVMPassOptions rest;
  rest.filterDialects = {"arith",  "cf", "index", "math",
                         "memref", "ub", "vector"};
  steps.add(createConvertToLLVMPass(rest));
  steps.add(createReconcileUnrealizedCastsPass());
  steps.pm.addPass(createFoldDescriptorsPass());
  steps.add(createCanonicalizerPass());
}

static void addLoopPipeline(const Steps &steps, const CodegenOptions &options) {
  addBufferization(steps);
  addLoops(steps, options);
  addLLVMConversion(steps);
  steps.pm.addPass(createTimeKernelsPass());
  steps.add(createLinkRuntimePass());
  if (options.debugInfo)
    steps.pm.addPass(createEmitDebugInfoPass({/*stops=*/options.debug}));
}

void etymon::buildKernelPipeline(OpPassManager &pm,
                                 const CodegenOptions &options) {
  buildCallPipeline(pm, options);
  addLinalgConversion({pm});
}

void etymon::buildLoopPipeline(OpPassManager &pm,
                               const CodegenOptions &options) {
  addLoopPipeline({pm}, options);
}

void etymon::buildCodegenPipeline(OpPassManager &pm,
                                  const CodegenOptions &options) {
  buildKernelPipeline(pm, options);
  buildLoopPipeline(pm, options);
}

void etymon::buildLinalgPipeline(OpPassManager &pm,
                                 const CodegenOptions &options) {
  addLinalgConversion({pm, /*isTracked=*/options.debugInfo});
}

void etymon::buildBodyPipeline(OpPassManager &pm,
                               const CodegenOptions &options) {
  addLoopPipeline({pm, /*isTracked=*/options.debugInfo}, options);
}
