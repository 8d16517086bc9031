//===- Recording.cpp - What one session keeps -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Recording.h"

#include "llvm/Support/MathExtras.h"

#include <cfloat>
#include <cmath>

using namespace llvm;
using namespace etymon;
using namespace etymon::profiler;

PathTree::Id PathTree::getChild(Id parent, StringRef name) {
  auto [entry, isNew] = nodes[parent].children.try_emplace(name, nodes.size());
  Id child = entry->second;
  if (isNew)
    nodes.push_back({parent, name.str(), {}});
  return child;
}

static double toDouble(Metric::Value value) {
  return std::visit([](auto number) { return double(number); }, value);
}

Expected<Metric> Metric::create(StringRef name, Value value) {
  StringRef bare = name;
  Kind kind = bare.consume_back("(exc)")   ? Kind::Exclusive
              : bare.consume_back("(pty)") ? Kind::Property
                                           : Kind::Inclusive;
  bare = bare.rtrim(' ');
  auto refuse = [&](StringRef reason) {
    return createStringError("the metric '" + name + "' " + reason);
  };
  if (bare.empty())
    return refuse("has no name");
  // Hatchet has columns of its own called `name` and `node`.
  if (bare.split('(').first.rtrim(' ') == "cpu_time" || bare == "name" ||
      bare == "node")
    return refuse("has a reserved name");
  if (!std::isfinite(toDouble(value)))
    return refuse("must be finite");
  return Metric{bare.str(), value, kind};
}

/// Integers stay exact for as long as they fit, and JSON has no infinity.
static Metric::Value addValues(Metric::Value lhs, Metric::Value rhs) {
  const int64_t *left = std::get_if<int64_t>(&lhs);
  const int64_t *right = std::get_if<int64_t>(&rhs);
  if (int64_t sum = 0; left && right && !AddOverflow(*left, *right, sum))
    return sum;
  return std::clamp(toDouble(lhs) + toDouble(rhs), -DBL_MAX, DBL_MAX);
}

void MetricSet::add(ArrayRef<Metric> more) {
  for (const Metric &metric : more) {
    auto known = find_if(
        metrics, [&](const Metric &each) { return each.name == metric.name; });
    if (known == metrics.end())
      metrics.push_back(metric);
    else if (metric.kind == Metric::Kind::Property)
      known->value = metric.value;
    else
      known->value = addValues(known->value, metric.value);
  }
}

void MetricSet::write(json::OStream &json) const {
  json.object([&] {
    for (const Metric &metric : metrics)
      std::visit(
          [&](auto number) { json.attribute(toJsonText(metric.name), number); },
          metric.value);
  });
}

SmallVector<StringRef> profiler::getEnclosingModules(StringRef module) {
  SmallVector<StringRef> modules;
  for (size_t end = 1; end <= module.size(); ++end)
    if (end == module.size() || module[end] == '.')
      modules.push_back(module.take_front(end));
  return modules;
}

std::string profiler::toJsonText(StringRef text) {
  return json::isUTF8(text) ? text.str() : json::fixUTF8(text);
}
