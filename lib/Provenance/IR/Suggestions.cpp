//===- Suggestions.cpp - What comes close to a query ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Provenance/Query.h"

#include "etymon/Provenance/ShortLocations.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

#include <set>

using namespace llvm;
using namespace etymon;

static constexpr size_t kMostNames = 3, kMostLines = 5, kMostFiles = 20;

static std::string suggestNames(StringRef asked,
                                const std::set<StringRef> &names) {
  std::set<std::pair<size_t, StringRef>> ranked;
  for (StringRef name : names) {
    size_t limit = 2 * std::max(asked.size(), name.size()) / 5;
    size_t distance = asked.edit_distance(name, /*AllowReplacements=*/true,
                                          /*MaxEditDistance=*/limit + 1);
    if (distance <= limit)
      ranked.emplace(distance, name);
  }
  auto close = to_vector(make_second_range(ranked));
  if (close.empty())
    return "";
  return "; did you mean " +
         join(ArrayRef(close).take_front(kMostNames), " or ") + "?";
}

std::string OriginQuery::suggestLines(ArrayRef<OriginInfo> infos) const {
  auto getName = [](StringRef path) {
    return sys::path::filename(path, sys::path::Style::windows);
  };
  std::set<StringRef> names, paths;
  std::set<std::pair<int64_t, unsigned>> lines;
  for (const OriginInfo &info : infos)
    for (const Frame &frame : info.frames) {
      names.insert(getName(frame.file));
      if (getName(frame.file) == getName(file))
        paths.insert(frame.file);
      if (matchesFile(frame.file))
        lines.emplace(std::abs(int64_t(frame.line) - line), frame.line);
    }
  if (!lines.empty()) {
    auto nearest = to_vector(make_second_range(lines));
    nearest.resize(std::min(nearest.size(), kMostLines));
    sort(nearest);
    return "; the nearest lines with ops are " +
           join(map_range(nearest, itostr), ", ");
  }
  if (!paths.empty())
    return "; the file with that name is " + join(paths, " or ");
  if (names.empty())
    return "";
  return "; the files with ops are " +
         join(ArrayRef<StringRef>(to_vector(names)).take_front(kMostFiles),
              ", ") +
         (names.size() > kMostFiles ? " and more" : "");
}

Error OriginQuery::explainMiss(ArrayRef<Origin> origins) const {
  auto infos =
      map_to_vector<0>(origins, [](Origin each) { return each.getInfo(); });
  std::set<StringRef> modules, nodes;
  bool hasLine = false;
  for (const OriginInfo &info : infos) {
    nodes.insert(info.node);
    for (const ModuleScope &scope : info.modules)
      modules.insert(scope.path);
    hasLine |= any_of(info.frames,
                      [&](const Frame &frame) { return matchesFrame(frame); });
  }

  // The advice is for the first condition that nothing meets.
  std::string asked;
  std::optional<std::string> advice;
  if (!file.empty()) {
    asked += " --line " + file + ":" + utostr(line);
    if (!hasLine)
      advice = suggestLines(infos);
  }
  if (module) {
    asked += " --module " + *module->text;
    if (!advice &&
        none_of(modules, [&](StringRef path) { return matchesModule(path); }))
      advice = suggestNames(*module->text, modules);
  }
  if (node) {
    asked += " --node " + *node;
    if (!advice && !nodes.count(*node))
      advice = suggestNames(*node, nodes);
  }
  if (symbol)
    asked += " --symbol " + *symbol->text;
  if (any_of(nodes, isShortName))
    advice = "; the locations are short, so give their table with --origins";
  return createStringError("no op comes from" + asked + advice.value_or(""));
}
