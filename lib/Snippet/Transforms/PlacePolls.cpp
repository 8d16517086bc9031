//===- PlacePolls.cpp - Where a snippet is interrupted, and has the GIL ---===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Rules/Rules.h"
#include "etymon/Snippet/Passes.h"
#include "mlir/Analysis/CFGLoopInfo.h"
#include "mlir/IR/Dominance.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace etymon {
#define GEN_PASS_DEF_PLACEPOLLSPASS
#include "etymon/Snippet/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

/// What a round counts for, if it has a loop or an object of its own.
static constexpr int64_t kLongStep = 256;
/// A range of literals below this needs no strips.
static constexpr int64_t kShortRange = 1 << 20;

namespace {
/// What some code does, with all that it calls.
struct Traits {
  bool usesObjects = false, isLong = false;
};

struct PlacePolls : etymon::impl::PlacePollsPassBase<PlacePolls> {
  void runOnOperation() override;
  void summarize(ArrayRef<func::FuncOp> all);
  void add(Operation *op, Traits &traits);
  void placeInLoop(CFGLoop &loop, bool isUnlocked);
  void placeInFunction(func::FuncOp function);

  DenseMap<Attribute, Traits> functions;
  /// The blocks of the current function that may run without the GIL.
  DenseSet<Block *> unlocked;
};
} // namespace

static ArrayRef<Attribute> getCallees(Operation *op) {
  auto callees = op->getAttrOfType<ArrayAttr>(kCalleesAttr);
  return callees ? callees.getValue() : ArrayRef<Attribute>();
}

void PlacePolls::add(Operation *op, Traits &traits) {
  traits.usesObjects |=
      op->hasAttr(kObjectsAttr) ||
      (isa<RetainOp, ReleaseOp>(op) &&
       holdsObjects(op->getOperand(0).getType())) ||
      (!getCallees(op).empty() && holdsObjects(op->getResult(0).getType()));
  traits.isLong |= op->hasAttr(kLongAttr);
  for (Attribute callee : getCallees(op)) {
    traits.usesObjects |= functions[callee].usesObjects;
    traits.isLong |= functions[callee].isLong;
  }
}

void PlacePolls::summarize(ArrayRef<func::FuncOp> all) {
  DenseMap<Attribute, llvm::SetVector<Attribute>> calls;
  DenseMap<Attribute, Traits> own;
  for (func::FuncOp function : all) {
    Attribute symbol = SymbolRefAttr::get(function);
    DominanceInfo dominance;
    own[symbol].isLong =
        !function.getBody().hasOneBlock() &&
        !CFGLoopInfo(dominance.getDomTree(&function.getBody())).empty();
    function.walk([&](Operation *op) {
      add(op, own[symbol]);
      calls[symbol].insert_range(getCallees(op));
    });
  }
  for (func::FuncOp function : all) {
    Attribute symbol = SymbolRefAttr::get(function);
    llvm::SetVector<Attribute> reached = calls[symbol];
    for (size_t next = 0; next < reached.size(); ++next)
      reached.insert_range(calls[reached[next]]);
    Traits &traits = functions[symbol] = own[symbol];
    for (Attribute callee : reached) {
      traits.usesObjects |= own[callee].usesObjects;
      traits.isLong |= own[callee].isLong || calls[callee].contains(callee);
    }
    if (reached.contains(symbol)) {
      traits.isLong = true;
      function->setAttr("py.recursive", UnitAttr::get(&getContext()));
    }
    if (traits.isLong)
      function->setAttr("py.long", UnitAttr::get(&getContext()));
  }
}

static bool isShort(Operation *start) {
  auto call = start->getOperand(0).getDefiningOp<CallOp>();
  auto callee =
      call ? dyn_cast<KnownType>(call.getOperand(0).getType()) : nullptr;
  return callee && callee.getPath() == "builtins.range" &&
         llvm::all_of(call.getInputs().drop_front(), [](Value bound) {
           auto constant = bound.getDefiningOp<ConstantOp>();
           auto number =
               constant ? dyn_cast<IntegerAttr>(constant.getValue()) : nullptr;
           return number && number.getValue().abs().ult(kShortRange);
         });
}

void PlacePolls::placeInLoop(CFGLoop &loop, bool isUnlocked) {
  Traits traits = {false, !loop.isInnermost()};
  for (Block *block : loop.getBlocks())
    for (Operation &op : *block)
      add(&op, traits);
  bool unlocks = !traits.usesObjects;
  OpBuilder b(&getContext());
  if (unlocks && !isUnlocked) {
    unlocked.insert_range(loop.getBlocks());
    SmallVector<Block *> exits;
    loop.getUniqueExitBlocks(exits);
    for (Block *exit : exits) {
      b.setInsertionPointToStart(exit);
      LockOp::create(b, exit->front().getLoc());
    }
  }
  for (CFGLoop *inner : loop)
    placeInLoop(*inner, unlocks);

  Operation *test = loop.getHeader()->getTerminator();
  Operation *start =
      isa<ForOp>(test) ? test->getOperand(0).getDefiningOp() : nullptr;
  if (start && unlocks && !traits.isLong &&
      isCounted(test->getOperand(0).getType())) {
    start->setAttr(kPollsAttr,
                   b.getStringAttr(loop.isOutermost() && !isShort(start)
                                       ? "strips"
                                       : "before"));
    test->setAttr(kUnlocksAttr, b.getUnitAttr());
    if (isUnlocked)
      start->setAttr(kUnlocksAttr, b.getUnitAttr());
    return;
  }
  b.setInsertionPoint(test);
  PollOp::create(b, test->getLoc(), traits.isLong || !unlocks ? kLongStep : 1,
                 unlocks);
}

void PlacePolls::placeInFunction(func::FuncOp function) {
  bool isUnlocked = !functions[SymbolRefAttr::get(function)].usesObjects;
  unlocked.clear();
  if (!function.getBody().hasOneBlock()) {
    DominanceInfo dominance;
    CFGLoopInfo loops(dominance.getDomTree(&function.getBody()));
    for (CFGLoop *loop : loops)
      placeInLoop(*loop, isUnlocked);
  }
  if (isUnlocked)
    return;
  function.walk([&](Operation *op) {
    auto mayUnlock = [&](Attribute callee) {
      return functions[callee].isLong && !functions[callee].usesObjects;
    };
    if (!unlocked.contains(op->getBlock()) &&
        llvm::any_of(getCallees(op), mayUnlock))
      op->setAttr(kLocksAttr, UnitAttr::get(&getContext()));
  });
}

void PlacePolls::runOnOperation() {
  functions.clear();
  auto all = llvm::filter_to_vector(
      getOperation().getOps<func::FuncOp>(),
      [](func::FuncOp function) { return function->hasAttr("py.generic"); });
  summarize(all);
  for (func::FuncOp function : all)
    placeInFunction(function);
}
