//===- FollowOrigins.cpp - One line through the passes --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Timeline.h"

#include <set>

using namespace mlir;
using namespace etymon;

namespace {
class Follower : public Timeline::Listener {
public:
  explicit Follower(const OriginQuery &query) : query(query) {}

  llvm::Expected<std::vector<OriginStep>> follow(const DumpOptions &options);

  void notifyChanged(const PassReport *place, OutlineRef before,
                     OutlineRef after) override;
  void notifyGone(const PassReport &place, Location origin,
                  StringRef verdict) override;

private:
  /// The ops with a matching origin, by the symbol around them.
  using Carriers = std::map<std::string, OriginStep::Ops>;

  bool matches(Location loc);
  Carriers findCarriers(OutlineRef units);

  const OriginQuery &query;
  PassReport report;
  Timeline timeline{report, this};
  DenseMap<Location, bool> matchingLocations;
  /// Every origin that was seen, for a suggestion if none matches.
  llvm::MapVector<Location, bool> matchingOrigins;
  llvm::MapVector<const PassReport *, std::map<std::string, OriginStep>> steps;
  DenseMap<const PassReport *, std::set<std::string>> verdicts;
};
} // namespace

bool Follower::matches(Location loc) {
  auto [known, isNew] = matchingLocations.try_emplace(loc, false);
  if (!isNew)
    return known->second;
  for (Origin origin : timeline.getOrigins(loc)) {
    auto [entry, isFirst] = matchingOrigins.try_emplace(origin.getLoc(), false);
    if (isFirst)
      entry->second = query.matches(origin.getInfo());
    known->second |= entry->second;
  }
  return known->second;
}

Follower::Carriers Follower::findCarriers(OutlineRef units) {
  Carriers carriers;
  for (const NestedUnit &each : units)
    for (const Unit::Op &op : each.unit->ops)
      if (op.doesWork && matches(op.loc) &&
          query.admitsSymbol(each.unit->symbol))
        ++carriers[each.unit->symbol.str()][op.name.str()];
  return carriers;
}

void Follower::notifyChanged(const PassReport *place, OutlineRef before,
                             OutlineRef after) {
  Carriers earlier = findCarriers(before), later = findCarriers(after);
  for (const std::string &symbol : llvm::make_first_range(earlier))
    later[symbol];
  for (auto &[symbol, ops] : later) {
    if (ops == earlier[symbol])
      continue;
    OriginStep step = {0, place ? place->name : "", symbol, earlier[symbol],
                       ops};
    if (before.empty())
      step.before.reset();
    steps[place].try_emplace(symbol, step).first->second.after = ops;
  }
}

void Follower::notifyGone(const PassReport &place, Location origin,
                          StringRef verdict) {
  if (matches(origin))
    verdicts[&place].emplace(verdict);
}

llvm::Expected<std::vector<OriginStep>>
Follower::follow(const DumpOptions &options) {
  if (llvm::Error error = timeline.read(options))
    return error;
  std::vector<PassReport *> places = report.listPasses();
  places.insert(places.begin(), nullptr);
  std::vector<OriginStep> found;
  for (auto [position, place] : llvm::enumerate(places)) {
    size_t count = found.size();
    for (OriginStep &step : llvm::make_second_range(steps[place])) {
      step.position = position;
      found.push_back(std::move(step));
    }
    if (found.size() > count)
      llvm::append_range(found.back().verdicts, verdicts[place]);
  }
  if (!found.empty())
    return found;
  return query.explainMiss(llvm::map_to_vector(
      llvm::make_first_range(matchingOrigins),
      [](Location origin) { return Origin::adopt(origin); }));
}

llvm::Expected<std::vector<OriginStep>>
etymon::followOrigins(const DumpOptions &options, const OriginQuery &query) {
  return Follower(query).follow(options);
}
