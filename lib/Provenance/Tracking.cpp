//===- Tracking.cpp - Keeping origins through a rewrite -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Provenance/Tracking.h"

#include "Fates.h"
#include "etymon/Provenance/Locations.h"
#include "etymon/Provenance/Passes.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace etymon;

namespace {
/// Replaces the stamps of a snapshot by locations that account for each op.
class LocationRepair {
public:
  LocationRepair(const Snapshot &snapshot, Operation *root)
      : snapshot(snapshot), ops(snapshot.getOps()), root(root),
        fates(findFates(snapshot, root)) {}

  void run(StringRef passName) {
    removeStamps();
    passToReplacements();
    passToConsumers();
    for (auto &[op, locs] : inherited) {
      locs.insert(locs.begin(), op->getLoc());
      op->setLoc(fuseLocations(op->getContext(), locs));
    }
    recordDead(passName);
    fillUnknownLocations();
  }

private:
  Location restore(Location loc, Operation *op) const;
  void removeStamps();
  void passToReplacements();
  void passToConsumers();
  void recordDead(StringRef passName);
  void fillUnknownLocations();
  Operation *getFunction(Snapshot::Index index) const;
  DenseSet<Location> collectOrigins(bool withConstants) const;
  const DenseSet<Location> &getKeptOrigins();

  const Snapshot &snapshot;
  ArrayRef<Snapshot::Op> ops;
  Operation *root;
  std::vector<Fate> fates;
  /// Gathered first and fused once, since fusing op by op is quadratic.
  llvm::MapVector<Operation *, SmallVector<Location>> inherited;
  std::optional<DenseSet<Location>> keptOrigins;
};
} // namespace

Location LocationRepair::restore(Location loc, Operation *op) const {
  Location restored = mapLocation(loc, [&](Location part) -> LocationAttr {
    std::optional<Snapshot::Index> index = snapshot.matchStamp(part);
    if (!index)
      return nullptr;
    Location real = ops[*index].loc;
    return op && fates[*index].survivor == op ? real : dropValueMarks(real);
  });
  if (restored == loc || snapshot.matchStamp(loc))
    return restored;
  return fuseLocations(loc.getContext(), restored);
}

void LocationRepair::removeStamps() {
  root->walk([&](Operation *op) {
    op->setLoc(restore(op->getLoc(), op));
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (BlockArgument argument : block.getArguments())
          argument.setLoc(restore(argument.getLoc(), nullptr));
  });
  for (auto [op, fate] : llvm::zip(ops, fates)) {
    if (fate.survivor && !fate.heir)
      fate.survivor->setLoc(UnknownLoc::get(root->getContext()));
    else if (fate.survivor && isa<UnknownLoc>(fate.survivor->getLoc()))
      fate.survivor->setLoc(op.loc);
  }
}

void LocationRepair::passToReplacements() {
  std::optional<DenseSet<Location>> working;
  for (auto [op, fate] : llvm::zip(ops, fates)) {
    for (auto [oldResult, value] : fate.replacements) {
      bool foldedAway =
          !op.isConstant && op.name != value.getOwner()->getName();
      if (foldedAway && !working)
        working = collectOrigins(/*withConstants=*/false);
      for (auto [origin, mark] : getMarkedOrigins(op.loc)) {
        Location loc = origin.getLoc();
        if (mark && mark->opResult == oldResult) {
          mark->opResult = value.getResultNumber();
          loc = addValueMark(loc, *mark);
        } else if (foldedAway && working->contains(loc)) {
          // A step that turned out to do nothing is no work of its operand's.
          continue;
        }
        inherited[value.getOwner()].push_back(loc);
      }
    }
  }
}

/// The origins that are on some op, or on their way to one.
DenseSet<Location> LocationRepair::collectOrigins(bool withConstants) const {
  DenseSet<Location> seen, origins;
  auto add = [&](Location loc) {
    if (seen.insert(loc).second)
      for (Origin origin : getOrigins(loc))
        origins.insert(origin.getLoc());
  };
  root->walk([&](Operation *op) {
    if (!withConstants && op->hasTrait<OpTrait::ConstantLike>())
      return;
    add(op->getLoc());
    if (const auto *coming = inherited.find(op); coming != inherited.end())
      llvm::for_each(coming->second, add);
  });
  return origins;
}

const DenseSet<Location> &LocationRepair::getKeptOrigins() {
  if (!keptOrigins)
    keptOrigins = collectOrigins(/*withConstants=*/true);
  return *keptOrigins;
}

void LocationRepair::passToConsumers() {
  // Constants come last. One constant serves many nodes, and its first user did
  // not do their work: it gets only the origins that would otherwise be lost.
  for (bool constants : {false, true}) {
    for (auto [op, fate] : llvm::zip(ops, fates)) {
      if (op.isConstant != constants || !fate.heir || !fate.carriers.empty() ||
          !fate.replacements.empty())
        continue;
      for (Origin origin : getOrigins(op.loc))
        if (!constants || !getKeptOrigins().contains(origin.getLoc()))
          inherited[fate.heir].push_back(origin.getLoc());
    }
  }
  keptOrigins.reset();
}

/// Returns the function that held an op, or the root if that is gone.
Operation *LocationRepair::getFunction(Snapshot::Index index) const {
  for (auto outer = ops[index].parent; outer; outer = ops[*outer].parent)
    for (Operation *carrier : fates[*outer].carriers)
      if (isa<FunctionOpInterface>(carrier))
        return carrier;
  return root;
}

void LocationRepair::recordDead(StringRef passName) {
  llvm::MapVector<Operation *, SmallVector<DeadOrigin>> dead;
  for (auto [index, op] : llvm::enumerate(ops)) {
    if (fates[index].heir)
      continue;
    for (Origin origin : getOrigins(op.loc))
      if (!getKeptOrigins().contains(origin.getLoc()))
        dead[getFunction(index)].push_back({origin, passName});
  }
  for (auto &[function, origins] : dead)
    addDeadOrigins(function, origins);
}

void LocationRepair::fillUnknownLocations() {
  DenseSet<Operation *> survivors;
  for (const Fate &fate : fates)
    survivors.insert(fate.survivor);
  SmallVector<Operation *> unknown;
  root->walk([&](Operation *op) {
    if (op != root && isa<UnknownLoc>(op->getLoc()) && needsOrigin(op) &&
        !survivors.contains(op))
      unknown.push_back(op);
  });
  // This order reaches parents before their bodies and users before producers.
  for (Operation *op : llvm::reverse(unknown)) {
    std::optional<Origin> origin;
    if (needsOrigin(op->getParentOp()))
      origin = getPrimaryOrigin(op->getParentOp()->getLoc());
    for (auto user = op->user_begin(); !origin && user != op->user_end();
         ++user)
      origin = getPrimaryOrigin(user->getLoc());
    if (origin)
      op->setLoc(origin->getLoc());
  }
}

LogicalResult etymon::trackOrigins(Operation *root, StringRef name,
                                   function_ref<LogicalResult()> rewrite) {
  Snapshot snapshot(root);
  LogicalResult result = rewrite();
  LocationRepair(snapshot, root).run(name);
  return result;
}
