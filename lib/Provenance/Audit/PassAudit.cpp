//===- PassAudit.cpp - The origins in the IR before a pass ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PassAudit.h"

#include "IR/StampEncoding.h"
#include "etymon/Provenance/Locations.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace etymon;

using Index = Snapshot::Index;
static constexpr Index kNone = Snapshot::kNone;

static StringAttr getSymbolName(Operation *op) {
  return op->getAttrOfType<StringAttr>(SymbolTable::getSymbolAttrName());
}

/// Returns the private symbols of `table` that nothing else in it leads to.
static DenseSet<Operation *> findUnreferenced(Operation *table) {
  DenseMap<StringAttr, Operation *> candidates;
  SmallVector<Operation *> pending;
  for (Operation &op : table->getRegion(0).getOps()) {
    auto symbol = dyn_cast<SymbolOpInterface>(op);
    if (symbol && symbol.isPrivate())
      candidates[symbol.getNameAttr()] = &op;
    else
      pending.push_back(&op);
  }
  while (!pending.empty() && !candidates.empty()) {
    std::optional<SymbolTable::UseRange> uses =
        SymbolTable::getSymbolUses(pending.pop_back_val());
    if (!uses)
      return {};
    for (const SymbolTable::SymbolUse &use : *uses) {
      StringAttr name = use.getSymbolRef().getRootReference();
      if (Operation *used = candidates.lookup(name)) {
        candidates.erase(name);
        pending.push_back(used);
      }
    }
  }
  return {llvm::from_range, llvm::make_second_range(candidates)};
}

/// Returns the nearest of the op `index` and its ancestors that passes `test`.
static Index findEnclosing(const Snapshot &snapshot, Index index,
                           function_ref<bool(Index)> test) {
  while (index != kNone && !test(index))
    index = snapshot.getOps()[index].parent;
  return index;
}

static Index findFunction(const Snapshot &snapshot, Index index) {
  return findEnclosing(snapshot, index, [&](Index each) {
    return snapshot.getOps()[each].traits.isFunction;
  });
}

static Finding makeFinding(OperationName op, StringAttr function,
                           LocationAttr origin) {
  return {op.getStringRef(), function ? function.getValue() : "", origin};
}

PassAudit::PassAudit(Operation *root, StringRef pass)
    : before(root), reader(before.hasOrigins()), blame(root, pass, reader),
      drops(root) {
  for (auto [index, op] : llvm::enumerate(before.getOps())) {
    if (op.traits.isFunction)
      symbols[index] = getSymbolName(op.address);
    if (op.traits.doesWork || !op.address->hasTrait<OpTrait::SymbolTable>())
      continue;
    for (Operation *symbol : findUnreferenced(op.address)) {
      unreferenced.insert(before.find(symbol));
      symbols[before.find(symbol)] = getSymbolName(symbol);
    }
  }
}

void PassAudit::excuse(const PassAudit &inner) {
  reportedOrigins.insert_range(inner.reportedOrigins);
  reportedOps.insert_range(inner.reportedOps);
}

void PassAudit::compare(PassReport &report) {
  Snapshot after(before.getOps().back().address);
  OriginReader readerAfter(after.hasOrigins());
  // A pass that attaches origins is meant to replace plain locations.
  if (reader.areOrigins() || !readerAfter.areOrigins())
    findLost(after, report);
  findWithoutOrigin(after, reader.areOrigins() ? reader : readerAfter, report);
}

void PassAudit::findLost(const Snapshot &after, PassReport &report) {
  OriginSet held(reader), unused(reader), recorded(reader);
  DenseSet<StringAttr> symbolsLeft;
  for (const Snapshot::Op &op : after.getOps()) {
    // A loop that a pass has emptied is dead, but its origin is where it was.
    bool isShell = !op.numResults && op.address->getNumRegions();
    (op.isLive || isShell ? held : unused).add(op.loc);
    if (!unreferenced.empty() && isa<SymbolOpInterface>(op.address))
      symbolsLeft.insert(getSymbolName(op.address));
    if (!op.traits.doesWork && !op.traits.isTerminator)
      for (const DeadOrigin &dead : getDeadOrigins(op.address))
        recorded.add(dead.origin.getLoc());
  }
  DenseMap<Location, StringRef> intended;
  for (const IntendedDrops::Drop &drop : drops.get())
    for (Location origin : reader.get(drop.loc, /*doesWork=*/true))
      intended[origin] = drop.reason;

  auto isDroppedSymbol = [&](Index index) {
    return unreferenced.contains(index) &&
           !symbolsLeft.contains(symbols[index]);
  };
  // An origin that was on any live op is judged by that one.
  DenseSet<std::pair<Location, unsigned>> visited;
  for (bool isLiveRound : {true, false}) {
    for (auto [index, op] : llvm::enumerate(before.getOps())) {
      if (held.contains(op.loc))
        continue;
      bool isLive =
          op.isLive && findEnclosing(before, index, isDroppedSymbol) == kNone;
      if (isLive != isLiveRound ||
          !visited.insert({op.loc, op.traits.doesWork}).second)
        continue;
      for (Location origin : reader.get(op.loc, op.traits.doesWork)) {
        if (held.contains(origin) || (!isLive && unused.contains(origin)) ||
            !reportedOrigins.insert(origin).second)
          continue;
        Index function = findFunction(before, index);
        Finding finding = makeFinding(
            op.name, function == kNone ? nullptr : symbols[function], origin);
        if (!isLive) {
          finding.reason = op.isLive ? kUnreferenced : kUnused;
        } else if (auto drop = intended.find(origin); drop != intended.end()) {
          finding.reason = ("dropped on purpose: " + drop->second).str();
        } else if (recorded.contains(origin)) {
          finding.reason = kRecorded;
        } else {
          finding.pattern = blame.patterns.forOrigin(origin);
          finding.transform = blame.transforms.forOrigin(origin);
        }
        (finding.reason.empty() ? report.lost : report.dead).push_back(finding);
      }
    }
  }
}

