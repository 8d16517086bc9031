//===- Recording.cpp - Writing down what a pass did -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Recording.h"

#include "Record.h"
#include "etymon/Provenance/Locations.h"
#include "etymon/Provenance/Passes.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace etymon;

using Index = Snapshot::Index;
static constexpr Index kNone = Snapshot::kNone;

namespace {
class Recorder {
public:
  explicit Recorder(const Aftermath &after) : after(after), ops(after.ops) {}

  void keepRecords();
  void recordDead(ArrayRef<std::pair<Index, Location>> dead);
  void recordHistory(const Bequests &bequests, const PatternLog &patterns);

private:
  Operation *getFunction(Index index);

  const Aftermath &after;
  ArrayRef<Snapshot::Op> ops;
  /// For the functions that are gone.
  DenseMap<Index, Operation *> functions;
};
} // namespace

/// Returns the function that the op `index` is or lay in. For one that is gone,
/// that is a function that it was inlined into, or else the root.
Operation *Recorder::getFunction(Index index) {
  while (index != after.snapshot.getRoot() && !ops[index].traits.isFunction)
    index = ops[index].parent;
  if (Operation *survivor = after.remains[index].survivor)
    return survivor;
  auto [known, isNew] = functions.try_emplace(index, after.root);
  for (Index inner = index + 1; isNew && inner-- > ops[index].firstInside;) {
    const Remains::Trace &trace = after.remains[inner];
    if (trace.isVanished())
      continue;
    Operation *op = trace.stays() ? trace.survivor : trace.carriers.back();
    while (op != after.root && !isa<FunctionOpInterface>(op))
      op = op->getParentOp();
    return known->second = op;
  }
  return known->second;
}

void Recorder::keepRecords() {
  auto keep = [&](Index index) {
    const Snapshot::Op &op = ops[index];
    auto holdsOne = [](Operation *now) {
      return now && hasRecord(now->getLoc());
    };
    if (!op.traits.doesWork && !op.traits.isTerminator && hasRecord(op.loc) &&
        !holdsOne(after.remains[index].survivor) &&
        llvm::none_of(after.remains[index].carriers, holdsOne))
      copyRecords(op.loc, getFunction(index));
  };
  for (const Remains::Relocated &entry : after.remains.getRelocated())
    if (entry.self != kNone)
      keep(entry.self);
  llvm::for_each(after.gone, keep);
}

void Recorder::recordDead(ArrayRef<std::pair<Index, Location>> dead) {
  llvm::MapVector<Operation *, SmallVector<DeadOrigin>> byFunction;
  for (auto [index, unit] : dead)
    byFunction[getFunction(index)].push_back(
        {Origin::adopt(unit), after.pass.name});
  for (auto &[function, origins] : byFunction)
    addDeadOrigins(function, origins);
}

void Recorder::recordHistory(const Bequests &bequests,
                             const PatternLog &patterns) {
  llvm::MapVector<Operation *, HistoryWriter> writers;
  Location unknown = UnknownLoc::get(after.root->getContext());
  Operation *lastHeir = nullptr;
  LocationAttr into;
  for (auto [place, index] : llvm::enumerate(after.gone)) {
    after.prefetchHeirs(place);
    const Snapshot::Op &op = ops[index];
    const Fates::Fate &fate = after.fates[index];
    // An op that others carry first was rebuilt, and its origins did not move.
    bool isMove =
        after.remains[index].carriers.empty()
            ? bequests.hasMoved(index)
            : !after.remains[index].isPrimary && !after.pass.hasInnerSteps;
    if (!isMove || !op.traits.doesWork)
      continue;
    LocationAttr unit = after.stamps.isOrigin(index)
                            ? LocationAttr(op.loc)
                            : after.units.getPrimary(op.loc, /*doesWork=*/true);
    for (Operation *heir : fate.heirs) {
      // What a terminator holds came from other ops.
      if (std::exchange(lastHeir, heir) != heir)
        into = heir->getNumResults() || needsOrigin(heir)
                   ? after.units.getPrimary(heir->getLoc(), true)
                   : nullptr;
      if (unit && into != unit)
        writers[getFunction(index)].add({fate.kind, op.name.stripDialect(),
                                         after.pass.name,
                                         patterns.getCause(index)},
                                        unit, into ? Location(into) : unknown);
    }
  }
  for (auto &[function, writer] : writers)
    writer.appendTo(function);
}

void etymon::recordPass(const Aftermath &after, const Bequests &bequests,
                        const PatternLog &patterns) {
  Recorder recorder(after);
  recorder.keepRecords();
  recorder.recordDead(bequests.getDead());
  recorder.recordHistory(bequests, patterns);
}
