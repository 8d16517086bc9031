//===- ReplacementAnalysis.cpp - What a pass did with each op -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// An op that is gone has, in this order of preference, the following receivers:
// its exact replacements, the last op that holds its stamp, an op that stands
// where it stood, and the receivers of its users.

#include "ReplacementAnalysis.h"

#include "HelperOps.h"
#include "mlir/IR/OpDefinition.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace etymon;

static constexpr Snapshot::Index kNone = Snapshot::kNone;

ReplacementAnalysis::ReplacementAnalysis(const Snapshot &snapshot,
                                         const OpMatching &matching,
                                         const PatternLog &patterns)
    : snapshot(snapshot), ops(snapshot.getOps()), matching(matching),
      patterns(patterns), absorption(snapshot, matching),
      replacements(snapshot.getValues().size()), settled(ops.size()) {
  outcomes.resize(ops.size());
  // This order reaches users before producers, and parents before their bodies.
  while (settled-- > 0) {
    if (!ops[settled].isLive)
      continue;
    if (!matching[settled].stays())
      settle(settled);
    passUp(settled);
    if (ops[settled].firstInside != settled && snapshot.hasControlFlow())
      matchMergedBlocks(settled);
    if (!ops[settled].traits.doesWork && !ops[settled].traits.isFunction)
      matchMergedFunctions(settled);
  }
  settled = 0;
  revisit();
  // A buffer's address may lie in another buffer, and so on.
  constexpr unsigned kMaxIndirections = 8;
  for (unsigned round = 0; round < kMaxIndirections; ++round) {
    followBuffers();
    if (late.empty())
      break;
    revisit();
  }
}

void ReplacementAnalysis::revisit() {
  while (!late.empty())
    passUp(late.pop_back_val());
}

ArrayRef<Operation *> ReplacementAnalysis::getReceivers(Index index) const {
  if (matching[index].stays())
    return matching[index].survivor;
  return outcomes[index].receivers;
}

void ReplacementAnalysis::settle(Index index) {
  Outcome &outcome = outcomes[index];
  if (outcome.isReplaced || outcome.hasStandIn)
    return;
  if (!matching[index].derived.empty()) {
    outcome.receivers.clear();
    outcome.receivers.push_back(matching[index].derived.back());
    outcome.evidence = Evidence::Copied;
  } else if (outcome.receivers.empty() && ops[index].isKeptForEffect) {
    if (Operation *moved = findMovedBody(index)) {
      outcome.receivers.push_back(moved);
      outcome.evidence = Evidence::Body;
    } else if (!findNewTerminator(index) && !findBlankEffect(index)) {
      followParent(index);
    }
  }
}

void ReplacementAnalysis::setStandIn(Index index, Operation *op,
                                     Evidence evidence) {
  outcomes[index].evidence = evidence;
  outcomes[index].hasStandIn = true;
  outcomes[index].receivers.clear();
  outcomes[index].receivers.push_back(op);
}

AbsorptionAnalysis::Rewrite ReplacementAnalysis::findRewrite(Index index) {
  const Snapshot::Op &op = ops[index];
  const OpMatching::Match &match = matching[index];
  if (!match.isVanished()) {
    Operation *now = match.stays() ? match.survivor : match.derived.back();
    bool isAlike = now->getName() == op.name && !op.traits.isTerminator &&
                   op.firstInside == index &&
                   match.derived.size() == (match.stays() ? 0 : 1);
    return isAlike ? absorption.noteRebuilt(index, now)
                   : AbsorptionAnalysis::kUnknownRewrite;
  }
  if (Value value = op.numResults == 1 ? getReplacements(op)[0] : nullptr) {
    Operation *owner = value.getDefiningOp();
    bool isOld = !owner || (matching.isSurvivor(owner) &&
                            !owner->hasTrait<OpTrait::ConstantLike>());
    return isOld ? absorption.noteFolded(index, value)
                 : AbsorptionAnalysis::kUnknownRewrite;
  }
  return outcomes[index].isReplaced || outcomes[index].hasStandIn
             ? AbsorptionAnalysis::kUnknownRewrite
             : outcomes[index].rewrite;
}

bool ReplacementAnalysis::hasGoneInput(Index index) const {
  return llvm::any_of(snapshot.getOperands(ops[index]), [&](auto operand) {
    Index producer = getProducer(operand);
    return (producer != kNone && !matching[producer].stays()) ||
           !snapshot.getForwarders(operand.value).empty();
  });
}

/// Whether the survivor `op` may have taken over the work of its old `operand`.
/// It has not if it still has the value, or hands on one that nothing reads.
bool ReplacementAnalysis::mayHaveAbsorbed(
    Operation *op, size_t position, const Snapshot::Operand &operand) const {
  Value now =
      position < op->getNumOperands() ? op->getOperand(position) : nullptr;
  if (!now)
    return true;
  Operation *owner = now.getDefiningOp();
  if (owner && matching.isUnused(owner))
    return false;
  Index producer = getProducer(operand);
  return now.getAsOpaquePointer() !=
             snapshot.getValues()[operand.value].address ||
         (producer != kNone && !matching[producer].survivor);
}

