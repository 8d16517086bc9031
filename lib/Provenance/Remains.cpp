//===- Remains.cpp - What a pass left of a snapshot -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Remains.h"

#include "LocationTree.h"
#include "etymon/Provenance/Origin.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;
using namespace etymon;

using Index = Snapshot::Index;
static constexpr Index kNone = Snapshot::kNone;

Remains::Remains(const Snapshot &snapshot, const Stamps &stamps)
    : snapshot(snapshot), traces(snapshot.getOps().size()) {
  ArrayRef<Snapshot::Op> ops = snapshot.getOps();
  SmallVector<Operation *> withoutUsers;
  Index next = 0;
  ops.back().address->walk([&](Operation *op) {
    // Most ops are where they were, which spares the search.
    Index self = ops[next].address == op ? next : snapshot.find(op);
    if (self != kNone && !snapshot.hasSameKind(ops[self], op))
      self = kNone;
    if (self != kNone && op->getLoc() == stamps.get(self)) {
      traces[self].survivor = op;
      next = self + 1;
    } else {
      matchRelocated(op, self, stamps);
    }
    if (op->getNumRegions())
      opsWithRegions.push_back(op);
    if (op->getNumResults() && op->use_empty())
      withoutUsers.push_back(op);
  });
  traces.back().survivor = ops.back().address;
  findOrphans(std::move(withoutUsers));
}

void Remains::matchRelocated(Operation *op, Index self, const Stamps &stamps) {
  Relocated entry = {op, kNone, kNone};
  auto note = [&](Index index) {
    if (index == self)
      entry.self = self;
    else
      traces[index].carriers.push_back(op);
    if (entry.model == kNone) {
      entry.model = index;
      traces[index].isPrimary = true;
    }
  };
  Location loc = op->getLoc();
  if (Index index = stamps.match(loc); index != kNone) {
    note(index);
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
  if (self != kNone && entry.model == kNone) {
    const Snapshot::Op &old = snapshot.getOps()[self];
    if (self == snapshot.getRoot() ||
        (!old.traits.isConstant && snapshot.looksSame(old, op) &&
         snapshot.hasSameOperands(old, op)))
      entry.self = self;
  }
  if (entry.self != kNone)
    traces[self].survivor = op;
  else if (entry.model == kNone)
    blank.insert(op);
  relocated.push_back(entry);
}

/// A pass may absorb an op and leave it for a later pass to erase. By then it
/// would look like dead code, so it has to count as gone now.
void Remains::findOrphans(SmallVector<Operation *> pending) {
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
  if (unused.empty())
    return;

  auto isUnusedOp = [&](Operation *op) { return isUnused(op); };
  for (auto [old, trace] : llvm::zip(snapshot.getOps(), traces)) {
    if (!old.isLive)
      continue;
    trace.isOrphan = trace.survivor && isUnused(trace.survivor);
    trace.carriers.erase(llvm::remove_if(trace.carriers, isUnusedOp),
                         trace.carriers.end());
  }
}

bool Remains::isSurvivor(Operation *op) const {
  Index index = snapshot.find(op);
  return index != kNone && traces[index].survivor == op;
}