void PassAudit::findWithoutOrigin(const Snapshot &after,
                                  const OriginReader &readerAfter,
                                  PassReport &report) {
  auto getPrimary = [&](const Snapshot::Op &op) {
    return readerAfter.getPrimary(op.loc, op.traits.doesWork);
  };
  // What had no origin before is no finding, and neither are the ops made of
  // it.
  DenseSet<Location> knownPlaces;
  DenseMap<std::pair<OperationName, uint32_t>, unsigned> unknown;
  DenseSet<StringAttr> hadOrigins;
  for (auto [index, op] : llvm::enumerate(before.getOps())) {
    if (op.traits.isTerminator && !getPrimary(op))
      knownPlaces.insert(removeStamps(op.loc));
    if (!op.traits.doesWork)
      continue;
    if (!getPrimary(op)) {
      Location loc = removeStamps(op.loc);
      knownPlaces.insert(loc);
      unknown[{op.name, op.attributeHash}] += isa<UnknownLoc>(loc);
    } else if (Index function = findFunction(before, index);
               function != kNone) {
      hadOrigins.insert(symbols[function]);
    }
  }
  // Unknown locations tell ops apart no better than addresses do, so those are
  // counted by their looks. An op that kept its address and operands goes
  // first.
  DenseSet<Index> excused;
  for (bool isExact : {true, false}) {
    for (auto [index, op] : llvm::enumerate(after.getOps())) {
      if (!op.traits.doesWork || getPrimary(op) || excused.contains(index))
        continue;
      if (Location loc = removeStamps(op.loc); !isa<UnknownLoc>(loc)) {
        if (knownPlaces.contains(loc))
          excused.insert(index);
        continue;
      }
      Index self = isExact ? before.find(op.address) : kNone;
      if (isExact &&
          (self == kNone || getPrimary(before.getOps()[self]) ||
           !before.hasSameOperands(before.getOps()[self], op.address)))
        continue;
      if (unsigned &count = unknown[{op.name, op.attributeHash}]) {
        --count;
        excused.insert(index);
      }
    }
  }
  for (const IntendedDrops::Drop &drop : drops.get())
    if (Index index = after.find(drop.op);
        index != kNone &&
        removeStamps(after.getOps()[index].loc) == removeStamps(drop.loc))
      excused.insert(index);

  // Nor is what serves only such ops.
  for (Index index = after.getRoot(); index-- > 0;) {
    const Snapshot::Op &op = after.getOps()[index];
    if (!excused.empty() && op.traits.doesWork && !op.isKeptForEffect &&
        !getPrimary(op) &&
        llvm::all_of(op.address->getUsers(), [&](Operation *user) {
          return excused.contains(after.find(user));
        }))
      excused.insert(index);
  }
  // A function without any origin is glue, or shared code whose calls have
  // them.
  DenseMap<Index, bool> verdicts;
  auto isShared = [&](Index index) {
    auto [verdict, isNew] = verdicts.try_emplace(index);
    const Snapshot::Op &function = after.getOps()[index];
    if (isNew)
      verdict->second =
          !hadOrigins.contains(getSymbolName(function.address)) &&
          llvm::none_of(after.getOps().slice(function.firstInside,
                                             index - function.firstInside),
                        getPrimary);
    return verdict->second;
  };

  for (auto [index, op] : llvm::enumerate(after.getOps())) {
    if (!op.traits.doesWork || !op.isLive || op.parent == kNone ||
        getPrimary(op) || excused.contains(index))
      continue;
    Index function = findFunction(after, index);
    if ((function != kNone && isShared(function)) ||
        !reportedOps.insert(op.address).second)
      continue;
    Index first = kNone;
    for (Operation *user : op.address->getUsers())
      if (Index place = after.find(user);
          place < first && getPrimary(after.getOps()[place]))
        first = place;
    LocationAttr fed =
        first == kNone ? nullptr : getPrimary(after.getOps()[first]);
    report.withoutOrigin.push_back(makeFinding(
        op.name,
        function == kNone ? nullptr
                          : getSymbolName(after.getOps()[function].address),
        fed));
    report.withoutOrigin.back().pattern = blame.patterns.forOp(op.address);
    report.withoutOrigin.back().transform = blame.transforms.forOp(op.address);
  }
}
