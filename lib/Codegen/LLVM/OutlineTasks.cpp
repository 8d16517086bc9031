//===- OutlineTasks.cpp - Parallel loops become functions -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Codegen/Abi.h"
#include "etymon/Codegen/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Interfaces/ViewLikeInterface.h"
#include "mlir/Transforms/RegionUtils.h"

namespace etymon {
#define GEN_PASS_DEF_OUTLINETASKSPASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;

namespace {
/// Brings values of the enclosing function into a task function.
struct Captures {
  explicit Captures(Block *entry) : b(OpBuilder::atBlockEnd(entry)) {}

  /// Constants and views are made again inside, so that the buffers among the
  /// arguments are whole ones.
  void capture(Value value) {
    if (mapping.contains(value))
      return;
    Operation *producer = value.getDefiningOp();
    if (producer && (producer->hasTrait<OpTrait::ConstantLike>() ||
                     isa<ViewLikeOpInterface>(producer))) {
      for (Value operand : producer->getOperands())
        capture(operand);
      b.clone(*producer, mapping);
      copied.push_back(producer);
    } else {
      mapping.map(value, addArgument(value));
    }
  }

  Value addArgument(Value value) {
    operands.push_back(value);
    return b.getInsertionBlock()->addArgument(value.getType(),
                                              b.getUnknownLoc());
  }

  OpBuilder b;
  IRMapping mapping;
  SmallVector<Value> operands;
  /// Producers before their users.
  SmallVector<Operation *> copied;
};
} // namespace

static void outline(scf::ForOp loop, SymbolTable &symbols) {
  auto parent = loop->getParentOfType<func::FuncOp>();
  OpBuilder b(loop);
  auto task = func::FuncOp::create(b.getUnknownLoc(),
                                   (parent.getName() + "_task").str(),
                                   b.getFunctionType({}, {}));
  task.setPrivate();
  symbols.insert(task, parent->getIterator());

  Captures inner(task.addEntryBlock());
  Value begin = inner.addArgument(loop.getLowerBound());
  Value end = inner.addArgument(loop.getUpperBound());
  inner.capture(loop.getStep());
  visitUsedValuesDefinedAbove(
      loop->getRegions(), [&](OpOperand *use) { inner.capture(use->get()); });
  loop->removeAttr(kParallelAttr);
  auto copy = cast<scf::ForOp>(inner.b.clone(*loop, inner.mapping));
  copy.setLowerBound(begin);
  copy.setUpperBound(end);
  // In the loop, the stack would grow with each iteration.
  for (auto scratch :
       llvm::make_early_inc_range(copy.getOps<memref::AllocaOp>()))
    if (scratch->getNumOperands() == 0)
      scratch->moveBefore(copy);
  func::ReturnOp::create(inner.b, loop.getLoc());
  task.setType(b.getFunctionType(task.front().getArgumentTypes(), {}));

  func::CallOp::create(b, loop.getLoc(), task, inner.operands)
      ->setAttr(kParallelAttr, b.getUnitAttr());
  loop.erase();
  // Left to a pass that sees this function alone, their origins would look
  // dead.
  for (Operation *op : llvm::reverse(inner.copied))
    if (op->use_empty())
      op->erase();
}

namespace {
struct OutlineTasks : etymon::impl::OutlineTasksPassBase<OutlineTasks> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    SmallVector<scf::ForOp> loops;
    getOperation().walk([&](scf::ForOp loop) {
      if (loop->hasAttr(kParallelAttr) && loop.getNumResults() == 0 &&
          loop.getConstantStep() == 1 && loop->getParentOfType<func::FuncOp>())
        loops.push_back(loop);
    });
    for (scf::ForOp loop : loops)
      outline(loop, symbols);
  }
};
} // namespace
