//===- Compatibility.cpp - Find what breaks between two schemas -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// PyTorch compares by position: the arguments before the first out argument
// from the front, and the rest from that argument on. The verdict follows it.
// Names serve only to explain a mismatch as a move, a renaming or a removal.

#include "Text.h"
#include "Types.h"

#include <algorithm>

using namespace etymon::schema;

static size_t findFirstOut(const Schema &schema) {
  const std::vector<Argument> &arguments = schema.arguments;
  return std::find_if(arguments.begin(), arguments.end(),
                      std::mem_fn(&Argument::isOut)) -
         arguments.begin();
}

static std::string describePosition(size_t index) {
  return "at position " + std::to_string(index + 1);
}

namespace {
class Comparison {
public:
  Comparison(const Schema &before, const Schema &after)
      : before(before), after(after), oldOut(findFirstOut(before)),
        newOut(findFirstOut(after)), isMatched(after.arguments.size()) {}

  std::vector<Break> run();

private:
  void compareArgument(size_t index);
  void compareResults();
  void compare(const std::string &subject, const Argument &old,
               const Argument &now, bool isResult);

  const Schema &before, &after;
  size_t oldOut, newOut;
  /// For each new argument, whether an old one became it.
  std::vector<bool> isMatched;
  std::vector<Break> breaks;
};
} // namespace

void Comparison::compare(const std::string &subject, const Argument &old,
                         const Argument &now, bool isResult) {
  auto add = [&](const char *change) {
    breaks.push_back({subject + " " + change, old.str(), now.str()});
  };
  if (old.name != now.name)
    add("was renamed");
  if (isResult ? !isSubtype(now.type, old.type)
               : !isSubtype(old.type, now.type))
    add("changed its type");
  else if (old.type.stripOptional().size != now.type.stripOptional().size)
    add("changed its size");
  if (!haveEqualAliases(old.type, now.type))
    add("changed its alias mark");
  if (now.isKeywordOnly && !old.isKeywordOnly)
    breaks.push_back(
        {subject + " became keyword-only", old.str(), "*, " + now.str()});
  if (old.defaultValue && !now.defaultValue)
    add("lost its default");
  else if (old.defaultValue &&
           old.defaultValue->value != now.defaultValue->value)
    add("changed its default");
}

void Comparison::compareArgument(size_t index) {
  const Argument &old = before.arguments[index];
  std::string subject = "argument '" + old.name + "'";
  size_t place = index < oldOut ? index : index - oldOut + newOut;
  const Argument *there =
      place < after.arguments.size() ? &after.arguments[place] : nullptr;
  const Argument *now =
      there && there->name == old.name ? there : after.findArgument(old.name);
  if (!now && there && !before.findArgument(there->name))
    now = there;
  if (!now) {
    breaks.push_back({subject + " was removed", old.str(), "absent"});
    return;
  }
  size_t found = now - after.arguments.data(), known = breaks.size();
  isMatched[found] = true;
  compare(subject, old, *now, /*isResult=*/false);
  if (found == place)
    return;
  if (found != index)
    breaks.push_back(
        {subject + " moved", describePosition(index), describePosition(found)});
  else if (breaks.size() == known)
    breaks.push_back({subject + " has another place among the out arguments",
                      printArguments(before), printArguments(after)});
}

void Comparison::compareResults() {
  if (before.results.size() != after.results.size() ||
      before.hasMoreResults != after.hasMoreResults) {
    breaks.push_back({"the number of results changed", printResults(before),
                      printResults(after)});
    return;
  }
  for (size_t index = 0; index < before.results.size(); ++index)
    compare("result " + std::to_string(index + 1), before.results[index],
            after.results[index], /*isResult=*/true);
}

std::vector<Break> Comparison::run() {
  if (before.getFullName() != after.getFullName())
    breaks.push_back(
        {"the name changed", before.getFullName(), after.getFullName()});
  if (before.hasMoreArguments != after.hasMoreArguments)
    breaks.push_back({"the arguments gained or lost '...'",
                      printArguments(before), printArguments(after)});
  for (size_t index = 0; index < before.arguments.size(); ++index)
    compareArgument(index);
  for (size_t index = 0; index < newOut; ++index)
    if (const Argument &now = after.arguments[index];
        !isMatched[index] && !now.defaultValue)
      breaks.push_back({"argument '" + now.name + "' is new and has no default",
                        "absent", now.str()});
  compareResults();
  return std::move(breaks);
}

std::vector<Break> etymon::schema::findBreaks(const Schema &before,
                                              const Schema &after) {
  return Comparison(before, after).run();
}
