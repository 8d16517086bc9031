//===- Baseline.cpp - The findings that a team has accepted ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Baseline.h"

#include "etymon/Support/Json.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace etymon;

// llvm::json looks for these functions in the namespace of their types.
// NOLINTBEGIN(llvm-prefer-static-over-anonymous-namespace)
namespace {
struct SavedFinding : Finding {
  friend bool fromJSON(const json::Value &value, SavedFinding &finding,
                       json::Path path) {
    json::ObjectMapper fields(value, path);
    std::optional<std::string> node, file;
    std::optional<int> line;
    if (!fields || !fields.map("op", finding.op) || !fields.map("node", node) ||
        !fields.map("file", file) || !fields.map("line", line))
      return false;
    finding.node = node.value_or("");
    finding.file = file.value_or("");
    finding.line = line.value_or(0);
    return true;
  }
};

struct SavedPass {
  friend bool fromJSON(const json::Value &value, SavedPass &pass,
                       json::Path path) {
    json::ObjectMapper fields(value, path);
    return fields && fields.map("pass", pass.name) &&
           fields.map("lost", pass.lost) &&
           fields.map("without_origin", pass.withoutOrigin);
  }

  std::string name;
  std::vector<SavedFinding> lost, withoutOrigin;
};
} // namespace
// NOLINTEND(llvm-prefer-static-over-anonymous-namespace)

Baseline::Key Baseline::getKey(StringRef pass, bool isLost,
                               const Finding &finding) {
  Key key = {pass.str(), finding.op};
  if (isLost) {
    key.push_back(finding.node);
    key.emplace_back(
        sys::path::filename(finding.file, sys::path::Style::windows));
  }
  // The report that was saved had to be UTF-8.
  for (std::string &text : key)
    if (!json::isUTF8(text))
      text = json::fixUTF8(text);
  return key;
}

Expected<Baseline> Baseline::parse(StringRef json) {
  Expected<json::Value> value = parseJson(json);
  if (!value)
    return value.takeError();
  json::Path::Root root("report");
  json::ObjectMapper fields(*value, root);
  int64_t version = 0;
  std::vector<SavedPass> passes;
  if (fields && fields.map("version", version) && version > kAuditFormatVersion)
    return createStringError("it has version " + Twine(version) +
                             ", and needs a newer Etymon");
  if (!fields || !fields.map("version", version) ||
      !fields.map("passes", passes))
    return createStringError("it is not the report of an audit: " +
                             toString(root.getError()));

  Baseline baseline;
  for (const SavedPass &pass : passes)
    for (bool isLost : {true, false})
      for (const Finding &finding : isLost ? pass.lost : pass.withoutOrigin)
        ++baseline.entries[getKey(pass.name, isLost, finding)][finding.line];
  return baseline;
}

void Baseline::mark(ArrayRef<PassReport *> passes) const {
  std::map<Key, Lines> left = entries;
  for (bool isExact : {true, false}) {
    auto match = [&](const Key &key, unsigned line) {
      Lines &lines = left[key];
      auto found = isExact ? lines.find(line) : lines.begin();
      if (found == lines.end())
        return false;
      if (--found->second == 0)
        lines.erase(found);
      return true;
    };
    for (PassReport *pass : passes)
      for (bool isLost : {true, false})
        for (Finding &finding : isLost ? pass->lost : pass->withoutOrigin)
          if (isExact || !finding.isKnown)
            finding.isKnown =
                match(getKey(pass->name, isLost, finding), finding.line);
  }
}
