//===- Repair.cpp - Locations that account for each op --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Repair.h"

#include "Fates.h"
#include "Filling.h"
#include "Holdings.h"
#include "Record.h"
#include "Units.h"
#include "Unstamping.h"
#include "etymon/Provenance/Locations.h"
#include "etymon/Provenance/Passes.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace etymon;

using Index = Snapshot::Index;
static constexpr Index kNone = Snapshot::kNone;

namespace {
class Repair {
public:
  Repair(const Snapshot &snapshot, const Stamps &stamps,
         const PatternLog &patterns, const PassOutcome &pass)
      : snapshot(snapshot), stamps(stamps), ops(snapshot.getOps()),
        root(ops.back().address), passName(pass.name),
        hasInnerSteps(pass.hasInnerSteps), units(snapshot),
        remains(snapshot, stamps, patterns, pass.isValid),
        fates(snapshot, remains), hasMoved(ops.size()) {
    restoreLocations(snapshot, stamps, remains);
    for (auto [index, op] : llvm::enumerate(ops)) {
      if (fates[index].isRevived)
        remains[index].survivor->setLoc(UnknownLoc::get(root->getContext()));
      if (fates[index].isRevived || !remains[index].stays())
        gone.push_back(index);
    }
  }

  void run(PatternLog &patterns) {
    keepOwnOrigins();
    passToReplacements();
    passToOtherHeirs();
    SmallVector<std::pair<Index, Location>> dead = findDead();
    applyBequests();
    fillLocations(snapshot, remains, units);
    keepRecords();
    recordDead(dead);
    patterns.resolve(remains, fates);
    recordHistory(patterns);
  }

private:
  SmallVector<UnitRef, 2> getUnits(Index index) const;
  Held getHeld(UnitRef unit);
  void endPhase();
  bool isSettledInside(UnitRef unit) {
    return hasInnerSteps && getHeld(unit) >= Held::Accounted;
  }

  void bequeath(Index index, Operation *heir, UnitRef unit) {
    bequests.emplace_back(heir, unit);
    hasMoved[index] = true;
  }
  void keepOwnOrigins();
  void passToReplacement(Index index, unsigned result, OpResult value);
  void passToReplacements();
  void passToOtherHeirs();
  Location fuse(Operation *heir, ArrayRef<UnitRef> added);
  void applyBequests();

  Operation *getFunction(Index index);
  void keepRecords();
  SmallVector<std::pair<Index, Location>> findDead();
  void recordDead(ArrayRef<std::pair<Index, Location>> dead);
  void recordHistory(const PatternLog &patterns);

  const Snapshot &snapshot;
  const Stamps &stamps;
  ArrayRef<Snapshot::Op> ops;
  Operation *root;
  StringRef passName;
  bool hasInnerSteps;
  Units units;
  Remains remains;
  Fates fates;
  std::vector<Index> gone;
  /// For each op, whether it had something to pass on.
  std::vector<bool> hasMoved;
  /// Gathered first and fused once, since fusing op by op is quadratic.
  std::vector<std::pair<Operation *, UnitRef>> bequests;
  /// Built on demand. It counts the bequests of the phases that have ended.
  std::optional<Holdings> holdings;
  size_t bequestsEnded = 0, bequestsCounted = 0;
  /// For each group of ops, the last heir that got its origin.
  std::vector<Operation *> lastHeirs;
  DenseMap<Index, Operation *> functions;
};
} // namespace

SmallVector<UnitRef, 2> Repair::getUnits(Index index) const {
  if (stamps.isOrigin(index))
    return {{ops[index].loc, index}};
  return llvm::map_to_vector<2>(
      units.get(ops[index].loc, ops[index].traits.doesWork),
      [](Location unit) { return UnitRef{unit, kNone}; });
}

