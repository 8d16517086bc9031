//===- CompareDumps.cpp - What a pass did between two dumps ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CompareDumps.h"

#include "IR/OriginReader.h"
#include "IR/Record.h"

using namespace mlir;
using namespace etymon;

using Index = Unit::Index;

static constexpr const char *kMayBeUnused =
    "nothing that is surely live used its op, which may have had no effect";
static constexpr const char *kMayNotRun =
    "its op may have had no effect, or served only code that never runs";
static constexpr const char *kMayBeInherited =
    "it may have been made of an op that had none";

static bool hasOrigins(OutlineRef units) {
  return llvm::any_of(
      units, [](const NestedUnit &each) { return each.unit->hasOrigins; });
}

/// Marks the units in `scope` that are private, and that nothing else in it
/// leads to. `unreferenced` has an entry for each unit of `scope`.
static void markUnreferenced(OutlineRef scope,
                             MutableArrayRef<bool> unreferenced) {
  DenseMap<StringAttr, OutlineRef> candidates;
  SmallVector<OutlineRef> pending = {scope.take_front()};
  for (OutlineRef rest = scope.drop_front(), inner; !rest.empty();
       rest = rest.drop_front(inner.size())) {
    inner = takeNested(rest);
    markUnreferenced(
        inner, unreferenced.take_back(rest.size()).take_front(inner.size()));
    if (inner.front().unit->isPrivate)
      candidates[inner.front().unit->symbol] = inner;
    else
      pending.push_back(inner);
  }
  while (!pending.empty() && !candidates.empty())
    for (const NestedUnit &each : pending.pop_back_val())
      for (StringAttr name : each.unit->references)
        if (auto used = candidates.find(name); used != candidates.end()) {
          pending.push_back(used->second);
          candidates.erase(used);
        }
  for (OutlineRef inner : llvm::make_second_range(candidates))
    llvm::fill(unreferenced.slice(inner.begin() - scope.begin(), inner.size()),
               true);
}

/// The inliner works between the passes that it runs on a function, so a call
/// that is gone after one of those may have been inlined.
static bool hasLostCall(const Unit &before, const Unit &after) {
  DenseSet<Location> calls;
  for (const Unit::Op &op : after.ops)
    if (op.isCall)
      calls.insert(op.loc);
  return before.isFunction && llvm::any_of(before.ops, [&](const Unit::Op &op) {
           return op.isCall && !calls.contains(op.loc);
         });
}

namespace {
class Comparison {
public:
  Comparison(OutlineRef before, OutlineRef after, const CompareOptions &options,
             Reported &reported, PassReport &report)
      : before(before), after(after), options(options), reported(reported),
        report(report), reader(hasOrigins(before)),
        readerAfter(reader.areOrigins() || hasOrigins(after)) {}

  void findLost();
  void findWithoutOrigin();

private:
  /// What is known of an origin that no live op has any more.
  struct Verdict {
    const Unit *unit;
    const Unit::Op *op;
    Liveness liveness;
    /// Null for a loss.
    const char *reason;
  };

  void judge(const Unit &unit, bool isUnreferenced);
  bool hasVanished(ArrayRef<Unit::Op> ops) const;
  bool hasOrigin(const Unit::Op &op) const {
    if (!readerAfter.areOrigins() && !isa<FusedLoc>(op.loc))
      return op.doesWork && !isa<UnknownLoc>(op.loc);
    return !!readerAfter.getPrimary(op.loc, op.doesWork);
  }
  bool lacksOrigin(const Unit::Op &op) const {
    return op.doesWork && !hasOrigin(op);
  }
  std::vector<LocationAttr> findFedOrigins(const Unit &unit) const;
  Finding describe(const Unit &unit, const Unit::Op &op, LocationAttr origin) {
    return options.makeFinding(
        op.name, unit.isFunction ? unit.symbol.getValue() : "", origin);
  }

  OutlineRef before, after;
  const CompareOptions &options;
  Reported &reported;
  PassReport &report;
  OriginReader reader, readerAfter;
  OriginSet held{reader}, unused{reader}, recorded{reader};
  llvm::MapVector<Location, Verdict> verdicts;
  /// Whether an op without results has no origin after the pass.
  bool hasBareEffect = false;
  /// The names of the ops whose origins were lost.
  DenseSet<StringAttr> robbed;
};
} // namespace

