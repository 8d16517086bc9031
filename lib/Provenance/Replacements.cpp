//===- Replacements.cpp - Which value took another's place ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// No pass reports what it replaced, so this is inferred from the users. If an
// op is unchanged but for an operand whose producer is gone, the new operand is
// that producer's exact replacement. Going from users to producers carries the
// inference through whole chains that were merged.

#include "Fates.h"

#include "mlir/IR/OpDefinition.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace etymon;

static constexpr Snapshot::Index kNone = Snapshot::kNone;

static bool isConstant(Operation *op) {
  return op->hasTrait<OpTrait::ConstantLike>();
}

/// Returns the op that is, or exactly replaces, the old one and looks the same.
Operation *Fates::getTwin(Index index) const {
  const Fate &fate = fates[index];
  Operation *twin = nullptr;
  if (remains[index].stays()) {
    twin = remains[index].survivor;
  } else if (fate.isReplaced ||
             (fate.hasStandIn && ops[index].traits.isTerminator)) {
    twin = fate.heirs.front();
    // A rebuilt op may look the same and yet have absorbed its producer, as
    // when two equal clamps become one.
    if (llvm::is_contained(remains[index].carriers, twin))
      return nullptr;
  }
  if (!twin || twin->getNumOperands() != ops[index].numOperands ||
      !snapshot.looksSame(ops[index], twin))
    return nullptr;
  return twin;
}

/// Whether `value` can be the replacement of a result of the op `index`. One
/// that existed before must come from an equal op, or be what the op folded to.
bool Fates::canReplace(Value value, Index index) const {
  // Keeps the search linear overall; a longer chain is given the benefit.
  constexpr size_t kMaxSearched = 32;
  Operation *owner = value.getDefiningOp();
  if (owner && (!remains.isSurvivor(owner) || isConstant(owner) ||
                ops[index].firstInside != index))
    return true;
  llvm::SmallSetVector<Index, 8> gone;
  gone.insert(index);
  for (size_t next = 0; next < gone.size(); ++next) {
    const Snapshot::Op &op = ops[gone[next]];
    if (next == kMaxSearched || op.firstInside != gone[next] ||
        (owner && snapshot.looksSame(op, owner)))
      return true;
    for (const Snapshot::Operand &operand : snapshot.getOperands(op)) {
      const Snapshot::Value &old = snapshot.getValues()[operand.value];
      if (old.producer != kNone && !remains[old.producer].stays())
        gone.insert(old.producer);
      else if (old.address == value.getAsOpaquePointer())
        return true;
    }
  }
  return false;
}

void Fates::setReplacement(Index value, Value replacement) {
  if (replacements[value])
    return;
  replacements[value] = replacement;
  Index index = snapshot.getValues()[value].producer;
  Fate &fate = fates[index];
  Operation *owner = replacement.getDefiningOp();
  fate.kind = owner && snapshot.looksSame(ops[index], owner) ? MoveKind::Merged
                                                             : MoveKind::Folded;
  if (!owner)
    return;
  if (index >= settled && fate.heirs.empty())
    late.push_back(index);
  if (!std::exchange(fate.isReplaced, true))
    fate.heirs.clear();
  fate.hasStandIn = false;
  if (!llvm::is_contained(fate.heirs, owner))
    fate.heirs.push_back(owner);
  if (remains.isBlank(owner))
    standIns.insert(owner);

  // Of two equal ops CSE keeps the first, even if only the second was live.
  // What is left is then the second one in all but its address.
  if (Index kept = snapshot.find(owner);
      kept != kNone && remains[kept].survivor == owner && !ops[kept].isLive)
    fates[kept].isRevived = true;
}

void Fates::inferReplacements(Index index) {
  Operation *twin = getTwin(index);
  if (!twin)
    return;
  auto pairs = llvm::zip(snapshot.getOperands(ops[index]), twin->getOperands());
  auto isGone = [&](Index producer) {
    return producer != kNone && !remains[producer].stays();
  };
  // The operands may no longer correspond, as when a pattern swaps them.
  for (auto [operand, now] : pairs) {
    const Snapshot::Value &old = snapshot.getValues()[operand.value];
    if (!now ||
        (isGone(old.producer) ? !canReplace(now, old.producer)
                              : old.address != now.getAsOpaquePointer()))
      return;
  }
  for (auto [operand, now] : pairs) {
    const Snapshot::Value &old = snapshot.getValues()[operand.value];
    if (operand.isLive && isGone(old.producer) && old.type == now.getType())
      setReplacement(operand.value, now);
  }
}

/// Looks among the operands of what `user` became for one that stands for its
/// old operand `position`, whose producer has vanished. That is an equal
/// constant, since the folder erases the locations of those that it moves, or
/// else an op that the pass built without a location.
void Fates::findSuccessor(Index user, size_t position) {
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
    if (!remains.isBlank(owner) || isConstant(owner) ||
        !standIns.insert(owner).second)
      return false;
    Fate &fate = fates[old.producer];
    fate.hasStandIn = true;
    fate.heirs.clear();
    fate.heirs.push_back(owner);
    return true;
  };
  auto search = [&](Operation *op) {
    return (position < op->getNumOperands() &&
            isSuccessor(op->getOperand(position))) ||
           llvm::any_of(op->getOperands(), isSuccessor);
  };
  bool isRebuilt =
      remains[user].stays() || fates[user].hasStandIn || fates[user].isReplaced;
  if (!llvm::any_of(remains[user].carriers, search) && isRebuilt)
    search(getHeirs(user).front());
}
