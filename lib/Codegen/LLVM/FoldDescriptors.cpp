//===- FoldDescriptors.cpp - Plain pointers for the calls of kernels ------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Codegen/Abi.h"
#include "etymon/Codegen/Passes.h"
#include "etymon/Provenance/Locations.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace etymon {
#define GEN_PASS_DEF_FOLDDESCRIPTORSPASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;

static bool callsKernels(LLVM::LLVMFuncOp function) {
  auto stopAtSite = [](LLVM::CallOp call) {
    return call->hasAttr(kSiteAttr) ? WalkResult::interrupt()
                                    : WalkResult::advance();
  };
  return function.walk(stopAtSite).wasInterrupted();
}

/// Gives each op with an effect the origins that only the way to its operands
/// has, such as that of a weight which is read as it is.
static void collectOrigins(LLVM::LLVMFuncOp function) {
  SmallVector<Operation *> users;
  DenseSet<Location> kept;
  for (Operation &op : function.getOps()) {
    if (wouldOpBeTriviallyDead(&op))
      continue;
    users.push_back(&op);
    for (Origin origin : getOrigins(op.getLoc()))
      kept.insert(origin.getLoc());
  }
  for (Operation *user : users) {
    SmallVector<Location> locs = {user->getLoc()};
    SetVector<Value> values(user->operand_begin(), user->operand_end());
    for (size_t next = 0; next < values.size(); ++next) {
      Operation *op = values[next].getDefiningOp();
      if (!op || !wouldOpBeTriviallyDead(op))
        continue;
      values.insert_range(op->getOperands());
      for (Origin origin : getOrigins(op->getLoc()))
        if (!kept.contains(origin.getLoc()))
          locs.push_back(origin.getLoc());
    }
    if (locs.size() > 1)
      user->setLoc(fuseLocations(user->getContext(), locs));
  }
}

namespace {
struct FoldDescriptors
    : etymon::impl::FoldDescriptorsPassBase<FoldDescriptors> {
  void runOnOperation() override {
    // A constant that is merged or hoisted would lose its location.
    auto config =
        GreedyRewriteConfig()
            .setUseTopDownTraversal()
            .enableConstantCSE(false)
            .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled);
    for (auto function : getOperation().getOps<LLVM::LLVMFuncOp>()) {
      if (!callsKernels(function))
        continue;
      collectOrigins(function);
      if (failed(applyPatternsGreedily(function, {}, config)))
        return signalPassFailure();
    }
  }
};
} // namespace
