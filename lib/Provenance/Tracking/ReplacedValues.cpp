//===- ReplacedValues.cpp - Which value took another's place --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// No pass reports what it replaced, so this is inferred from the users. If an
// op is unchanged but for an operand whose producer is gone, the new operand is
// that producer's exact replacement. Going from users to producers carries the
// inference through whole chains that were merged.

#include "ReplacementAnalysis.h"

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpDefinition.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace etymon;

static constexpr Snapshot::Index kNone = Snapshot::kNone;

/// Keeps the searches linear overall. A longer chain is given the benefit.
static constexpr size_t kMaxSearched = 32;

static bool isConstant(Operation *op) {
  return op->hasTrait<OpTrait::ConstantLike>();
}

/// Returns the op that is, or exactly replaces, the old one and looks the same.
Operation *ReplacementAnalysis::getTwin(Index index) const {
  const Outcome &outcome = outcomes[index];
  Operation *twin = nullptr;
  if (matching[index].stays()) {
    twin = matching[index].survivor;
  } else if (outcome.isReplaced ||
             (outcome.hasStandIn && ops[index].isKeptForEffect)) {
    twin = outcome.receivers.front();
    // A rebuilt op may look the same and yet have absorbed its producer, as
    // when two equal clamps become one.
    if (llvm::is_contained(matching[index].derived, twin) ||
        outcome.kind == MoveKind::Folded)
      return nullptr;
  }
  if (!twin || twin->getNumOperands() != ops[index].numOperands ||
      !snapshot.looksSame(ops[index], twin))
    return nullptr;
  return twin;
}

/// Whether `value` can be the replacement of a result of the op `index`. It
/// must come from that op or an equal one, or be what the op folded to, unless
/// it is a constant or its location says nothing.
bool ReplacementAnalysis::canReplace(Value value, Index index) const {

  Operation *owner = value.getDefiningOp();
  Index model = owner ? matching.findModel(owner, index) : kNone;
  if (owner &&
      (isConstant(owner) || (model == kNone && !matching.isSurvivor(owner))))
    return true;
  llvm::SmallSetVector<Index, 8> reached;
  reached.insert(index);
  for (size_t next = 0; next < reached.size(); ++next) {
    const Snapshot::Op &op = ops[reached[next]];
    bool isGone = !matching[reached[next]].stays();
    if (isGone && (reached[next] == model || op.firstInside != reached[next] ||
                   (owner && snapshot.looksSame(op, owner))))
      return true;
    if (next == kMaxSearched)
      return isGone;
    for (const Snapshot::Operand &operand : snapshot.getOperands(op)) {
      const Snapshot::Value &old = snapshot.getValues()[operand.value];
      // A load may be replaced by whatever was stored.
      if (isGone && isa<BaseMemRefType>(old.type) &&
          !isa<BaseMemRefType>(value.getType()))
        return true;
      bool isThere = old.producer == kNone || matching[old.producer].stays();
      if (isThere && old.address == value.getAsOpaquePointer())
        return true;
      // A fold may look through an op that stays, as one transpose does through
      // another.
      if (old.producer != kNone && isGone)
        reached.insert(old.producer);
    }
  }
  return false;
}

/// Whether the op `index` depended on `op`, as the outer one of `abs(abs(x))`
/// does.
bool ReplacementAnalysis::isUpstream(Operation *op, Index index) const {
  if (snapshot.hasSameOperands(ops[index], op))
    return false;
  Index model = matching.findModel(op, index);
  llvm::SmallSetVector<Index, 8> reached;
  reached.insert(index);
  for (size_t next = 0;
       model < index && next < std::min(reached.size(), kMaxSearched); ++next) {
    for (const Snapshot::Operand &operand :
         snapshot.getOperands(ops[reached[next]])) {
      Index producer = getProducer(operand);
      if (producer == model)
        return true;
      if (producer != kNone && producer > model)
        reached.insert(producer);
    }
  }
  return false;
}