/// Hands the receivers of the op `index` on to the vanished ops that fed it.
void ReplacementAnalysis::passUp(Index index) {
  if (!hasGoneInput(index) || getReceivers(index).empty())
    return;
  inferReplacements(index);
  AbsorptionAnalysis::Rewrite rewrite = findRewrite(index);
  for (auto [position, operand] :
       llvm::enumerate(snapshot.getOperands(ops[index]))) {
    if (!operand.isLive)
      continue;
    if (matching[index].stays() &&
        !mayHaveAbsorbed(matching[index].survivor, position, operand))
      continue;
    if (Index producer = getProducer(operand);
        producer == kNone || matching[producer].stays())
      passThroughBranches(index, operand.value);
    else if (matching[producer].isVanished())
      passToProducer(index, position, rewrite);
  }
}

/// The op `index` no longer reads `value`, which control flow gave it. Hands
/// its receivers on to the vanished ops that the value came from, or through.
void ReplacementAnalysis::passThroughBranches(Index index, Index value) {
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
      if (matching[source.op].isVanished()) {
        if (ops[source.op].hasSuccessors)
          addReceivers(source.op, index, Evidence::Absorbed);
      } else if (producer != kNone && matching[producer].isVanished()) {
        addReceivers(producer, index, Evidence::Absorbed);
      } else {
        values.insert(source.value);
      }
    }
  }
}

/// If `user` became several ops, returns the last of them to read what its
/// vanished `producer` read. That op does the producer's work, and those after
/// it do not.
Operation *ReplacementAnalysis::findReader(Index user, Index producer) const {
  // Keeps the search linear overall.
  constexpr size_t kMaxSources = 16, kMaxSearched = 64;
  ArrayRef<Operation *> derived = matching[user].derived;
  if (derived.size() < 2 || matching[user].stays())
    return nullptr;

  llvm::SmallSetVector<Index, kMaxSources> sources;
  auto addSources = [&](Index op) {
    for (const Snapshot::Operand &operand : snapshot.getOperands(ops[op]))
      if (sources.size() < kMaxSources)
        sources.insert(operand.value);
  };
  addSources(producer);
  for (size_t next = 0; next < sources.size();) {
    Index op = snapshot.getValues()[sources[next++]].producer;
    if (op != kNone && matching[op].isVanished())
      addSources(op);
  }

  auto isSource = [&](Value now) {
    return now && llvm::any_of(sources, [&](Index source) {
             auto [address, type, op, isLive] = snapshot.getValues()[source];
             if (op != kNone && ops[op].traits.isConstant)
               return false;
             if (op == kNone || matching[op].stays())
               return address == now.getAsOpaquePointer();
             Operation *owner = now.getDefiningOp();
             return owner && matching.findModel(owner, op) == op;
           });
  };
  for (Operation *op : llvm::reverse(derived.take_back(kMaxSearched)))
    if (!isHelper(op) && llvm::any_of(op->getOperands(), isSource))
      return op;
  return nullptr;
}

void ReplacementAnalysis::passToProducer(Index index, size_t position,
                                         AbsorptionAnalysis::Rewrite rewrite) {
  const Snapshot::Operand &operand = snapshot.getOperands(ops[index])[position];
  Index producer = getProducer(operand);
  Outcome &outcome = outcomes[producer];
  Operation *consumer = absorption.isFold(rewrite)
                            ? outcomes[index].consumer
                            : getReceivers(index).front();
  outcome.consumer = outcome.consumer ? outcome.consumer : consumer;

  auto isOpen = [&] { return !outcome.isReplaced && !outcome.hasStandIn; };
  if (isOpen())
    useSeenOperand(index, position);
  if (isOpen() && producer < settled)
    findSuccessor(index, position);
  if (!isOpen())
    return;
  if (ops[producer].traits.isConstant || replacements[operand.value])
    return addReceivers(producer, index, Evidence::Absorbed);
  AbsorptionAnalysis::Verdict verdict =
      absorption.judge(rewrite, index, operand.value);
  if (verdict == AbsorptionAnalysis::Verdict::Absorbed)
    addReceivers(producer, index, Evidence::Absorbed, rewrite,
                 findReader(index, producer));
  else if (verdict == AbsorptionAnalysis::Verdict::Cancelled && consumer)
    addReceivers(producer, index, Evidence::Cancelled,
                 AbsorptionAnalysis::kUnknownRewrite, consumer);
}

void ReplacementAnalysis::addReceivers(Index index, Index from,
                                       Evidence evidence,
                                       AbsorptionAnalysis::Rewrite rewrite,
                                       Operation *only) {
  // Without a bound, a chain whose links each feed an op of their own would
  // put a quadratic number of origins on those ops.
  constexpr size_t kMaxReceivers = 8;
  Outcome &outcome = outcomes[index];
  if (outcome.isReplaced || outcome.hasStandIn || index == from)
    return;
  if (outcome.receivers.empty()) {
    outcome.absorber = from;
    outcome.evidence = evidence;
    outcome.rewrite = rewrite;
    if (index > settled || settled == 0)
      late.push_back(index);
  } else if (outcome.rewrite != rewrite) {
    outcome.rewrite = AbsorptionAnalysis::kUnknownRewrite;
  }
  for (Operation *receiver : only ? ArrayRef(only) : getReceivers(from))
    if (outcome.receivers.size() < kMaxReceivers &&
        !llvm::is_contained(outcome.receivers, receiver))
      outcome.receivers.push_back(receiver);
}
