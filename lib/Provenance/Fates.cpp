//===- Fates.cpp - What a pass did with each op ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// An op that is gone has, in this order of preference, the following heirs: its
// exact replacements, the last op that holds its stamp, an op that stands where
// it stood, and the heirs of its users.

#include "Fates.h"

#include "mlir/IR/OpDefinition.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace etymon;

static constexpr Snapshot::Index kNone = Snapshot::kNone;

Fates::Fates(const Snapshot &snapshot, const Remains &remains,
             const PatternLog &patterns)
    : snapshot(snapshot), ops(snapshot.getOps()), remains(remains),
      patterns(patterns), discards(snapshot, remains),
      replacements(snapshot.getValues().size()), settled(ops.size()) {
  fates.resize(ops.size());
  // This order reaches users before producers, and parents before their bodies.
  while (settled-- > 0) {
    if (!ops[settled].isLive)
      continue;
    if (!remains[settled].stays())
      settle(settled);
    passUp(settled);
    if (ops[settled].firstInside != settled && snapshot.hasControlFlow())
      matchMergedBlocks(settled);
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
    inheritFromBody(index);
    if (fate.heirs.empty() && !findNewTerminator(index) &&
        !findBlankEffect(index))
      inheritFromParent(index);
  }
}

void Fates::setStandIn(Index index, Operation *op) {
  fates[index].hasStandIn = true;
  fates[index].heirs.clear();
  fates[index].heirs.push_back(op);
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
    return (producer != kNone && !remains[producer].stays()) ||
           !snapshot.getForwarders(operand.value).empty();
  });
}

/// Whether the survivor `op` may have taken over the work of its old `operand`.
/// It has not if it still has the value, or hands on one that nothing reads.
bool Fates::mayHaveAbsorbed(Operation *op, size_t position,
                            const Snapshot::Operand &operand) const {
  Value now =
      position < op->getNumOperands() ? op->getOperand(position) : nullptr;
  if (!now)
    return true;
  Operation *owner = now.getDefiningOp();
  if (owner && remains.isUnused(owner))
    return false;
  Index producer = getProducer(operand);
  return now.getAsOpaquePointer() !=
             snapshot.getValues()[operand.value].address ||
         (producer != kNone && !remains[producer].survivor);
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
    if (remains[index].stays() &&
        !mayHaveAbsorbed(remains[index].survivor, position, operand))
      continue;
    if (Index producer = getProducer(operand);
        producer == kNone || remains[producer].stays())
      passThroughBranches(index, operand.value);
    else if (remains[producer].isVanished())
      passToProducer(index, position, rewrite);
  }
}

/// The op `index` no longer reads `value`, which control flow gave it. Hands
/// its heirs on to the vanished ops that the value came from, or through.
void Fates::passThroughBranches(Index index, Index value) {
  // Keeps the search linear overall.
  constexpr size_t kMaxSearched = 32;
  llvm::SmallSetVector<Index, 8> values;
  values.insert(value);
  for (size_t next = 0; next < std::min(values.size(), kMaxSearched); ++next) {
    for (const Snapshot::Forwarder &source :
         snapshot.getForwarders(values[next]).take_front(kMaxSearched)) {
      Index producer = snapshot.getValues()[source.value].producer;
      if (!ops[source.op].isLive)
        continue;
      if (remains[source.op].isVanished()) {
        if (ops[source.op].hasSuccessors)
          addHeirs(source.op, index, Discards::kUnknownRewrite);
      } else if (producer != kNone && remains[producer].isVanished()) {
        addHeirs(producer, index, Discards::kUnknownRewrite);
      } else {
        values.insert(source.value);
      }
    }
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
  if (isOpen())
    useSeenOperand(index, position);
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
  if (fate.isReplaced || fate.hasStandIn || index == from)
    return;
  if (fate.heirs.empty()) {
    fate.absorber = from;
    fate.rewrite = rewrite;
    if (index > settled || settled == 0)
      late.push_back(index);
  } else if (fate.rewrite != rewrite) {
    fate.rewrite = Discards::kUnknownRewrite;
  }
  for (Operation *heir : heirs)
    if (fate.heirs.size() < kMaxHeirs && !llvm::is_contained(fate.heirs, heir))
      fate.heirs.push_back(heir);
}