/// Whether `now` is the old `value`, or is computed in the same way. Each op
/// that is compared takes one from `budget`, and the rest get the benefit.
bool ReplacementAnalysis::isEquivalent(Index value, Value now,
                                       unsigned &budget) const {
  const Snapshot::Value &old = snapshot.getValues()[value];
  if (old.producer == kNone || matching[old.producer].stays())
    return old.address == now.getAsOpaquePointer();
  Operation *owner = now ? now.getDefiningOp() : nullptr;
  const Snapshot::Op &op = ops[old.producer];
  if (!owner || owner->getNumOperands() != op.numOperands ||
      !snapshot.looksSame(op, owner))
    return false;
  if (budget == 0)
    return true;
  --budget;
  auto matches = [&](const Snapshot::Operand &operand, Value other) {
    return isEquivalent(operand.value, other, budget);
  };
  ArrayRef<Snapshot::Operand> operands = snapshot.getOperands(op);
  return llvm::equal(operands, owner->getOperands(), matches) ||
         (owner->hasTrait<OpTrait::IsCommutative>() &&
          llvm::equal(operands, llvm::reverse(owner->getOperands()), matches));
}

/// Whether `operands` can be what became of those of the op `index`, in order.
bool ReplacementAnalysis::canPair(Index index, ArrayRef<Value> operands) const {
  for (auto [operand, now] :
       llvm::zip(snapshot.getOperands(ops[index]), operands)) {
    const Snapshot::Value &old = snapshot.getValues()[operand.value];
    if (!now)
      return false;
    if (old.producer != kNone && !matching[old.producer].stays()) {
      if (!canReplace(now, old.producer))
        return false;
      continue;
    }
    // A twin in another op's region has that region's arguments.
    bool isOtherArgument = !matching[index].stays() && old.producer == kNone &&
                           isa<BlockArgument>(now);
    if (old.address != now.getAsOpaquePointer() && !isOtherArgument)
      return false;
  }
  return true;
}

/// Returns the operands of `twin` in the order of the op `index`, or none if
/// they no longer correspond, as when a pattern swaps them.
SmallVector<Value, 4> ReplacementAnalysis::pairOperands(Index index,
                                                        Operation *twin) const {
  SmallVector<Value, 4> straight(twin->getOperands()), none;
  bool canBeStraight = canPair(index, straight);
  if (straight.size() != 2 || straight[0] == straight[1] ||
      !twin->hasTrait<OpTrait::IsCommutative>())
    return canBeStraight ? straight : none;
  SmallVector<Value, 4> swapped = {straight[1], straight[0]};
  if (!canPair(index, swapped))
    return canBeStraight ? straight : none;
  if (!canBeStraight)
    return swapped;

  auto countEquivalent = [&](ArrayRef<Value> operands) {
    return llvm::count_if(llvm::zip(snapshot.getOperands(ops[index]), operands),
                          [&](auto pair) {
                            unsigned budget = 2 * kMaxSearched;
                            return isEquivalent(std::get<0>(pair).value,
                                                std::get<1>(pair), budget);
                          });
  };
  auto count = countEquivalent(straight);
  if (count == 2)
    return straight;
  if (auto other = countEquivalent(swapped); other != count)
    return other > count ? swapped : straight;
  // An op keeps its order, except that the folder moves a constant to the
  // right.
  Operation *right = straight[1].getDefiningOp();
  return matching[index].stays() && !(right && isConstant(right)) ? straight
                                                                  : none;
}

