//===- CloseBlocks.cpp - Blocks as graphs of their own --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Prepare.h"
#include "etymon/Provenance/Locations.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace etymon;

/// A shape cannot be passed to a region, and a zero point must be a constant
/// where it is used.
static void copyConstants(Region &region) {
  SetVector<Value> outer;
  getUsedValuesDefinedAbove(region, region, outer);
  auto b = OpBuilder::atBlockBegin(&region.front());
  for (Value value : outer) {
    Operation *producer = value.getDefiningOp();
    if (isa_and_present<tosa::ConstOp, tosa::ConstShapeOp>(producer))
      replaceAllUsesInRegionWith(value, b.clone(*producer)->getResult(0),
                                 region);
  }
}

/// Passes what the regions of `op` take from outside as operands. A loop
/// carries it around unchanged.
static void isolate(Operation *op) {
  llvm::for_each(op->getRegions(), copyConstants);
  SetVector<Value> outer;
  getUsedValuesDefinedAbove(op->getRegions(), outer);
  if (outer.empty())
    return;
  auto loop = dyn_cast<tosa::WhileOp>(op);
  for (Region &region : op->getRegions()) {
    for (Value value : outer) {
      Value argument = region.addArgument(value.getType(), value.getLoc());
      replaceAllUsesInRegionWith(value, argument, region);
      Operation *yield = region.front().getTerminator();
      if (loop && &region == &loop.getBodyGraph())
        yield->insertOperands(yield->getNumOperands(), argument);
    }
  }
  op->insertOperands(op->getNumOperands(), outer.getArrayRef());
  if (!loop)
    return;
  OpBuilder b(op);
  auto wider = tosa::WhileOp::create(b, op->getLoc(), op->getOperandTypes(),
                                     op->getOperands());
  for (auto [to, from] : llvm::zip(wider->getRegions(), op->getRegions()))
    to.takeBody(from);
  op->replaceAllUsesWith(wider->getResults().take_front(op->getNumResults()));
  op->erase();
}

/// Arm's reference model refuses a tensor that no operator touches, and callers
/// tell outputs apart by name.
static void separateBoundary(Block &block) {
  Operation *terminator = block.getTerminator();
  OpBuilder b(terminator);
  auto copy = [&](Value value) -> Value {
    if (auto shape = value.getDefiningOp<tosa::ConstShapeOp>())
      return b.clone(*shape)->getResult(0);
    return tosa::IdentityOp::create(b, dropValueMarks(value.getLoc()),
                                    value.getType(), value);
  };
  DenseSet<Value> returned;
  for (OpOperand &output : terminator->getOpOperands())
    if (isa<BlockArgument>(output.get()) ||
        !returned.insert(output.get()).second)
      output.set(copy(output.get()));
  for (Value input : block.getArguments())
    if (input.use_empty())
      copy(input);
}

void wire::closeBlocks(func::FuncOp entry) {
  entry.walk([&](Operation *op) {
    // A variable belongs to the whole file.
    if (isa<tosa::VariableOp>(op))
      op->moveBefore(entry);
    else if (isa<tosa::IfOp, tosa::WhileOp>(op))
      isolate(op);
  });
  entry.walk([](Block *block) { separateBoundary(*block); });
}
