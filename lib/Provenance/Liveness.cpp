//===- Liveness.cpp - Which ops of a snapshot are live --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Upstream's liveness analysis runs on the data-flow solver, which costs more
// than most passes do. This one marks flat arrays once. It follows values
// through regions and blocks, so an op that feeds only an unused result of a
// loop is dead, as is one in a region that a constant condition rules out.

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

/// Returns the regions that could run but for the constant operands of `op`.
static RegionSet getRuledOutRegions(RegionBranchOpInterface op) {
  SmallVector<Attribute> unknown(op->getNumOperands()), constants(unknown);
  for (auto [operand, constant] : llvm::zip(op->getOperands(), constants))
    matchPattern(operand, m_Constant(&constant));
  if (constants == unknown)
    return {};
  RegionSet regions = getReachableRegions(op, unknown);
  regions.set_subtract(getReachableRegions(op, constants));
  return regions;
}

void Snapshot::addForwarder(OpOperand &operand, mlir::Value target) {
  Index owner = find(operand.getOwner());
  Index place = ops[owner].firstOperand + operand.getOperandNumber();
  operands[place].isForwarded = true;
  forwarders[getValue(target)].push_back({owner, place});
}

void Snapshot::findControlFlow(Index index, std::vector<bool> &unreachable) {
  Operation *op = ops[index].address;
  if (auto branch = dyn_cast<BranchOpInterface>(op))
    for (OpOperand &operand : op->getOpOperands())
      if (auto argument =
              branch.getSuccessorBlockArgument(operand.getOperandNumber()))
        addForwarder(operand, *argument);

  auto branch = dyn_cast<RegionBranchOpInterface>(op);
  if (!branch || index == getRoot())
    return;
  RegionBranchSuccessorMapping mapping;
  branch.getSuccessorOperandInputMapping(mapping);
  for (auto &[operand, targets] : mapping)
    for (mlir::Value target : targets)
      addForwarder(*operand, target);
  for (Region *region : getRuledOutRegions(branch))
    region->walk([&](Operation *inner) { unreachable[find(inner)] = true; });
}

void Snapshot::markLive() {
  std::vector<bool> unreachable(ops.size());
  for (Index index : branches)
    findControlFlow(index, unreachable);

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
          !wouldOpBeTriviallyDead(op.address)) {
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
    for (auto [owner, place] : getForwarders(operand.value))
      if (!unreachable[owner])
        liveOperands.push_back(place);
  }
}
