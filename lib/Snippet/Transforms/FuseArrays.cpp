//===- FuseArrays.cpp - Choose the arrays that never reach memory ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Snippet/Passes.h"
#include "etymon/Snippet/Py.h"

namespace etymon {
#define GEN_PASS_DEF_FUSEARRAYSPASS
#include "etymon/Snippet/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

static void fuseBlock(Block &block) {
  // The elementwise ops since the last op that may have written to memory.
  llvm::SmallPtrSet<Operation *, 8> waiting;
  for (Operation &op : block) {
    if (isa<OperatorOp, CallOp>(op) && !op.hasAttr(kObjectsAttr))
      for (Value operand : op.getOperands())
        if (Operation *maker = operand.getDefiningOp(); waiting.contains(maker))
          maker->setAttr(kFusedAttr, UnitAttr::get(op.getContext()));
    if (op.hasAttr(kWritesAttr) || op.hasAttr(kObjectsAttr) ||
        op.hasAttr(kCalleesAttr))
      waiting.clear();
    if (op.hasAttr(kElementwiseAttr) && op.hasOneUse())
      waiting.insert(&op);
  }
}

namespace {
struct FuseArrays : etymon::impl::FuseArraysPassBase<FuseArrays> {
  void runOnOperation() override {
    getOperation().walk([](Block *block) { fuseBlock(*block); });
  }
};
} // namespace