Held Repair::getHeld(UnitRef unit) {
  if (!holdings) {
    holdings.emplace(snapshot, stamps, remains, fates, units);
    if (hasInnerSteps)
      root->walk([&](Operation *op) {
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

/// Within a phase, no op's bequests depend on another's.
void Repair::endPhase() { bequestsEnded = bequests.size(); }

/// A pass may overwrite the location of an op that it keeps.
void Repair::keepOwnOrigins() {
  for (auto [op, self, model] : remains.getRelocated()) {
    if (self == kNone || model != kNone || op->getLoc() == ops[self].loc)
      continue;
    DenseSet<Location> seen, present;
    units.forEachHeld(op->getLoc(), seen,
                      [&](Location unit) { present.insert(unit); });
    for (UnitRef unit : getUnits(self))
      if (!present.contains(unit.loc))
        bequests.emplace_back(op, unit);
  }
}

void Repair::passToReplacement(Index index, unsigned result, OpResult value) {
  const Snapshot::Op &op = ops[index];
  Operation *heir = value.getOwner();
  bool isCarried = llvm::is_contained(remains[index].carriers, heir);
  // A step that turned out to do nothing is no work of its operand's.
  bool wasIdle = !op.traits.isConstant && op.name != heir->getName() &&
                 !remains.isBlank(heir);
  auto pass = [&](UnitRef unit) {
    if (!isCarried && !(wasIdle && getHeld(unit) == Held::OnWorkingOp) &&
        !isSettledInside(unit))
      bequeath(index, heir, unit);
  };
  if (stamps.isOrigin(index) || !units.areOrigins()) {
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

void Repair::passToReplacements() {
  for (Index index : gone) {
    if (fates[index].hasStandIn && !ops[index].traits.isTerminator)
      for (UnitRef unit : getUnits(index))
        bequeath(index, fates[index].heirs.front(), unit);
    if (!fates[index].isReplaced)
      continue;
    for (auto [result, value] :
         llvm::enumerate(fates.getReplacements(ops[index])))
      if (auto replacement = dyn_cast_if_present<OpResult>(value))
        passToReplacement(index, result, replacement);
  }
}

void Repair::passToOtherHeirs() {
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
  for (Phase phase : {Work, Invariant, ToTerminator, Shared}) {
    endPhase();
    for (Index index : gone) {

      const Fates::Fate &fate = fates[index];
      if (fate.isReplaced ||
          (fate.hasStandIn && !ops[index].traits.isTerminator) ||
          !remains[index].isVanished())
        continue;
      for (Operation *heir : fate.heirs)
        if (getPhase(ops[index], heir) == phase)
          for (UnitRef unit : getUnits(index))
            if (!isSettledInside(unit) &&
                (phase == Work ||
                 getHeld(unit) <
                     (phase == Shared ? Held::Accounted : Held::OnWorkingOp)))
              bequeath(index, heir, unit);
    }
  }
  endPhase();
}

/// Returns the location of `heir` with `added` after its own units.
Location Repair::fuse(Operation *heir, ArrayRef<UnitRef> added) {
  SmallVector<Location> parts = {heir->getLoc()};
  auto isOrigin = [](UnitRef unit) { return unit.op != kNone; };
  if (!llvm::all_of(added, isOrigin) || !Origin::match(parts.front())) {
    // An origin that the pass attached says more than a plain location.
    if (!units.areOrigins() && getPrimaryOrigin(parts.front()))
      return parts.front();
    for (UnitRef unit : added)
      parts.push_back(unit.loc);
    return fuseLocations(root->getContext(), parts);
  }
  // Bare origins need no taking apart.
  lastHeirs.resize(ops.size());
  for (UnitRef unit : added)
    if (unit.loc != parts.front() &&
        std::exchange(lastHeirs[stamps.getGroup(unit.op)], heir) != heir)
      parts.push_back(unit.loc);
  return parts.size() == 1
             ? parts.front()
             : FusedLoc::get(root->getContext(), parts, Attribute());
}

void Repair::applyBequests() {
  llvm::MapVector<Operation *, SmallVector<UnitRef, 2>> byHeir;
  for (auto [heir, unit] : bequests)
    byHeir[heir].push_back(unit);
  for (auto &[heir, added] : byHeir)
    heir->setLoc(fuse(heir, added));
}

//===----------------------------------------------------------------------===//
// Records
//===----------------------------------------------------------------------===//

/// Returns the function that the op `index` is or lay in. For one that is gone,
/// that is a function that it was inlined into, or else the root.
Operation *Repair::getFunction(Index index) {
  while (index != snapshot.getRoot() && !ops[index].traits.isFunction)
    index = ops[index].parent;
  if (Operation *survivor = remains[index].survivor)
    return survivor;
  auto [known, isNew] = functions.try_emplace(index, root);
  for (Index inner = index + 1; isNew && inner-- > ops[index].firstInside;) {
    const Remains::Trace &trace = remains[inner];
    if (trace.isVanished())
      continue;
    Operation *op = trace.stays() ? trace.survivor : trace.carriers.back();
    while (op != root && !isa<FunctionOpInterface>(op))
      op = op->getParentOp();
    return known->second = op;
  }
  return known->second;
}

void Repair::keepRecords() {
  auto keep = [&](Index index) {
    const Snapshot::Op &op = ops[index];
    auto holdsOne = [](Operation *now) {
      return now && hasRecord(now->getLoc());
    };
    if (!op.traits.doesWork && !op.traits.isTerminator && hasRecord(op.loc) &&
        !holdsOne(remains[index].survivor) &&
        llvm::none_of(remains[index].carriers, holdsOne))
      copyRecords(op.loc, getFunction(index));
  };
  for (const Remains::Relocated &entry : remains.getRelocated())
    if (entry.self != kNone)
      keep(entry.self);
  llvm::for_each(gone, keep);
}

SmallVector<std::pair<Index, Location>> Repair::findDead() {
  SmallVector<std::pair<Index, Location>> dead;
  for (Index index : gone) {
    if (!fates[index].heirs.empty() || !remains[index].carriers.empty())
      continue;
    // Dead code that is still there is recorded by the pass that erases it.
    Held enough = ops[index].isLive ? Held::Accounted : Held::OnUnusedOp;
    for (UnitRef unit : getUnits(index))
      if (getHeld(unit) < enough)
        dead.emplace_back(index, unit.loc);
  }
  return dead;
}

void Repair::recordDead(ArrayRef<std::pair<Index, Location>> dead) {
  llvm::MapVector<Operation *, SmallVector<DeadOrigin>> byFunction;
  for (auto [index, unit] : dead)
    byFunction[getFunction(index)].push_back({Origin::adopt(unit), passName});
  for (auto &[function, origins] : byFunction)
    addDeadOrigins(function, origins);
}

void Repair::recordHistory(const PatternLog &patterns) {
  llvm::MapVector<Operation *, HistoryWriter> writers;
  Location unknown = UnknownLoc::get(root->getContext());
  Operation *lastHeir = nullptr;
  LocationAttr into;
  for (Index index : gone) {
    const Snapshot::Op &op = ops[index];
    const Fates::Fate &fate = fates[index];
    // An op that others carry first was rebuilt, and its origins did not move.
    bool isMove = remains[index].carriers.empty()
                      ? hasMoved[index]
                      : !remains[index].isPrimary && !hasInnerSteps;
    if (!isMove || !op.traits.doesWork)
      continue;
    LocationAttr unit = stamps.isOrigin(index)
                            ? LocationAttr(op.loc)
                            : units.getPrimary(op.loc, /*doesWork=*/true);
    for (Operation *heir : fate.heirs) {
      // What a terminator holds came from other ops.
      if (std::exchange(lastHeir, heir) != heir)
        into = heir->getNumResults() || needsOrigin(heir)
                   ? units.getPrimary(heir->getLoc(), true)
                   : nullptr;
      if (unit && into != unit)
        writers[getFunction(index)].add({fate.kind, op.name.stripDialect(),
                                         passName, patterns.getCause(index)},
                                        unit, into ? Location(into) : unknown);
    }
  }
  for (auto &[function, writer] : writers)
    writer.appendTo(function);
}

void etymon::repairLocations(const Snapshot &snapshot, const Stamps &stamps,
                             PatternLog &patterns, const PassOutcome &pass) {
  Repair(snapshot, stamps, patterns, pass).run(patterns);
}
