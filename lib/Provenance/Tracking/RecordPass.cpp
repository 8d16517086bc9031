//===- RecordPass.cpp - Writing down what a pass did ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "RecordPass.h"

#include "IR/Record.h"
#include "etymon/Provenance/Locations.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace etymon;

using Index = Snapshot::Index;
static constexpr Index kNone = Snapshot::kNone;

namespace {
class Recorder {
public:
  explicit Recorder(const PassDiff &diff) : diff(diff), ops(diff.ops) {}

  void keepRecords();
  void recordDead(ArrayRef<std::pair<Index, Location>> dead);
  void recordHistory(const OriginTransfers &transfers,
                     const PatternLog &patterns);

private:
  Operation *getFunction(Index index);

  const PassDiff &diff;
  ArrayRef<Snapshot::Op> ops;
  /// For the functions that are gone.
  DenseMap<Index, Operation *> functions;
};
} // namespace

/// Returns the function that the op `index` is or lay in. For one that is gone,
/// that is a function that it was inlined into, or else the root.
Operation *Recorder::getFunction(Index index) {
  while (index != diff.snapshot.getRoot() && !ops[index].traits.isFunction)
    index = ops[index].parent;
  if (Operation *survivor = diff.matching[index].survivor)
    return survivor;
  auto [known, isNew] = functions.try_emplace(index, diff.root);
  for (Index inner = index + 1; isNew && inner-- > ops[index].firstInside;) {
    const OpMatching::Match &match = diff.matching[inner];
    if (match.isVanished())
      continue;
    Operation *op = match.stays() ? match.survivor : match.derived.back();
    while (op != diff.root && !isa<FunctionOpInterface>(op))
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
        !holdsOne(diff.matching[index].survivor) &&
        llvm::none_of(diff.matching[index].derived, holdsOne))
      copyRecords(op.loc, getFunction(index));
  };
  for (const OpMatching::Relocated &entry : diff.matching.getRelocated())
    if (entry.self != kNone)
      keep(entry.self);
  llvm::for_each(diff.gone, keep);
}

void Recorder::recordDead(ArrayRef<std::pair<Index, Location>> dead) {
  llvm::MapVector<Operation *, SmallVector<DeadOrigin>> byFunction;
  for (auto [index, origin] : dead)
    byFunction[getFunction(index)].push_back(
        {Origin::adopt(origin), diff.pass.name});
  for (auto &[function, origins] : byFunction)
    addDeadOrigins(function, origins);
}

void Recorder::recordHistory(const OriginTransfers &transfers,
                             const PatternLog &patterns) {
  llvm::MapVector<Operation *, HistoryWriter> writers;
  Location unknown = UnknownLoc::get(diff.root->getContext());
  Operation *lastReceiver = nullptr;
  LocationAttr into;
  for (auto [place, index] : llvm::enumerate(diff.gone)) {
    diff.prefetchReceivers(place);
    const Snapshot::Op &op = ops[index];
    const ReplacementAnalysis::Outcome &outcome = diff.outcomes[index];
    // An op that others carry first was rebuilt, and its origins did not move.
    bool isMove =
        diff.matching[index].derived.empty()
            ? transfers.hasMoved(index)
            : !diff.matching[index].isPrimary && !diff.pass.hasInnerPasses;
    if (!isMove || !op.traits.doesWork)
      continue;
    LocationAttr origin =
        diff.stamps.isOrigin(index)
            ? LocationAttr(op.loc)
            : diff.reader.getPrimary(op.loc, /*doesWork=*/true);
    for (Operation *receiver : outcome.receivers) {
      // What a terminator holds came from other ops.
      if (std::exchange(lastReceiver, receiver) != receiver)
        into = receiver->getNumResults() || needsOrigin(receiver)
                   ? diff.reader.getPrimary(receiver->getLoc(), true)
                   : nullptr;
      if (origin && into != origin)
        writers[getFunction(index)].add(
            {outcome.kind, op.name.stripDialect(), diff.pass.name,
             patterns.getCause(index)},
            origin, into ? Location(into) : unknown);
    }
  }
  for (auto &[function, writer] : writers)
    writer.appendTo(function);
}

void etymon::recordPass(const PassDiff &diff, const OriginTransfers &transfers,
                        const PatternLog &patterns) {
  Recorder recorder(diff);
  recorder.keepRecords();
  recorder.recordDead(transfers.getDead());
  recorder.recordHistory(transfers, patterns);
}
