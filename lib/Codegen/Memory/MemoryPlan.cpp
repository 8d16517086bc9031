//===- MemoryPlan.cpp - Where each tensor lives ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Memory/MemoryPlan.h"

#include "Fusion/Clusters.h"
#include "Target/Attributes.h"
#include "etymon/Dialect/Tosa/TosaBuilder.h"

#include <map>

using namespace mlir;
using namespace etymon;

namespace {
/// Hands out the lowest free range of one allocation.
class RangeAllocator {
public:
  int64_t allocate(int64_t bytes, bool reuse) {
    bytes = int64_t(llvm::alignTo(bytes, kBufferAlignment));
    int64_t offset = reuse ? 0 : size;
    for (auto range = used.begin();
         reuse && range != used.end() && range->first < offset + bytes; ++range)
      offset = range->second;
    used[offset] = offset + bytes;
    size = std::max(size, offset + bytes);
    return offset;
  }
  void release(int64_t offset) { used.erase(offset); }

  int64_t size = 0;

private:
  /// From start to end.
  std::map<int64_t, int64_t> used;
};

/// Gives each result that has no place yet one in an arena, for its lifetime.
class ArenaPlanner {
public:
  explicit ArenaPlanner(MemoryPlan &plan) : plan(plan) {}

  /// Places the results of `steps`, which are of one block. What `yield` uses
  /// lives to the end.
  void place(ArrayRef<Operation *> steps, Operation *yield = nullptr);
  int64_t getSize() const { return arena.size; }

private:
  Place allocate(Value tensor) {
    return {Pool::Arena, arena.allocate(getByteSize(tensor.getType()), true)};
  }
  void placeRegion(Block &block);
  void placeDetours(Operation *yield);

  MemoryPlan &plan;
  RangeAllocator arena;
};
} // namespace

/// Visits the tensors whose buffers `step` and the ops inside it read.
static void visitUses(Operation *step, function_ref<void(Value)> visit) {
  step->walk([&](Operation *op) {
    if (!isa<tosa::ReshapeOp>(op))
      for (Value operand : op->getOperands())
        visit(skipReshapes(operand));
  });
}

void ArenaPlanner::place(ArrayRef<Operation *> steps, Operation *yield) {
  // A use inside a region counts as one by the whole op, so that a loop finds
  // the tensor again in its next round.
  DenseMap<Value, Operation *> lastUser;
  for (Operation *step : steps)
    visitUses(step, [&](Value tensor) { lastUser[tensor] = step; });
  if (yield)
    visitUses(yield, [&](Value tensor) { lastUser[tensor] = yield; });

  DenseMap<Operation *, SmallVector<int64_t>> freedAfter;
  auto release = [&](Operation *op) {
    for (int64_t offset : freedAfter.lookup(op))
      arena.release(offset);
  };
  for (Operation *step : steps) {
    for (Value result : step->getResults()) {
      if (plan.places.contains(result))
        continue;
      Place place = plan.places[result] = allocate(result);
      freedAfter[lastUser.lookup_or(result, step)].push_back(place.position);
    }
    for (Region &region : step->getRegions())
      placeRegion(region.front());
    release(step);
  }
  if (yield) {
    placeDetours(yield);
    release(yield);
  }
}

void ArenaPlanner::placeRegion(Block &block) {
  Operation *owner = block.getParentOp(), *yield = block.getTerminator();
  for (auto [argument, result] :
       llvm::zip(block.getArguments(), owner->getResults())) {
    Place place = plan.getPlace(result);
    plan.places[argument] = place;
  }
  // A branch computes its results in place. A loop cannot: it may still read
  // those of the round before.
  if (isa<tosa::IfOp>(owner))
    for (auto [value, result] :
         llvm::zip(yield->getOperands(), owner->getResults()))
      plan.places.try_emplace(skipReshapes(value), plan.getPlace(result));
  place(getSteps(block), yield);
}

void ArenaPlanner::placeDetours(Operation *yield) {
  auto loop = dyn_cast<tosa::WhileOp>(yield->getParentOp());
  if (!loop || yield->getParentRegion() != &loop.getBodyGraph())
    return;
  SmallVector<int64_t> offsets;
  for (OpOperand &use : yield->getOpOperands()) {
    auto argument = dyn_cast<BlockArgument>(skipReshapes(use.get()));
    // The results are written in order, so only an earlier one is lost.
    if (argument && argument.getOwner() == yield->getBlock() &&
        argument.getArgNumber() < use.getOperandNumber())
      offsets.push_back((plan.detours[&use] = allocate(argument)).position);
  }
  for (int64_t offset : offsets)
    arena.release(offset);
}

