//===- OriginTransfers.cpp - Origins on their way to receivers ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OriginTransfers.h"

#include "HelperOps.h"
#include "IR/LocationTree.h"
#include "etymon/Provenance/Locations.h"
#include "mlir/IR/OpDefinition.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace etymon;

static constexpr Snapshot::Index kNone = Snapshot::kNone;

OriginTransfers::OriginTransfers(const PassDiff &diff)
    : diff(diff), ops(diff.ops), moved(ops.size()) {
  keepOwnOrigins();
  passToReplacements();
  passToOtherReceivers();
  findDead();
}

SmallVector<OriginRef, 2> OriginTransfers::getOriginsOf(Index index) const {
  if (diff.stamps.isOrigin(index))
    return {{ops[index].loc, index}};
  return llvm::map_to_vector<2>(
      diff.reader.get(ops[index].loc, ops[index].traits.doesWork),
      [](Location origin) { return OriginRef{origin, kNone}; });
}

Placement OriginTransfers::getPlacement(OriginRef origin) {
  if (!placement) {
    placement.emplace(diff);
    if (diff.pass.hasInnerPasses)
      diff.root->walk([&](Operation *op) {
        if (op->getNumRegions())
          for (const DeadOrigin &dead : getDeadOrigins(op))
            placement->add({dead.origin.getLoc(), kNone}, Placement::Accounted);
      });
  }
  for (; transfersCounted < transfersEnded; ++transfersCounted)
    placement->add(transfers[transfersCounted].origin,
                   transfers[transfersCounted].receiver);
  return placement->get(origin);
}

bool OriginTransfers::hasRoom(Operation *helper, Location origin) {
  auto [entry, isNew] = onHelpers.try_emplace(helper);
  SmallVector<Location, 2> &origins = entry->second;
  if (isNew)
    origins = diff.reader.get(helper->getLoc(), /*doesWork=*/true);
  if (origins.size() >= kMaxHelperOrigins)
    return llvm::is_contained(ArrayRef(origins).take_front(kMaxHelperOrigins),
                              origin);
  if (!llvm::is_contained(origins, origin))
    origins.push_back(origin);
  return true;
}

/// What a helper has no room for goes to the op that the old one served.
void OriginTransfers::transfer(Index index, Operation *receiver,
                               OriginRef origin) {
  if (isHelper(receiver) && !hasRoom(receiver, origin.loc)) {
    if (getPlacement(origin) == Placement::OnWorkingOp)
      return;
    Operation *served = findServedOp(diff.outcomes[index].consumer);
    if (served && !diff.matching.isUnused(served))
      receiver = served;
  }
  transferExactly(index, receiver, origin);
}

/// A pass may overwrite the location of an op that it keeps.
void OriginTransfers::keepOwnOrigins() {
  for (auto [op, self, model] : diff.matching.getRelocated()) {
    if (self == kNone || model != kNone || op->getLoc() == ops[self].loc)
      continue;
    DenseSet<Location> seen, present;
    diff.reader.forEachHeld(op->getLoc(), seen,
                            [&](Location origin) { present.insert(origin); });
    for (OriginRef origin : getOriginsOf(self))
      if (!present.contains(origin.loc))
        transfers.push_back({self, op, origin});
  }
}

void OriginTransfers::passToReplacement(Index index, unsigned result,
                                        OpResult value) {
  const Snapshot::Op &op = ops[index];
  Operation *receiver = value.getOwner();
  bool isDerived = llvm::is_contained(diff.matching[index].derived, receiver);
  // A step that turned out to do nothing is no work of its operand's.
  bool wasIdle = !op.traits.isConstant && op.name != receiver->getName() &&
                 !diff.matching.isBlank(receiver);
  auto pass = [&](OriginRef origin) {
    if (!isDerived &&
        !(wasIdle && getPlacement(origin) >= Placement::OnHelper) &&
        !isSettledInside(origin))
      transfer(index, receiver, origin);
  };
  if (diff.stamps.isOrigin(index) || !diff.reader.areOrigins()) {
    llvm::for_each(getOriginsOf(index), pass);
    return;
  }
  for (auto &[origin, mark] : getMarkedOrigins(op.loc)) {
    if (!mark || mark->opResult != result) {
      pass({origin.getLoc(), kNone});
      continue;
    }
    mark->opResult = value.getResultNumber();
    transferExactly(index, receiver,
                    {addValueMark(origin.getLoc(), *mark), kNone});
  }
}

void OriginTransfers::passToReplacements() {
  for (auto [place, index] : llvm::enumerate(diff.gone)) {
    diff.prefetchReceivers(place);
    if (diff.outcomes[index].hasStandIn && !ops[index].traits.isTerminator)
      for (OriginRef origin : getOriginsOf(index))
        transfer(index, diff.outcomes[index].receivers.front(), origin);
    if (!diff.outcomes[index].isReplaced)
      continue;
    for (auto [result, value] :
         llvm::enumerate(diff.outcomes.getReplacements(ops[index])))
      if (auto replacement = dyn_cast_if_present<OpResult>(value))
        passToReplacement(index, result, replacement);
  }
}