bool Comparison::hasVanished(ArrayRef<Unit::Op> ops) const {
  for (const Unit::Op &op : ops) {
    // It may be there still, without its location.
    if (op.doesWork && !op.hasResults && hasBareEffect)
      return false;
    for (Location origin : reader.get(op.loc, op.doesWork))
      if (!op.isConstant && held.contains(origin))
        return false;
  }
  return true;
}

void Comparison::judge(const Unit &unit, bool isUnreferenced) {
  std::vector<Liveness> surely;
  for (auto [index, op] : llvm::enumerate(unit.ops)) {
    if (held.contains(op.loc))
      continue;
    for (Location origin : reader.get(op.loc, op.doesWork)) {
      if (held.contains(origin) || reported.origins.contains(origin))
        continue;
      if (surely.empty())
        surely = computeLiveness(
            unit, [&](ArrayRef<Unit::Op> ops) { return hasVanished(ops); },
            /*doubtsCalls=*/
            hasLostCall(*before.front().unit, *after.front().unit));
      Verdict verdict = {&unit, &op, surely[index], nullptr};
      if (isUnreferenced || verdict.liveness == Liveness::Dead) {
        verdict.reason =
            verdict.liveness == Liveness::Dead ? kUnused : kUnreferenced;
        verdict.liveness = Liveness::Dead;
      } else if (recorded.contains(origin)) {
        verdict = {&unit, &op, Liveness::Dead, kRecorded};
      } else if (verdict.liveness == Liveness::Unsure) {
        verdict.reason =
            unit.liveness[index] == Liveness::Live ? kMayNotRun : kMayBeUnused;
      }
      // An origin is judged by the most live op that had it.
      auto [known, isNew] = verdicts.insert({origin, verdict});
      if (known->second.liveness < verdict.liveness)
        known->second = verdict;
    }
  }
}

void Comparison::findLost() {
  // A pass that attaches origins is meant to replace plain locations.
  if (reader.areOrigins() != readerAfter.areOrigins())
    return;
  DenseSet<StringAttr> symbolsLeft;
  for (const NestedUnit &each : after) {
    symbolsLeft.insert(each.unit->symbol);
    for (auto [op, liveness] : llvm::zip(each.unit->ops, each.unit->liveness)) {
      // A loop that a pass has emptied is dead, but its origin is where it was.
      bool isShell = !op.hasResults && op.hasRegions;
      (liveness != Liveness::Dead || isShell ? held : unused).add(op.loc);
      hasBareEffect |= !op.hasResults && lacksOrigin(op);
    }
    for (const DeadOrigin &dead : readDeadOrigins(each.unit->getOp().loc))
      recorded.add(dead.origin.getLoc());
  }

  SmallVector<bool> unreferenced(before.size());
  markUnreferenced(before, unreferenced);
  // The units in one that is gone go with it, whatever else has their names.
  unsigned goneBelow = UINT_MAX;
  for (auto [each, isUnreferenced] : llvm::zip(before, unreferenced)) {
    if (each.depth <= goneBelow)
      goneBelow = isUnreferenced && !symbolsLeft.contains(each.unit->symbol)
                      ? each.depth
                      : UINT_MAX;
    judge(*each.unit, goneBelow != UINT_MAX);
  }

  for (const auto &[origin, verdict] : verdicts) {
    if (verdict.liveness == Liveness::Dead && unused.contains(origin))
      continue;
    Finding finding = describe(*verdict.unit, *verdict.op, origin);
    finding.reason = verdict.reason ? verdict.reason : "";
    reported.origins.insert(origin);
    if (verdict.liveness == Liveness::Dead) {
      options.notifyGone(origin, "dead");
      report.dead.push_back(std::move(finding));
      continue;
    }
    options.notifyGone(origin, verdict.reason ? "undecided" : "lost");
    if (!verdict.reason)
      robbed.insert(verdict.op->name);
    (verdict.reason ? report.undecided : report.lost)
        .push_back(std::move(finding));
  }
}

