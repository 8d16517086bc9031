//===- Liveness.cpp - Which ops of a snapshot are live --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Upstream's liveness analysis runs on the data-flow solver, which costs more
// than most passes do. This one marks flat arrays once. It follows values
// through regions and blocks, so an op that feeds only an unused result of a
// loop is dead, as is one in a region or block that a constant condition rules
// out.

#include "Compat.h"
#include "Snapshot.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace etymon;

using RegionSet = llvm::SmallSetVector<Region *, 4>;

static RegionSet getReachableRegions(RegionBranchOpInterface op,
                                     ArrayRef<Attribute> operands) {
  RegionSet regions;
  SmallVector<RegionSuccessor> successors;
  op.getEntrySuccessorRegions(operands, successors);
  while (!successors.empty()) {
    Region *region = successors.pop_back_val().getSuccessor();
    if (region && regions.insert(region))
      op.getSuccessorRegions(*region, successors);
  }
  return regions;
}

static SmallVector<Attribute> getConstantOperands(Operation *op) {
  SmallVector<Attribute> constants(op->getNumOperands());
  for (auto [operand, constant] : llvm::zip(op->getOperands(), constants))
    matchPattern(operand, m_Constant(&constant));
  return constants;
}

static DenseSet<Block *> getReachableBlocks(Region &region) {
  DenseSet<Block *> blocks;
  for (SmallVector<Block *> pending = {&region.front()}; !pending.empty();) {
    Block *block = pending.pop_back_val();
    if (!blocks.insert(block).second || block->empty())
      continue;
    auto branch = dyn_cast<BranchOpInterface>(block->back());
    if (Block *only =
            branch ? branch.getSuccessorForOperands(getConstantOperands(branch))
                   : nullptr)
      pending.push_back(only);
    else
      llvm::append_range(pending, block->getSuccessors());
  }
  return blocks;
}

/// Returns the regions that could run but for the constant operands of `op`.
static RegionSet getRuledOutRegions(RegionBranchOpInterface op) {
  SmallVector<Attribute> unknown(op->getNumOperands());
  SmallVector<Attribute> constants = getConstantOperands(op);
  if (constants == unknown)
    return {};
  RegionSet regions = getReachableRegions(op, unknown);
  regions.set_subtract(getReachableRegions(op, constants));
  return regions;
}

std::vector<bool> Snapshot::followControlFlow() {
  std::vector<bool> unreachable(ops.size());
  SmallVector<Forwarder> sources;
  SmallVector<mlir::Value> targets;
  auto forward = [&](Index owner, OpOperand &operand, mlir::Value target) {
    Index place = ops[owner].firstOperand + operand.getOperandNumber();
    sources.push_back({owner, place, operands[place].value});
    targets.push_back(target);
  };
  auto ruleOut = [&](Index index) {
    std::fill(unreachable.begin() + ops[index].firstInside,
              unreachable.begin() + index + 1, true);
  };
  for (Index index : branches) {
    Operation *op = ops[index].address;
    for (auto [number, region] : llvm::enumerate(op->getRegions())) {
      if (region.empty() || region.hasOneBlock())
        continue;
      DenseSet<Block *> blocks = getReachableBlocks(region);
      for (Index child : getChildren(index))
        if (ops[child].region == number &&
            !blocks.contains(ops[child].address->getBlock()))
          ruleOut(child);
    }
    if (auto branch = dyn_cast<BranchOpInterface>(op))
      for (OpOperand &operand : op->getOpOperands())
        if (auto argument =
                branch.getSuccessorBlockArgument(operand.getOperandNumber()))
          forward(index, operand, *argument);

    auto branch = dyn_cast<RegionBranchOpInterface>(op);
    if (!branch || index == getRoot())
      continue;
    SuccessorInputs mapping = getSuccessorInputs(branch);
    auto addMapped = [&](Index owner) {
      for (OpOperand &operand : ops[owner].address->getOpOperands())
        for (mlir::Value target : mapping.lookup(&operand))
          forward(owner, operand, target);
    };
    addMapped(index);
    RegionSet ruledOut = getRuledOutRegions(branch);
    for (Index child : getChildren(index)) {
      if (ruledOut.contains(&op->getRegion(ops[child].region)))
        ruleOut(child);
      if (ops[child].traits.isTerminator)
        addMapped(child);
    }
  }

  DenseMap<const void *, Index> places = findValues(targets);
  for (auto [source, target] : llvm::zip(sources, targets)) {
    operands[source.operand].isForwarded = true;
    forwarders[places.at(target.getAsOpaquePointer())].push_back(source);
  }
  return unreachable;
}

void Snapshot::markLive() {
  std::vector<bool> unreachable = followControlFlow();
  SmallVector<Index> liveOperands;
  // The ranges of ops whose parents are live and that are yet to be asked for
  // their effects. Asking is slow, and going backwards spares most ops from it.
  SmallVector<std::pair<Index, Index>> unasked;
  auto markOp = [&](Index index) {
    Op &op = ops[index];
    if (std::exchange(op.isLive, true))
      return;
    for (Index place :
         llvm::seq(op.firstOperand, op.firstOperand + op.numOperands))
      if (!operands[place].isForwarded)
        liveOperands.push_back(place);
    if (op.firstInside != index)
      unasked.emplace_back(op.firstInside, index);
  };

  markOp(getRoot());
  while (!liveOperands.empty() || !unasked.empty()) {
    if (liveOperands.empty()) {
      auto [first, end] = unasked.pop_back_val();
      Op &op = ops[end - 1];
      if (op.firstInside != first)
        unasked.emplace_back(first, op.firstInside);
      if (!op.isLive && !unreachable[end - 1] &&
          (op.traits.isTerminator || !wouldOpBeTriviallyDead(op.address))) {
        op.isKeptForEffect = true;
        markOp(end - 1);
      }
      continue;
    }
    Operand &operand = operands[liveOperands.pop_back_val()];
    operand.isLive = true;
    Value &value = values[operand.value];
    if (std::exchange(value.isLive, true))
      continue;
    if (value.producer != kNone)
      markOp(value.producer);
    for (const Forwarder &source : getForwarders(operand.value))
      if (!unreachable[source.op])
        liveOperands.push_back(source.operand);
  }
}