void ReplacementAnalysis::setReplacement(Index value, Value replacement) {
  Operation *owner = replacement.getDefiningOp();
  if (replacements[value] || (owner && matching.isUnused(owner)))
    return;
  replacements[value] = replacement;
  Index index = snapshot.getValues()[value].producer;
  Outcome &outcome = outcomes[index];
  outcome.kind = owner && snapshot.looksSame(ops[index], owner) &&
                         !isUpstream(owner, index)
                     ? MoveKind::Merged
                     : MoveKind::Folded;
  if (!owner)
    return;
  if (index >= settled && outcome.receivers.empty())
    late.push_back(index);
  if (!std::exchange(outcome.isReplaced, true))
    outcome.receivers.clear();
  outcome.hasStandIn = false;
  outcome.evidence = Evidence::Replaced;
  if (!llvm::is_contained(outcome.receivers, owner))
    outcome.receivers.push_back(owner);
  if (matching.isBlank(owner))
    standIns.insert(owner);

  // Of two equal ops CSE keeps the first, even if only the second was live.
  // What is left is then the second one in all but its address.
  if (Index kept =
          outcome.kind == MoveKind::Merged ? matching.findSelf(owner) : kNone;
      kept != kNone && !ops[kept].isLive)
    for (Index inner : llvm::seq_inclusive(ops[kept].firstInside, kept))
      if (matching[inner].stays())
        revived.insert(inner);
}

void ReplacementAnalysis::inferReplacements(Index index) {
  Operation *twin = getTwin(index);
  if (!twin)
    return;
  SmallVector<Value, 4> operands = pairOperands(index, twin);
  for (auto [operand, now] :
       llvm::zip(snapshot.getOperands(ops[index]), operands)) {
    const Snapshot::Value &old = snapshot.getValues()[operand.value];
    if (operand.isLive && old.producer != kNone &&
        !matching[old.producer].stays() && old.type == now.getType())
      setReplacement(operand.value, now);
  }
}

/// Finds the replacement of an operand of `user` that was folded before a
/// pattern rebuilt the user.
void ReplacementAnalysis::useSeenOperand(Index user, size_t position) {
  Index seen = patterns.getSeenOperand(user, position);
  Index source = seen == kNone ? kNone : snapshot.getValues()[seen].producer;
  if (source == kNone || matching[user].stays() || !matching[source].stays())
    return;
  Value now =
      matching[source].survivor->getResult(seen - ops[source].firstResult);
  ArrayRef<Snapshot::Operand> operands = snapshot.getOperands(ops[user]);
  const Snapshot::Value &old = snapshot.getValues()[operands[position].value];
  // The folder may have swapped it with another operand, or what that became.
  auto mayHaveMoved = [&](const Snapshot::Operand &other) {
    Index producer = getProducer(other);
    return &other != &operands[position] &&
           (other.value == seen ||
            (producer != kNone && !matching[producer].stays()));
  };
  bool mayBeSwapped = ops[user].name.hasTrait<OpTrait::IsCommutative>() &&
                      llvm::any_of(operands, mayHaveMoved);
  if (!mayBeSwapped && old.type == now.getType() &&
      canReplace(now, old.producer))
    setReplacement(operands[position].value, now);
}

/// Looks among the operands of what `user` became for one that stands for its
/// old operand `position`, whose producer has vanished. That is an equal
/// constant, since the folder erases the locations of those that it moves, or
/// else an op that the pass built without a location.
void ReplacementAnalysis::findSuccessor(Index user, size_t position) {
  Index value = snapshot.getOperands(ops[user])[position].value;
  const Snapshot::Value &old = snapshot.getValues()[value];
  const Snapshot::Op &producer = ops[old.producer];
  auto isSuccessor = [&](Value operand) {
    Operation *owner = operand ? operand.getDefiningOp() : nullptr;
    if (!owner || operand.getType() != old.type)
      return false;
    if (producer.traits.isConstant) {
      if (!snapshot.looksSame(producer, owner))
        return false;
      setReplacement(value, operand);
      return true;
    }
    if (!matching.isBlank(owner) || isConstant(owner) ||
        !standIns.insert(owner).second)
      return false;
    setStandIn(old.producer, owner, Evidence::Blank);
    return true;
  };
  auto search = [&](Operation *op) {
    return (position < op->getNumOperands() &&
            isSuccessor(op->getOperand(position))) ||
           llvm::any_of(op->getOperands(), isSuccessor);
  };
  bool isRebuilt = matching[user].stays() || outcomes[user].hasStandIn ||
                   outcomes[user].isReplaced;
  if (!llvm::any_of(matching[user].derived, search) && isRebuilt)
    search(getReceivers(user).front());
}
