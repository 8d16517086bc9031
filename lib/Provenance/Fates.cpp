//===- Fates.cpp - What a pass did with each op ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// No pass reports what it replaced, so this is inferred from the users. If an
// op is unchanged but for an operand whose producer is gone, the new operand is
// that producer's exact replacement. Going from users to producers carries the
// inference through whole chains that were merged.

#include "Fates.h"

#include "etymon/Provenance/Locations.h"

using namespace mlir;
using namespace etymon;

namespace {
class FateFinder {
public:
  FateFinder(const Snapshot &snapshot, Operation *root)
      : snapshot(snapshot), ops(snapshot.getOps()), fates(ops.size()) {
    findCarriers(root);
    findWiped(root);
    for (const Fate &fate : fates)
      survivors.insert(fate.survivor);
    for (Snapshot::Index index = ops.size(); index-- > 0;) {
      findEqualConstant(index);
      inferOperandReplacements(index);
      fates[index].heir = findHeir(index);
    }
    // What fed nothing that is left was part of the work of its parent.
    for (auto [op, fate] : llvm::zip(ops, fates))
      if (!fate.heir && op.isLive && op.parent && ops[*op.parent].doesWork)
        fate.heir = fates[*op.parent].heir;
    findRevived();
  }

  std::vector<Fate> takeFates() { return std::move(fates); }

private:
  void findCarriers(Operation *root);
  void findWiped(Operation *root);
  void findRevived();
  Operation *getTwin(Snapshot::Index index) const;
  bool canReplace(Value value, Snapshot::Index index) const;
  bool isRewired(Snapshot::Index index, Operation *twin) const;
  void inferOperandReplacements(Snapshot::Index index);
  void findEqualConstant(Snapshot::Index index);
  Operation *findHeir(Snapshot::Index index) const;

  const Snapshot &snapshot;
  ArrayRef<Snapshot::Op> ops;
  std::vector<Fate> fates;
  DenseSet<Operation *> survivors;
};
} // namespace

void FateFinder::findCarriers(Operation *root) {
  root->walk([&](Operation *op) {
    mapLocation(op->getLoc(), [&](Location part) -> LocationAttr {
      std::optional<Snapshot::Index> index = snapshot.matchStamp(part);
      if (!index)
        return nullptr;
      fates[*index].carriers.push_back(op);
      const Snapshot::Op &old = ops[*index];
      if (old.address == op && old.name == op->getName() &&
          old.resultTypes == Snapshot::hashResultTypes(op))
        fates[*index].survivor = op;
      return part;
    });
  });
}

/// Finds the ops that only lost their locations. Constants are left out: the
/// address of an erased one may well go to an equal one.
void FateFinder::findWiped(Operation *root) {
  DenseMap<const Operation *, Operation *> unknown;
  root->walk([&](Operation *op) {
    if (isa<UnknownLoc>(op->getLoc()))
      unknown[op] = op;
  });
  for (auto [old, fate] : llvm::zip(ops, fates)) {
    Operation *op = unknown.lookup(old.address);
    if (op && !old.isConstant && fate.carriers.empty() &&
        Snapshot::getFingerprint(op) == old.fingerprint &&
        llvm::equal(old.operands, op->getOperands(),
                    [](const Snapshot::Operand &was, Value now) {
                      return was.address == now.getAsOpaquePointer();
                    })) {
      fate.survivor = op;
      fate.carriers.push_back(op);
    }
  }
}

/// Of two equal ops CSE keeps the first, even if only the second was live. What
/// is left is then the second one in all but its address.
void FateFinder::findRevived() {
  DenseSet<Operation *> replacing;
  for (const Fate &fate : fates)
    for (auto [result, value] : fate.replacements)
      replacing.insert(value.getOwner());
  for (auto [old, fate] : llvm::zip(ops, fates))
    if (!old.isLive && replacing.contains(fate.survivor))
      fate.heir = nullptr;
}