void OriginTransfers::passToOtherReceivers() {
  // Only an op that read a variable passes on all that it has, and only to an
  // op that does work. Others pass on what no working op has yet. A constant
  // serves many nodes, so it passes on only what would be lost otherwise.
  enum Phase : uint8_t { Work, Invariant, ToTerminator, Shared };
  auto getPhase = [](const Snapshot::Op &op, Operation *receiver) {
    if (op.traits.isConstant || op.traits.isTerminator || op.traits.isGlue)
      return Shared;
    if (!receiver->getNumResults() &&
        receiver->hasTrait<OpTrait::IsTerminator>())
      return ToTerminator;
    return op.isInvariant ? Invariant : Work;
  };
  std::array<SmallVector<std::pair<Index, Operation *>, 0>, Shared + 1> byPhase;
  for (Index index : diff.gone) {
    const ReplacementAnalysis::Outcome &outcome = diff.outcomes[index];
    if (outcome.isReplaced ||
        (outcome.hasStandIn && !ops[index].traits.isTerminator) ||
        !diff.matching[index].isVanished())
      continue;
    for (Operation *receiver : outcome.receivers)
      byPhase[getPhase(ops[index], receiver)].emplace_back(index, receiver);
  }
  for (Phase phase : {Work, Invariant, ToTerminator, Shared}) {
    endPhase();
    Placement enough =
        phase == Shared ? Placement::Accounted : Placement::OnHelper;
    for (auto [index, receiver] : byPhase[phase])
      for (OriginRef origin : getOriginsOf(index))
        if (!isSettledInside(origin) &&
            (phase == Work || getPlacement(origin) < enough))
          transfer(index, receiver, origin);
  }
  endPhase();
}

void OriginTransfers::findDead() {
  for (Index index : diff.gone) {
    if (!diff.outcomes[index].receivers.empty() ||
        !diff.matching[index].derived.empty())
      continue;
    // Dead code that is still there is recorded by the pass that erases it.
    Placement enough =
        ops[index].isLive ? Placement::Accounted : Placement::OnUnusedOp;
    for (OriginRef origin : getOriginsOf(index))
      if (getPlacement(origin) < enough)
        dead.emplace_back(index, origin.loc);
  }
}

/// Returns the location of `receiver` with `added` after its own origins.
Location OriginTransfers::fuse(Operation *receiver, ArrayRef<OriginRef> added) {
  SmallVector<Location> parts = {receiver->getLoc()};
  auto isOrigin = [](OriginRef origin) { return origin.op != kNone; };
  if (!llvm::all_of(added, isOrigin) || !Origin::match(parts.front())) {
    // An origin that the pass attached says more than a plain location.
    if (!diff.reader.areOrigins() && getPrimaryOrigin(parts.front()))
      return parts.front();
    for (OriginRef origin : added)
      parts.push_back(origin.loc);
    return fuseLocations(diff.root->getContext(), parts);
  }
  // Bare origins need no taking apart.
  lastReceivers.resize(ops.size());
  for (OriginRef origin : added)
    if (origin.loc != parts.front() &&
        std::exchange(lastReceivers[diff.stamps.getGroup(origin.op)],
                      receiver) != receiver)
      parts.push_back(origin.loc);
  return parts.size() == 1
             ? parts.front()
             : FusedLoc::get(diff.root->getContext(), parts, Attribute());
}

void OriginTransfers::apply() {
  llvm::MapVector<Operation *, SmallVector<OriginRef, 2>> byReceiver;
  for (auto [from, receiver, origin] : transfers)
    byReceiver[receiver].push_back(origin);
  for (auto &[receiver, added] : byReceiver)
    receiver->setLoc(fuse(receiver, added));
}

void OriginTransfers::trimHelpers() {
  DenseMap<Location, LocationAttr> trimmed;
  for (auto [op, self, model] : diff.matching.getRelocated()) {
    Location loc = op->getLoc();
    if (self != kNone || !isPlainFusion(loc) ||
        cast<FusedLoc>(loc).getLocations().size() <= kMaxHelperOrigins ||
        !isHelper(op))
      continue;
    LocationAttr &result = trimmed[loc];
    if (!result) {
      SmallVector<Location> parts;
      for (Location part : getChildren(loc))
        if (parts.size() < kMaxHelperOrigins ||
            getPlacement({part, kNone}) != Placement::OnWorkingOp)
          parts.push_back(part);
      result = fuseLocations(loc.getContext(), parts);
    }
    op->setLoc(result);
  }
}