SmallVector<Operation *> etymon::getSteps(Block &block) {
  return llvm::filter_to_vector(
      llvm::make_pointer_range(block),
      llvm::IsaPred<func::CallOp, tosa::IfOp, tosa::WhileOp>);
}

bool etymon::isInPlace(func::CallOp call, SymbolTableCollection &symbols) {
  auto kernel =
      symbols.lookupNearestSymbolFrom<func::FuncOp>(call, call.getCalleeAttr());
  return kernel.getNumArguments() && kernel.getArgAttr(0, kInPlaceAttr);
}

unsigned etymon::countStates(func::FuncOp entry) {
  unsigned count = 0, arguments = entry.getNumArguments();
  while (count < std::min(arguments, entry.getNumResults()) &&
         entry.getArgAttr(arguments - count - 1, kStateAttr))
    ++count;
  return count;
}

SetVector<Operation *> etymon::getFixedCalls(func::FuncOp entry) {
  SetVector<Operation *> calls;
  auto isFixed = [&](Value value) {
    Operation *producer = skipReshapes(value).getDefiningOp();
    return isa_and_present<tosa::ConstOp>(producer) || calls.contains(producer);
  };
  for (auto call : entry.getOps<func::CallOp>())
    if (llvm::all_of(call.getOperands(), isFixed))
      calls.insert(call);
  return calls;
}

Place MemoryPlan::getPlace(Value tensor) const {
  return places.at(skipReshapes(tensor));
}

static bool isPlannable(Operation *op) {
  if (isa<func::CallOp>(op))
    return op->getNumResults() == 1 && hasStaticTensors(op);
  if (isa<tosa::IfOp, tosa::WhileOp>(op))
    return hasStaticTensors(op) &&
           llvm::all_of(op->getRegions(), [&](Region &region) {
             return region.hasOneBlock() &&
                    (isa<tosa::WhileOp>(op) || region.args_empty());
           });
  return isa<tosa::ConstOp, tosa::ConstShapeOp, tosa::ReshapeOp, tosa::YieldOp,
             func::FuncOp, func::ReturnOp>(op);
}

FailureOr<MemoryPlan> MemoryPlan::create(func::FuncOp entry) {
  MemoryPlan plan;
  for (BlockArgument input : entry.getArguments())
    plan.places[input] = {Pool::Input, input.getArgNumber()};
  WalkResult walked = entry.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isPlannable(op))
      return WalkResult(
          op->emitOpError("is not in a kernel; run etymon-outline-kernels"));
    if (auto constant = dyn_cast<tosa::ConstOp>(op)) {
      plan.places[constant] = {Pool::Weight, int64_t(plan.abi.weights.size())};
      plan.abi.weights.push_back(constant.getValues());
    }
    return WalkResult::advance();
  });
  if (walked.wasInterrupted())
    return failure();

  SetVector<Operation *> fixed = getFixedCalls(entry);
  SymbolTableCollection symbols;
  for (Operation *step : getSteps(entry.front())) {
    (fixed.contains(step) ? plan.prepareSteps : plan.mainSteps).push_back(step);
    auto call = dyn_cast<func::CallOp>(step);
    if (!call || !isInPlace(call, symbols))
      continue;
    auto state = plan.places.find(skipReshapes(call.getOperand(0)));
    if (state == plan.places.end() || state->second.pool != Pool::Input)
      return call.emitOpError("updates in place what is no variable");
    Place place = state->second;
    plan.places[call.getResult(0)] = place;
  }

  RangeAllocator prepared;
  auto keepIfFixed = [&](Value tensor) {
    Operation *call = tensor.getDefiningOp();
    if (!fixed.contains(call) || plan.places.contains(tensor))
      return;
    int64_t offset = prepared.allocate(getByteSize(tensor.getType()), false);
    plan.places[tensor] = {Pool::Prepared, offset};
    if (auto key = call->getAttrOfType<StringAttr>(kPreparedAttr))
      plan.abi.preparedParts.emplace_back(key, offset);
  };
  for (Operation *step : plan.mainSteps)
    visitUses(step, keepIfFixed);
  Operation *terminator = entry.front().getTerminator();
  visitUses(terminator, keepIfFixed);
  plan.numStates = countStates(entry);
  for (OpOperand &output :
       terminator->getOpOperands().drop_back(plan.numStates))
    plan.places.try_emplace(skipReshapes(output.get()),
                            Place{Pool::Output, output.getOperandNumber()});
  ArenaPlanner prepareArena(plan), arena(plan);
  prepareArena.place(plan.prepareSteps);
  arena.place(plan.mainSteps, terminator);
  plan.abi.preparedBytes = prepared.size;
  plan.abi.prepareArenaBytes = prepareArena.getSize();
  plan.abi.arenaBytes = arena.getSize();
  return plan;
}