/// Returns the op that is, or exactly replaces, the old one and looks the same.
Operation *FateFinder::getTwin(Snapshot::Index index) const {
  const Fate &fate = fates[index];
  Operation *twin = fate.survivor;
  if (!twin && !fate.replacements.empty()) {
    twin = fate.replacements.front().second.getOwner();
    // A rebuilt op may look the same and yet have absorbed its producer, as
    // when two equal clamps become one.
    if (llvm::is_contained(fate.carriers, twin))
      return nullptr;
  }
  if (!twin || twin->getNumOperands() != ops[index].operands.size() ||
      Snapshot::getFingerprint(twin) != ops[index].fingerprint)
    return nullptr;
  return twin;
}

/// Whether `value` can be the replacement of a result of the op `index`. One
/// that existed before must come from an equal op, or be what the op folded to.
bool FateFinder::canReplace(Value value, Snapshot::Index index) const {
  // Keeps the search linear overall; a longer chain is given the benefit.
  constexpr size_t kMaxSearched = 32;
  Operation *owner = value.getDefiningOp();
  if (owner &&
      (!survivors.contains(owner) || owner->hasTrait<OpTrait::ConstantLike>()))
    return true;
  llvm::SmallSetVector<Snapshot::Index, 8> gone;
  gone.insert(index);
  for (size_t next = 0; next < gone.size(); ++next) {
    const Snapshot::Op &op = ops[gone[next]];
    if (next == kMaxSearched ||
        (owner && Snapshot::getFingerprint(owner) == op.fingerprint))
      return true;
    for (const Snapshot::Operand &operand : op.operands) {
      if (operand.producer && !fates[*operand.producer].survivor)
        gone.insert(*operand.producer);
      else if (operand.address == value.getAsOpaquePointer())
        return true;
    }
  }
  return false;
}

/// Whether the operands of `twin` no longer correspond to the old ones, as when
/// a pattern swaps them.
bool FateFinder::isRewired(Snapshot::Index index, Operation *twin) const {
  for (auto [old, now] : llvm::zip(ops[index].operands, twin->getOperands())) {
    bool stillExists = !old.producer || fates[*old.producer].survivor;
    if (stillExists ? old.address != now.getAsOpaquePointer()
                    : !canReplace(now, *old.producer))
      return true;
  }
  return false;
}

void FateFinder::inferOperandReplacements(Snapshot::Index index) {
  Operation *twin = getTwin(index);
  if (!twin || !ops[index].isLive || isRewired(index, twin))
    return;
  for (auto [old, now] : llvm::zip(ops[index].operands, twin->getOperands())) {
    auto result = dyn_cast<OpResult>(now);
    if (!old.producer || !result || old.type != now.getType())
      continue;
    Fate &fate = fates[*old.producer];
    if (!fate.survivor &&
        !llvm::is_contained(llvm::make_first_range(fate.replacements),
                            old.result))
      fate.replacements.emplace_back(old.result, result);
  }
}

/// The folder erases the location of each constant that it moves or merges, so
/// a constant is also looked for among the operands of what its users became.
void FateFinder::findEqualConstant(Snapshot::Index index) {
  Fate &fate = fates[index];
  if (!ops[index].isConstant || !ops[index].isLive || fate.survivor ||
      !fate.replacements.empty())
    return;
  for (Snapshot::Index user : ops[index].users) {
    for (Operation *carrier : fates[user].carriers) {
      for (Value operand : carrier->getOperands()) {
        auto result = dyn_cast<OpResult>(operand);
        if (result && Snapshot::getFingerprint(result.getOwner()) ==
                          ops[index].fingerprint) {
          fate.replacements.emplace_back(0, result);
          return;
        }
      }
    }
  }
}

Operation *FateFinder::findHeir(Snapshot::Index index) const {
  const Fate &fate = fates[index];
  if (fate.survivor)
    return fate.survivor;
  if (!fate.replacements.empty())
    return fate.replacements.front().second.getOwner();
  if (!fate.carriers.empty())
    return fate.carriers.back();
  for (Snapshot::Index user : ops[index].users)
    if (ops[user].isLive && fates[user].heir)
      return fates[user].heir;
  return nullptr;
}

std::vector<Fate> etymon::findFates(const Snapshot &snapshot, Operation *root) {
  return FateFinder(snapshot, root).takeFates();
}
