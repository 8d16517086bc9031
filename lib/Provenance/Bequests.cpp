//===- Bequests.cpp - Origins on their way to heirs -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Bequests.h"

#include "etymon/Provenance/Locations.h"
#include "mlir/IR/OpDefinition.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace etymon;

static constexpr Snapshot::Index kNone = Snapshot::kNone;

Bequests::Bequests(const Aftermath &after)
    : after(after), ops(after.ops), moved(ops.size()) {
  keepOwnOrigins();
  passToReplacements();
  passToOtherHeirs();
  findDead();
}

SmallVector<UnitRef, 2> Bequests::getUnits(Index index) const {
  if (after.stamps.isOrigin(index))
    return {{ops[index].loc, index}};
  return llvm::map_to_vector<2>(
      after.units.get(ops[index].loc, ops[index].traits.doesWork),
      [](Location unit) { return UnitRef{unit, kNone}; });
}

Held Bequests::getHeld(UnitRef unit) {
  if (!holdings) {
    holdings.emplace(after);
    if (after.pass.hasInnerSteps)
      after.root->walk([&](Operation *op) {
        if (op->getNumRegions())
          for (const DeadOrigin &dead : getDeadOrigins(op))
            holdings->add({dead.origin.getLoc(), kNone}, Held::Accounted);
      });
  }
  for (; bequestsCounted < bequestsEnded; ++bequestsCounted)
    holdings->add(bequests[bequestsCounted].second,
                  bequests[bequestsCounted].first);
  return holdings->get(unit);
}

/// A pass may overwrite the location of an op that it keeps.
void Bequests::keepOwnOrigins() {
  for (auto [op, self, model] : after.remains.getRelocated()) {
    if (self == kNone || model != kNone || op->getLoc() == ops[self].loc)
      continue;
    DenseSet<Location> seen, present;
    after.units.forEachHeld(op->getLoc(), seen,
                            [&](Location unit) { present.insert(unit); });
    for (UnitRef unit : getUnits(self))
      if (!present.contains(unit.loc))
        bequests.emplace_back(op, unit);
  }
}

void Bequests::passToReplacement(Index index, unsigned result, OpResult value) {
  const Snapshot::Op &op = ops[index];
  Operation *heir = value.getOwner();
  bool isCarried = llvm::is_contained(after.remains[index].carriers, heir);
  // A step that turned out to do nothing is no work of its operand's.
  bool wasIdle = !op.traits.isConstant && op.name != heir->getName() &&
                 !after.remains.isBlank(heir);
  auto pass = [&](UnitRef unit) {
    if (!isCarried && !(wasIdle && getHeld(unit) == Held::OnWorkingOp) &&
        !isSettledInside(unit))
      bequeath(index, heir, unit);
  };
  if (after.stamps.isOrigin(index) || !after.units.areOrigins()) {
    llvm::for_each(getUnits(index), pass);
    return;
  }
  for (auto &[origin, mark] : getMarkedOrigins(op.loc)) {
    if (!mark || mark->opResult != result) {
      pass({origin.getLoc(), kNone});
      continue;
    }
    mark->opResult = value.getResultNumber();
    bequeath(index, heir, {addValueMark(origin.getLoc(), *mark), kNone});
  }
}

void Bequests::passToReplacements() {
  for (auto [place, index] : llvm::enumerate(after.gone)) {
    after.prefetchHeirs(place);
    if (after.fates[index].hasStandIn && !ops[index].traits.isTerminator)
      for (UnitRef unit : getUnits(index))
        bequeath(index, after.fates[index].heirs.front(), unit);
    if (!after.fates[index].isReplaced)
      continue;
    for (auto [result, value] :
         llvm::enumerate(after.fates.getReplacements(ops[index])))
      if (auto replacement = dyn_cast_if_present<OpResult>(value))
        passToReplacement(index, result, replacement);
  }
}

void Bequests::passToOtherHeirs() {
  // Only an op that read a variable passes on all that it has, and only to an
  // op that does work. Others pass on what no working op has yet. A constant
  // serves many nodes, so it passes on only what would be lost otherwise.
  enum Phase : uint8_t { Work, Invariant, ToTerminator, Shared };
  auto getPhase = [](const Snapshot::Op &op, Operation *heir) {
    if (op.traits.isConstant || op.traits.isTerminator || op.traits.isGlue)
      return Shared;
    if (!heir->getNumResults() && heir->hasTrait<OpTrait::IsTerminator>())
      return ToTerminator;
    return op.isInvariant ? Invariant : Work;
  };
  std::array<SmallVector<std::pair<Index, Operation *>, 0>, Shared + 1> byPhase;
  for (Index index : after.gone) {
    const Fates::Fate &fate = after.fates[index];
    if (fate.isReplaced ||
        (fate.hasStandIn && !ops[index].traits.isTerminator) ||
        !after.remains[index].isVanished())
      continue;
    for (Operation *heir : fate.heirs)
      byPhase[getPhase(ops[index], heir)].emplace_back(index, heir);
  }
  for (Phase phase : {Work, Invariant, ToTerminator, Shared}) {
    endPhase();
    Held enough = phase == Shared ? Held::Accounted : Held::OnWorkingOp;
    for (auto [index, heir] : byPhase[phase])
      for (UnitRef unit : getUnits(index))
        if (!isSettledInside(unit) && (phase == Work || getHeld(unit) < enough))
          bequeath(index, heir, unit);
  }
  endPhase();
}

void Bequests::findDead() {
  for (Index index : after.gone) {
    if (!after.fates[index].heirs.empty() ||
        !after.remains[index].carriers.empty())
      continue;
    // Dead code that is still there is recorded by the pass that erases it.
    Held enough = ops[index].isLive ? Held::Accounted : Held::OnUnusedOp;
    for (UnitRef unit : getUnits(index))
      if (getHeld(unit) < enough)
        dead.emplace_back(index, unit.loc);
  }
}

/// Returns the location of `heir` with `added` after its own units.
Location Bequests::fuse(Operation *heir, ArrayRef<UnitRef> added) {
  SmallVector<Location> parts = {heir->getLoc()};
  auto isOrigin = [](UnitRef unit) { return unit.op != kNone; };
  if (!llvm::all_of(added, isOrigin) || !Origin::match(parts.front())) {
    // An origin that the pass attached says more than a plain location.
    if (!after.units.areOrigins() && getPrimaryOrigin(parts.front()))
      return parts.front();
    for (UnitRef unit : added)
      parts.push_back(unit.loc);
    return fuseLocations(after.root->getContext(), parts);
  }
  // Bare origins need no taking apart.
  lastHeirs.resize(ops.size());
  for (UnitRef unit : added)
    if (unit.loc != parts.front() &&
        std::exchange(lastHeirs[after.stamps.getGroup(unit.op)], heir) != heir)
      parts.push_back(unit.loc);
  return parts.size() == 1
             ? parts.front()
             : FusedLoc::get(after.root->getContext(), parts, Attribute());
}

void Bequests::apply() {
  llvm::MapVector<Operation *, SmallVector<UnitRef, 2>> byHeir;
  for (auto [heir, unit] : bequests)
    byHeir[heir].push_back(unit);
  for (auto &[heir, added] : byHeir)
    heir->setLoc(fuse(heir, added));
}
