//===- Fates.cpp - What a pass did with each op ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// An op that is gone has, in this order of preference, the following heirs: its
// exact replacements, the last op that holds its stamp, a blank op that stands
// where it stood, and the heirs of its users.

#include "Fates.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace etymon;

static constexpr Snapshot::Index kNone = Snapshot::kNone;

Fates::Fates(const Snapshot &snapshot, const Remains &remains)
    : snapshot(snapshot), ops(snapshot.getOps()), remains(remains),
      discards(snapshot, remains), fates(ops.size()),
      replacements(snapshot.getValues().size()), settled(ops.size()) {
  // This order reaches users before producers, and parents before their bodies.
  while (settled-- > 0) {
    if (!ops[settled].isLive)
      continue;
    if (!remains[settled].stays())
      settle(settled);
    passUp(settled);
  }
  settled = 0;
  revisit();
  followBuffers();
  revisit();
}

void Fates::revisit() {
  while (!late.empty())
    passUp(late.pop_back_val());
}

ArrayRef<Operation *> Fates::getHeirs(Index index) const {
  if (remains[index].stays())
    return remains[index].survivor;
  return fates[index].heirs;
}

void Fates::settle(Index index) {
  Fate &fate = fates[index];
  if (fate.isReplaced || fate.hasStandIn)
    return;
  if (!remains[index].carriers.empty()) {
    fate.heirs.clear();
    fate.heirs.push_back(remains[index].carriers.back());
  } else if (fate.heirs.empty() && ops[index].isKeptForEffect) {
    inheritFromParent(index);
  }
}

/// Finds heirs for a vanished terminator, or for an op with an effect.
void Fates::inheritFromParent(Index index) {
  const Snapshot::Op &op = ops[index], &parent = ops[op.parent];
  ArrayRef<Operation *> heirs = getHeirs(op.parent);
  if (heirs.empty() || discards.isInDroppedRegion(index))
    return;
  const Remains::Trace &trace = remains[op.parent];
  if (op.traits.isTerminator && !op.hasSuccessors && !trace.isVanished()) {
    Operation *now = trace.stays() ? trace.survivor : trace.carriers.back();
    for (Operation *carrier : trace.carriers)
      if (!trace.stays() && isa<FunctionOpInterface>(carrier))
        now = carrier;
    if ((now->getName() == parent.name || isa<FunctionOpInterface>(now)) &&
        op.region < now->getNumRegions())
      for (Block &block : llvm::reverse(now->getRegion(op.region)))
        if (!block.empty() && !block.back().hasSuccessors()) {
          fates[index].hasStandIn = true;
          fates[index].heirs.push_back(&block.back());
          return;
        }
  }
  if (!parent.traits.doesWork || trace.stays())
    return;
  // A value that was there before has no effects to take over.
  Discards::Rewrite rewrite = findRewrite(op.parent);
  if (op.traits.isTerminator || !trace.isVanished() ||
      !discards.isFold(rewrite))
    addHeirs(index, op.parent, rewrite);
  fates[index].consumer = fates[op.parent].consumer;
}

Discards::Rewrite Fates::findRewrite(Index index) {
  const Snapshot::Op &op = ops[index];
  const Remains::Trace &trace = remains[index];
  if (!trace.isVanished()) {
    Operation *now = trace.stays() ? trace.survivor : trace.carriers.back();
    bool isAlike = now->getName() == op.name && !op.traits.isTerminator &&
                   op.firstInside == index &&
                   trace.carriers.size() == (trace.stays() ? 0 : 1);
    return isAlike ? discards.noteRebuilt(index, now)
                   : Discards::kUnknownRewrite;
  }
  if (Value value = op.numResults == 1 ? getReplacements(op)[0] : nullptr) {
    Operation *owner = value.getDefiningOp();
    bool isOld = !owner || (remains.isSurvivor(owner) &&
                            !owner->hasTrait<OpTrait::ConstantLike>());
    return isOld ? discards.noteFolded(index, value)
                 : Discards::kUnknownRewrite;
  }
  return fates[index].isReplaced || fates[index].hasStandIn
             ? Discards::kUnknownRewrite
             : fates[index].rewrite;
}

