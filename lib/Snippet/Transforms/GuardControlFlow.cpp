//===- GuardControlFlow.cpp - Polls in loops, and checks of the stack -----===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Snippet/Passes.h"
#include "etymon/Snippet/Snippet.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"
#include "llvm/ADT/SetVector.h"

namespace etymon {
#define GEN_PASS_DEF_GUARDCONTROLFLOWPASS
#include "etymon/Snippet/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;

/// What one iteration counts for towards the next poll.
static constexpr int64_t kStepWork = 256;
/// A smaller buffer fits in what the runtime keeps free of the stack.
static constexpr int64_t kSmallBytes = 4096;

static Value makeInteger(ImplicitLocOpBuilder &b, int64_t value) {
  return arith::ConstantOp::create(b, b.getI64IntegerAttr(value));
}

static Value toInteger(ImplicitLocOpBuilder &b, Value index) {
  return arith::IndexCastOp::create(b, b.getI64Type(), index);
}

static void poll(Block &block, Location loc) {
  auto b = ImplicitLocOpBuilder::atBlockBegin(loc, &block);
  snippet::PollOp::create(b, makeInteger(b, kStepWork), getLineSite(loc));
}

/// Whether the loop ends within one pass over a buffer.
static bool walksMemory(scf::ForOp loop) {
  auto isLoop = [](LoopLikeOpInterface) { return WalkResult::interrupt(); };
  auto isAccess = [](Operation *user) {
    return hasEffect<MemoryEffects::Read>(user) ||
           hasEffect<MemoryEffects::Write>(user);
  };
  Value index = loop.getInductionVar();
  return index.getType().isIndex() && loop.getOps<CallOpInterface>().empty() &&
         llvm::any_of(index.getUsers(), isAccess) &&
         !loop.getBody()->walk(isLoop).wasInterrupted();
}

static void guardLoop(LoopLikeOpInterface loop) {
  auto counted = dyn_cast<scf::ForOp>(*loop);
  if (!counted || !walksMemory(counted))
    return poll(loop.getLoopRegions().front()->front(), loop.getLoc());
  // A poll inside would keep LLVM from vectorising it.
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  Value span = arith::SubIOp::create(b, counted.getUpperBound(),
                                     counted.getLowerBound());
  Value work = arith::MaxSIOp::create(b, toInteger(b, span), makeInteger(b, 1));
  snippet::PollOp::create(b, work, getLineSite(loop.getLoc()));
}

/// Each cycle of blocks has a branch to a block that is not after it.
static void guardBranches(Region &region) {
  DenseSet<Block *> before;
  for (Block &block : region) {
    if (llvm::any_of(block.getPredecessors(),
                     [&](Block *from) { return !before.contains(from); }))
      poll(block, block.front().getLoc());
    before.insert(&block);
  }
}

static void guardAlloca(memref::AllocaOp op, func::FuncOp function) {
  MemRefType type = op.getType();
  Type element = type.getElementType();
  int64_t bytes = element.isIntOrIndexOrFloat() || isa<VectorType>(element)
                      ? int64_t(DataLayout().getTypeSize(element))
                      : 16;
  for (int64_t size : type.getShape())
    bytes *= ShapedType::isDynamic(size) ? 1 : size;
  if (op->getNumOperands() == 0 && bytes <= kSmallBytes) {
    // It lasts for one iteration, but nothing would take it off the stack.
    if (op->getParentWithTrait<OpTrait::AutomaticAllocationScope>() != function)
      op->moveBefore(&function.front().front());
    if (op->getBlock() == &function.front())
      return;
  }
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value total = makeInteger(b, bytes);
  for (Value size : op.getDynamicSizes())
    total = arith::MulIOp::create(b, total, toInteger(b, size));
  snippet::CheckStackOp::create(b, total, getLineSite(op.getLoc()));
}

static bool mayRecurse(func::FuncOp function, SymbolTableCollection &symbols) {
  llvm::SetVector<Operation *> reached;
  reached.insert(function);
  auto visit = [&](CallOpInterface call) {
    Operation *callee = call.resolveCallableInTable(&symbols);
    if (!isa_and_present<func::FuncOp>(callee) || callee == function)
      return WalkResult::interrupt();
    reached.insert(callee);
    return WalkResult::advance();
  };
  for (size_t next = 0; next < reached.size();)
    if (reached[next++]->walk(visit).wasInterrupted())
      return true;
  return false;
}

static void guardCall(Operation *call) {
  ImplicitLocOpBuilder b(call->getLoc(), call);
  Value zero = makeInteger(b, 0);
  snippet::CheckStackOp::create(b, zero, getLineSite(call->getLoc()));
  // LLVM would make a loop of a call in tail position, which might never end.
  b.setInsertionPointAfter(call);
  snippet::KeepOp::create(b, zero);
}

namespace {
struct GuardControlFlow
    : etymon::impl::GuardControlFlowPassBase<GuardControlFlow> {
  void runOnOperation() override {
    SymbolTableCollection symbols;
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      bool isRecursive = mayRecurse(function, symbols);
      SmallVector<Operation *> ops;
      function.walk<WalkOrder::PreOrder>([&](Operation *op) {
        ops.push_back(op);
        // The regions of other ops do not become blocks of the function.
        return op == function || isa<scf::SCFDialect>(op->getDialect())
                   ? WalkResult::advance()
                   : WalkResult::skip();
      });
      for (Operation *op : ops) {
        if (auto loop = dyn_cast<LoopLikeOpInterface>(op))
          guardLoop(loop);
        else if (isa<func::FuncOp, scf::ExecuteRegionOp>(op))
          guardBranches(op->getRegion(0));
        else if (auto alloca = dyn_cast<memref::AllocaOp>(op))
          guardAlloca(alloca, function);
        else if (isRecursive && isa<CallOpInterface>(op))
          guardCall(op);
      }
    }
  }
};
} // namespace
