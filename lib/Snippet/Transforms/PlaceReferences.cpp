//===- PlaceReferences.cpp - Where references are taken and given up ------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Snippet/Passes.h"
#include "etymon/Snippet/Py.h"
#include "mlir/Analysis/Liveness.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Dominance.h"
#include "llvm/ADT/SetVector.h"

namespace etymon {
#define GEN_PASS_DEF_PLACEREFERENCESPASS
#include "etymon/Snippet/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

static bool isCounted(Value value) {
  return !getReferences(value.getType()).empty();
}

/// Whether the result of `op` may be a part or a view of `operand`, or an array
/// that is still to be computed from it.
static bool borrows(Operation *op, Value operand) {
  if (!op->getNumResults() || !isCounted(op->getResult(0)))
    return false;
  if (op->hasAttr(kElementwiseAttr))
    return op->hasAttr(kFusedAttr);
  Type result = op->getResult(0).getType();
  // What CPython gives is a new reference.
  return !op->hasAttr(kObjectsAttr) || !isa<ObjectType>(result) ||
         !isa<ObjectType>(operand.getType());
}

namespace {
/// The ops at which a value, or any that borrows from it, is live.
struct Lifetime {
  Lifetime(Value root, const Liveness &liveness);

  llvm::SetVector<Value> values;
  /// For each block, the last op that needs them, or null if the next block
  /// does.
  llvm::MapVector<Block *, Operation *> ends;
};

class Placer {
public:
  explicit Placer(func::FuncOp function)
      : function(function), liveness(function) {}
  void run(const DenseSet<Type> &rebound);

private:
  bool anyWhileLive(Value root, const Lifetime &lifetime,
                    function_ref<bool(Operation *, bool)> test);
  bool needsRetain(Operation *op, const Lifetime &lifetime,
                   const DenseSet<Type> &rebound);
  void planReleases(Value root, const Lifetime &lifetime);

  func::FuncOp function;
  Liveness liveness;
  DominanceInfo dominance;
  /// Each value with the op that it is released before.
  SmallVector<std::pair<Value, Operation *>> releases;
};
} // namespace

Lifetime::Lifetime(Value root, const Liveness &liveness) {
  values.insert(root);
  for (size_t next = 0; next < values.size(); ++next)
    for (Operation *user : values[next].getUsers())
      if (borrows(user, values[next]))
        values.insert(user->getResult(0));
  for (Value value : values) {
    llvm::SmallSetVector<Block *, 4> blocks;
    blocks.insert(value.getParentBlock());
    for (size_t next = 0; next < blocks.size(); ++next) {
      Block *block = blocks[next];
      const LivenessBlockInfo *info = liveness.getLiveness(block);
      Operation *end =
          info->isLiveOut(value)
              ? nullptr
              : info->getEndOperation(value, info->getStartOperation(value));
      auto [known, isNew] = ends.try_emplace(block, end);
      if (!isNew && known->second &&
          (!end || known->second->isBeforeInBlock(end)))
        known->second = end;
      for (Block *successor : block->getSuccessors())
        if (liveness.getLiveness(successor)->isLiveIn(value))
          blocks.insert(successor);
    }
  }
}

/// `test` is also told whether the op is the last to need the value.
bool Placer::anyWhileLive(Value root, const Lifetime &lifetime,
                          function_ref<bool(Operation *, bool)> test) {
  for (auto [block, end] : lifetime.ends) {
    Operation *op =
        block == root.getParentBlock() ? root.getDefiningOp() : nullptr;
    while (op != (end ? end : &block->back())) {
      op = op ? op->getNextNode() : &block->front();
      if (test(op, op == end))
        return true;
    }
  }
  return false;
}

/// What is read from a variable or from a list is borrowed from that.
bool Placer::needsRetain(Operation *op, const Lifetime &lifetime,
                         const DenseSet<Type> &rebound) {
  Value root = op->getResult(0);
  if (auto load = dyn_cast<LoadOp>(op))
    return anyWhileLive(root, lifetime, [&](Operation *other, bool) {
      return (isa<StoreOp>(other) &&
              other->getOperand(0) == load.getVariable()) ||
             (other->hasAttr(kCalleesAttr) &&
              rebound.contains(load.getVariable().getType()));
    });
  auto isListOfLists = [](Type type) {
    return isa<ListType>(type) && isa<ListType>(cast<ListType>(type).getItem());
  };
  return !op->hasAttr(kListAttr) &&
         llvm::any_of(
             op->getOperandTypes(),
             [&](Type type) { return anyWithin(type, isListOfLists); }) &&
         anyWhileLive(root, lifetime, [](Operation *other, bool isLast) {
           return other->hasAttr(kCalleesAttr) ||
                  (other->hasAttr(kWritesAttr) && !isLast);
         });
}

void Placer::planReleases(Value root, const Lifetime &lifetime) {
  llvm::SmallSetVector<Operation *, 4> places;
  for (auto [block, end] : lifetime.ends) {
    if (end && end != block->getTerminator()) {
      places.insert(end->getNextNode());
      continue;
    }
    for (Block *successor : block->getSuccessors())
      if (llvm::none_of(lifetime.values, [&](Value value) {
            return liveness.getLiveness(successor)->isLiveIn(value);
          }))
        places.insert(&successor->front());
  }
  // Elsewhere, the reference goes when the op runs again or the function ends.
  for (Operation *place : places)
    if (dominance.properlyDominates(root, place))
      releases.emplace_back(root, place);
}

void Placer::run(const DenseSet<Type> &rebound) {
  SmallVector<Operation *> retained;
  function.walk([&](Operation *op) {
    if (!op->getNumResults() || !isCounted(op->getResult(0)) ||
        isa<ConstantOp, ExternOp, InputOp>(op))
      return;
    Lifetime lifetime(op->getResult(0), liveness);
    bool isRetained = needsRetain(op, lifetime, rebound);
    if (isRetained)
      retained.push_back(op);
    if (isRetained || !isa<LoadOp>(op) || op->hasAttr(kObjectsAttr))
      planReleases(op->getResult(0), lifetime);
  });
  OpBuilder b(function);
  for (auto [value, place] : releases) {
    b.setInsertionPoint(place);
    ReleaseOp::create(b, value.getLoc(), value);
  }
  for (Operation *op : retained) {
    b.setInsertionPointAfter(op);
    RetainOp::create(b, op->getLoc(), op->getResult(0));
  }
}

namespace {
struct PlaceReferences
    : etymon::impl::PlaceReferencesPassBase<PlaceReferences> {
  void runOnOperation() override {
    // The variables that a call may assign to.
    DenseSet<Type> rebound;
    getOperation().walk([&](StoreOp op) {
      if (isa<BlockArgument>(op.getVariable()))
        rebound.insert(op.getVariable().getType());
    });
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (function->hasAttr("py.generic"))
        Placer(function).run(rebound);
  }
};
} // namespace
