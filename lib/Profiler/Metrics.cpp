//===- Metrics.cpp - Checking, adding and writing metrics -----------------===//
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
using Number = Metric::Number;
using List = Metric::List;

static double toDouble(Number value) {
  return std::visit([](auto number) { return double(number); }, value);
}

/// A number is a list of one, and text has none.
static ArrayRef<Number> getNumbers(const Metric::Value &value) {
  if (const auto *number = std::get_if<Number>(&value))
    return *number;
  if (const auto *list = std::get_if<List>(&value))
    return *list;
  return {};
}

Error Metric::complete(StringRef fullName) {
  StringRef bare = fullName;
  if (bare.consume_back("(exc)"))
    kind = Kind::Exclusive;
  else if (bare.consume_back("(pty)"))
    kind = Kind::Property;
  else
    bare.consume_back("(inc)");
  if (std::holds_alternative<std::string>(value))
    kind = Kind::Property;
  auto trim = [](StringRef text) {
    while (text.ends_with(' '))
      text = text.drop_back();
    return text;
  };
  bare = trim(bare);
  auto refuse = [&](StringRef reason) {
    return createStringError("the metric '" + fullName + "' " + reason);
  };
  if (bare.empty())
    return refuse("has no name");
  // Hatchet has columns of its own called `name` and `node`.
  if (trim(bare.split('(').first) == "cpu_time" || bare == "name" ||
      bare == "node")
    return refuse("has a reserved name");
  for (Number number : getNumbers(value))
    if (!std::isfinite(toDouble(number)))
      return refuse("must be finite");
  name.append(bare.data(), bare.size());
  return Error::success();
}

static bool haveSameShape(const Metric &lhs, const Metric &rhs) {
  return lhs.value.index() == rhs.value.index() &&
         (lhs.isNumber() ||
          getNumbers(lhs.value).size() == getNumbers(rhs.value).size());
}

static std::string describeShape(const Metric &metric) {
  if (const auto *list = std::get_if<List>(&metric.value))
    return "a list of " + std::to_string(list->size());
  return metric.isNumber() ? "a number" : "text";
}

Error profiler::checkAddable(ArrayRef<Metric> known, ArrayRef<Metric> more) {
  for (const Metric &metric : more)
    for (const Metric &other : known)
      if (other.name == metric.name && !haveSameShape(other, metric) &&
          (other.kind != Metric::Kind::Property ||
           metric.kind != Metric::Kind::Property))
        return createStringError("the metric '" + metric.name + "' is " +
                                 describeShape(other) + " in this scope, not " +
                                 describeShape(metric));
  return Error::success();
}

/// Integers stay exact for as long as they fit, and JSON has no infinity.
static void addTo(Number &total, Number more) {
  const int64_t *left = std::get_if<int64_t>(&total);
  const int64_t *right = std::get_if<int64_t>(&more);
  if (int64_t sum = 0; left && right && !AddOverflow(*left, *right, sum))
    total = sum;
  else
    total = std::clamp(toDouble(total) + toDouble(more), -DBL_MAX, DBL_MAX);
}

void MetricSet::add(ArrayRef<Metric> more) {
  for (const Metric &metric : more) {
    auto known = find_if(
        metrics, [&](const Metric &each) { return each.name == metric.name; });
    if (known == metrics.end())
      metrics.push_back(metric);
    else if (metric.kind == Metric::Kind::Property ||
             !haveSameShape(*known, metric))
      known->value = metric.value;
    else if (auto *total = std::get_if<Number>(&known->value))
      addTo(*total, std::get<Number>(metric.value));
    else if (auto *totals = std::get_if<List>(&known->value))
      for (auto [each, number] : zip(*totals, getNumbers(metric.value)))
        addTo(each, number);
  }
}

static json::Value toJson(Number value) {
  return std::visit([](auto number) { return json::Value(number); }, value);
}

static json::Value toJson(const List &list) {
  json::Array array;
  for (Number number : list)
    array.push_back(toJson(number));
  return array;
}

static json::Value toJson(const std::string &text) { return toJsonText(text); }

void MetricSet::write(json::OStream &json) const {
  json.object([&] {
    for (const Metric &metric : metrics)
      json.attribute(toJsonText(metric.name),
                     std::visit([](const auto &value) { return toJson(value); },
                                metric.value));
  });
}