bool Fates::hasGoneInput(Index index) const {
  return llvm::any_of(snapshot.getOperands(ops[index]), [&](auto operand) {
    Index producer = getProducer(operand);
    return producer == kNone ? !snapshot.getForwarders(operand.value).empty()
                             : !remains[producer].stays();
  });
}

/// Hands the heirs of the op `index` on to the vanished ops that fed it.
void Fates::passUp(Index index) {
  if (!hasGoneInput(index) || getHeirs(index).empty())
    return;
  inferReplacements(index);
  Discards::Rewrite rewrite = findRewrite(index);
  for (auto [position, operand] :
       llvm::enumerate(snapshot.getOperands(ops[index]))) {
    if (!operand.isLive)
      continue;
    if (Index producer = getProducer(operand); producer != kNone) {
      if (remains[producer].isVanished())
        passToProducer(index, position, rewrite);
      continue;
    }
    // The argument of a block that was merged into its predecessor.
    for (auto [branch, place] : snapshot.getForwarders(operand.value))
      if (ops[branch].hasSuccessors && remains[branch].isVanished())
        addHeirs(branch, index, Discards::kUnknownRewrite);
  }
}

void Fates::passToProducer(Index index, size_t position,
                           Discards::Rewrite rewrite) {
  const Snapshot::Operand &operand = snapshot.getOperands(ops[index])[position];
  Index producer = getProducer(operand);
  Fate &fate = fates[producer];
  Operation *consumer = discards.isFold(rewrite) ? fates[index].consumer
                                                 : getHeirs(index).front();
  fate.consumer = fate.consumer ? fate.consumer : consumer;

  auto isOpen = [&] { return !fate.isReplaced && !fate.hasStandIn; };
  if (isOpen() && producer < settled)
    findSuccessor(index, position);
  if (!isOpen())
    return;
  if (ops[producer].traits.isConstant || replacements[operand.value])
    return addHeirs(producer, index, Discards::kUnknownRewrite);
  Discards::Verdict verdict = discards.judge(rewrite, index, operand.value);
  if (verdict == Discards::Verdict::Absorbed)
    addHeirs(producer, index, rewrite);
  else if (verdict == Discards::Verdict::Cancelled && consumer)
    addHeirs(producer, index, Discards::kUnknownRewrite, consumer);
}

void Fates::addHeirs(Index index, Index from, Discards::Rewrite rewrite,
                     ArrayRef<Operation *> heirs) {
  // Without a bound, a chain whose links each feed an op of their own would
  // put a quadratic number of origins on those ops.
  constexpr size_t kMaxHeirs = 8;
  Fate &fate = fates[index];
  if (fate.heirs.empty()) {
    fate.absorber = from;
    fate.rewrite = rewrite;
    if (index > settled || settled == 0)
      late.push_back(index);
  } else if (fate.rewrite != rewrite) {
    fate.rewrite = Discards::kUnknownRewrite;
  }
  if (index == from)
    return;
  for (Operation *heir : heirs)
    if (fate.heirs.size() < kMaxHeirs && !llvm::is_contained(fate.heirs, heir))
      fate.heirs.push_back(heir);
}

/// A store has no users. If its buffer is gone too, the ops that now stand for
/// the reads of that buffer do its work.
void Fates::followBuffers() {
  for (auto [index, op] : llvm::enumerate(ops)) {
    if (!op.isKeptForEffect || op.traits.isTerminator ||
        !remains[index].isVanished() || !fates[index].heirs.empty() ||
        discards.isInDroppedRegion(index))
      continue;
    for (const Snapshot::Operand &operand :
         llvm::reverse(snapshot.getOperands(op))) {
      const Snapshot::Value &value = snapshot.getValues()[operand.value];
      if (value.type.isIntOrIndexOrFloat() || isa<VectorType>(value.type))
        continue;
      if (value.producer != kNone && remains[value.producer].isVanished() &&
          !fates[value.producer].heirs.empty())
        addHeirs(index, value.producer, Discards::kUnknownRewrite);
      break;
    }
  }
}
