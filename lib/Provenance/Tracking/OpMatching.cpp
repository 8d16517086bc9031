//===- OpMatching.cpp - What a pass left of a snapshot --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OpMatching.h"

#include "IR/LocationTree.h"
#include "etymon/Provenance/Origin.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;
using namespace etymon;

using Index = Snapshot::Index;
static constexpr Index kNone = Snapshot::kNone;

OpMatching::OpMatching(const Snapshot &snapshot, const Stamps &stamps,
                       const PatternLog &patterns, bool isValid)
    : snapshot(snapshot), stamps(stamps), patterns(patterns),
      matches(snapshot.getOps().size()) {
  ArrayRef<Snapshot::Op> ops = snapshot.getOps();
  SmallVector<Operation *> withoutUsers;
  Index next = 0, numInPlace = 0;
  ops.back().address->walk([&](Operation *op) {
    snapshot.prefetchAfter(next);
    // Most ops come in their old order, which spares the search.
    Index index = next < snapshot.getRoot() && stamps.get(next) == op->getLoc()
                      ? next
                      : stamps.match(op->getLoc(), next);
    if (index != kNone && isSelf(index, op)) {
      matches[index].survivor = op;
      next = index + 1;
      ++numInPlace;
      noteArguments(op, index);
    } else {
      matchRelocated(op, index);
      noteArguments(op, kNone);
    }
    if (op->getNumResults() && op->use_empty())
      withoutUsers.push_back(op);
  });
  matches.back().survivor = ops.back().address;
  // Counting uses is quicker than a second snapshot, but stops at control flow.
  if (isValid && snapshot.hasControlFlow() &&
      (!relocated.empty() || numInPlace < ops.size())) {
    Snapshot after(ops.back().address);
    for (const Snapshot::Op &op : after.getOps())
      if (!op.isLive)
        unused.insert(op.address);
  } else {
    findUnused(std::move(withoutUsers));
  }
  findLeftUnused();
}

/// Whether `op`, which holds the stamp of the op `index`, is that op.
bool OpMatching::isSelf(Index index, Operation *op) const {
  const Snapshot::Op &old = snapshot.getOps()[index];
  if (old.address != op || !snapshot.hasSameKind(old, op))
    return false;
  // An op that is rebuilt twice may come back to its old address, and so may
  // the ops in it.
  for (Index outer = index; outer != snapshot.getRoot();
       outer = snapshot.getOps()[outer].parent)
    if (patterns.wasCopied(outer))
      return false;
  return true;
}

/// Notes the arguments of the blocks of `op`, which may be the survivor `self`.
void OpMatching::noteArguments(Operation *op, Index self) {
  constexpr unsigned kMaxCompared = 8;
  // Most have the real location of their op, or of one that feeds it.
  auto isReal = [&](Location loc) {
    ArrayRef<Snapshot::Op> ops = snapshot.getOps();
    return self != kNone &&
           (loc == ops[self].loc ||
            llvm::any_of(snapshot.getOperands(ops[self]),
                         [&](const Snapshot::Operand &operand) {
                           Index producer =
                               snapshot.getValues()[operand.value].producer;
                           return producer != kNone && loc == ops[producer].loc;
                         }));
  };
  for (Region &region : op->getRegions())
    for (Block &block : region)
      for (BlockArgument argument : block.getArguments())
        if (op->getNumOperands() > kMaxCompared || !isReal(argument.getLoc()))
          arguments.push_back(argument);
}

/// `whole` is the op whose stamp is all of the location of `op`, if any.
void OpMatching::matchRelocated(Operation *op, Index whole) {
  ArrayRef<Snapshot::Op> ops = snapshot.getOps();
  Relocated entry = {op, kNone, kNone};
  auto note = [&](Index index) {
    if (isSelf(index, op))
      entry.self = index;
    else
      matches[index].derived.push_back(op);
    if (entry.model == kNone) {
      entry.model = index;
      matches[index].isPrimary = true;
    }
  };
  Location loc = op->getLoc();
  if (whole != kNone) {
    note(whole);
  } else if (!isa<UnknownLoc>(loc)) {
    // `flatten` looks through marks, and a marked location may be a stamp.
    SmallVector<Location> pending = {loc};
    llvm::SmallDenseSet<Location> seen;
    while (!pending.empty()) {
      Location part = pending.pop_back_val();
      if (!seen.insert(part).second)
        continue;
      if (Index index = stamps.match(part); index != kNone)
        note(index);
      else if (!Origin::match(part) && !getTagged(part, kCoverKey))
        llvm::append_range(pending, llvm::reverse(getChildren(part)));
    }
  }

  // An op may have lost its location and nothing else. Constants are left out:
  // the address of an erased one may well go to an equal one.
  if (op == ops.back().address) {
    entry.self = snapshot.getRoot();
  } else if (entry.model == kNone && !op->hasTrait<OpTrait::ConstantLike>()) {
    if (Index self = snapshot.find(op); self != kNone &&
                                        snapshot.looksSame(ops[self], op) &&
                                        snapshot.hasSameOperands(ops[self], op))
      entry.self = self;
  }
  if (entry.self != kNone) {
    matches[entry.self].survivor = op;
    relocatedSurvivors[op] = entry.self;
  } else if (entry.model == kNone) {
    blank.insert(op);
  }
  relocated.push_back(entry);
}

void OpMatching::findUnused(SmallVector<Operation *> pending) {
  DenseMap<Operation *, size_t> usesLeft;
  while (!pending.empty()) {
    Operation *candidate = pending.pop_back_val();
    if (unused.contains(candidate) || !wouldOpBeTriviallyDead(candidate))
      continue;
    candidate->walk([&](Operation *op) {
      if (!unused.insert(op).second)
        return;
      for (Value operand : op->getOperands()) {
        // A pass that failed may have left an operand null.
        auto result = dyn_cast_if_present<OpResult>(operand);
        if (!result)
          continue;
        Operation *producer = result.getOwner();
        auto [left, isNew] = usesLeft.try_emplace(producer);
        if (isNew)
          left->second = llvm::range_size(producer->getUses());
        if (--left->second == 0)
          pending.push_back(producer);
      }
    });
  }
}

/// A pass may absorb an op and leave it for a later pass to erase. By then it
/// would look like dead code, so it has to count as gone now.
void OpMatching::findLeftUnused() {
  if (unused.empty())
    return;

  auto isUnusedOp = [&](Operation *op) { return isUnused(op); };
  for (auto [old, match] : llvm::zip(snapshot.getOps(), matches)) {
    if (!old.isLive)
      continue;
    match.isLeftUnused = match.survivor && isUnused(match.survivor);
    match.derived.erase(llvm::remove_if(match.derived, isUnusedOp),
                        match.derived.end());
  }
}

Index OpMatching::findSelf(Operation *op) const {
  Index index = stamps.match(op->getLoc());
  if (index != kNone && matches[index].survivor == op)
    return index;
  return relocatedSurvivors.lookup_or(op, kNone);
}