/// Returns, for each op, the origin of its first user that has one.
std::vector<LocationAttr> Comparison::findFedOrigins(const Unit &unit) const {
  std::vector<LocationAttr> fed(unit.ops.size());
  for (const Unit::Op &user : unit.ops)
    for (Index place : llvm::seq(user.firstUse, user.endUse))
      if (Index op = unit.producers[unit.uses[place].value];
          op != Unit::kNone && !fed[op] && lacksOrigin(unit.ops[op]))
        fed[op] = readerAfter.getPrimary(user.loc, user.doesWork);
  return fed;
}

void Comparison::findWithoutOrigin() {
  // Nothing tells apart the ops at an unknown location, so they are counted.
  struct Tally {
    int64_t before = 0, after = 0;
    bool isConstant = false;
  };
  DenseMap<StringAttr, Tally> tallies;
  DenseMap<StringAttr, int64_t> hiddenBodies;
  DenseSet<Location> knownPlaces;
  DenseSet<StringAttr> symbolsBefore, hadOrigins;
  auto count = [&](const Unit::Op &op) -> Tally & {
    tallies[op.name].isConstant = op.isConstant;
    return tallies[op.name];
  };
  for (const NestedUnit &each : before) {
    symbolsBefore.insert(each.unit->symbol);
    for (const Unit::Op &op : each.unit->ops) {
      hiddenBodies[op.name] += op.hidesBody;
      if (hasOrigin(op))
        hadOrigins.insert(each.unit->symbol);
      else if (!isa<UnknownLoc>(op.loc) && &op != &each.unit->getOp())
        knownPlaces.insert(op.loc);
      else if (op.doesWork)
        ++count(op).before;
    }
  }

  SmallVector<std::pair<const Unit *, Index>> bare;
  for (const NestedUnit &each : after) {
    const Unit &unit = *each.unit;
    // A function without any origin is glue, or shared code whose calls have
    // them.
    bool isExcused =
        (options.isPartial && !symbolsBefore.contains(unit.symbol)) ||
        (unit.isFunction && !hadOrigins.contains(unit.symbol) &&
         llvm::none_of(unit.ops,
                       [&](const Unit::Op &op) { return hasOrigin(op); }));
    for (auto [index, op] : llvm::enumerate(unit.ops)) {
      hiddenBodies[op.name] -= op.hidesBody;
      if (!lacksOrigin(op) || knownPlaces.contains(op.loc))
        continue;
      Tally &tally = count(op);
      if (++tally.after > tally.before && !isExcused &&
          unit.liveness[index] == Liveness::Live &&
          !reported.opNames.contains(op.name))
        bare.emplace_back(&unit, index);
    }
  }

  // A constant is made only of constants.
  bool areConstantsGone = false;
  bool areOthersGone = llvm::any_of(llvm::make_second_range(hiddenBodies),
                                    [](int64_t gone) { return gone > 0; });
  for (const Tally &tally : llvm::make_second_range(tallies))
    (tally.isConstant ? areConstantsGone : areOthersGone) |=
        tally.after < tally.before;
  const Unit *last = nullptr;
  std::vector<LocationAttr> fed;
  DenseSet<StringAttr> doubted;
  for (auto [unit, index] : bare) {
    if (std::exchange(last, unit) != unit) {
      fed = findFedOrigins(*unit);
      doubted.clear();
    }
    const Unit::Op &op = unit->ops[index];
    bool mayBeInherited = !robbed.contains(op.name) &&
                          (areOthersGone || tallies[op.name].before ||
                           (op.isConstant && areConstantsGone));
    reported.opNames.insert(op.name);
    if (!mayBeInherited) {
      report.withoutOrigin.push_back(describe(*unit, op, fed[index]));
    } else if (doubted.insert(op.name).second) {
      report.undecided.push_back(describe(*unit, op, nullptr));
      report.undecided.back().reason = kMayBeInherited;
    }
  }
}

void etymon::compareDumps(OutlineRef before, OutlineRef after,
                          const CompareOptions &options, Reported &reported,
                          PassReport &report) {
  Comparison comparison(before, after, options, reported, report);
  comparison.findLost();
  comparison.findWithoutOrigin();
}
