//===- Hatchet.cpp - A session as a tree of totals ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Recording.h"

#include "llvm/ADT/StringSet.h"

#include <cmath>
#include <map>

using namespace llvm;
using namespace etymon;
using namespace etymon::profiler;

namespace {
using Nodes = std::map<PathTree::Id, MetricSet>;

class HatchetRecording : public Recording {
public:
  void addScope(Place place, int64_t begin, int64_t end,
                ArrayRef<Metric> metrics) override {
    scopes[place.leaf].add(metrics);
  }

  // Sharing out waits until the file is written, so that a run costs little.
  void addRun(Place place, const std::shared_ptr<const KernelTable> &table,
              const runtime::KernelTimes &times) override {
    runs[{place.leaf, table}].add(times);
  }

  void write(json::OStream &json, PathTree paths) const override;

  ArrayRef<Metric> getTotals(PathTree::Id leaf) const override {
    auto found = scopes.find(leaf);
    return found == scopes.end() ? ArrayRef<Metric>() : found->second.get();
  }

private:
  Nodes scopes;
  std::map<std::pair<PathTree::Id, std::shared_ptr<const KernelTable>>,
           runtime::KernelTimes>
      runs;
};
} // namespace

static void addKernels(Nodes &nodes, PathTree &paths, PathTree::Id scope,
                       const KernelTable &table,
                       const runtime::KernelTimes &times) {
  for (auto [shares, total] : zip(table.shares, times.totals)) {
    if (total.count == 0)
      continue;
    for (const KernelTable::Share &share : shares) {
      const KernelTable::Owner &owner = table.owners[share.owner];
      PathTree::Id path = scope;
      for (StringRef module : getEnclosingModules(owner.module))
        path = paths.getChild(path, module);
      nodes[paths.getChild(path, owner.name)].add(
          {{"time (ns)", int64_t(std::llround(total.time * share.fraction))},
           {"count", total.count},
           {"flops", total.count * share.flops}});
    }
  }
}

/// Viewers sum up the metrics that the root has, and can only sum numbers.
static MetricSet getRootMetrics(const Nodes &nodes) {
  StringSet<> others;
  for (const MetricSet &metrics : make_second_range(nodes))
    for (const Metric &metric : metrics.get())
      if (!metric.isNumber())
        others.insert(metric.name);
  MetricSet root;
  for (const MetricSet &metrics : make_second_range(nodes))
    for (const Metric &metric : metrics.get())
      if (metric.kind == Metric::Kind::Inclusive &&
          !others.contains(metric.name))
        root.add(Metric{metric.name, int64_t(0)});
  return root;
}

/// Uses no recursion, since scopes may nest to any depth.
static void writeTree(json::OStream &json, Nodes nodes, const PathTree &paths) {
  // Children come last first, and so leave the stack in order.
  std::vector<std::vector<PathTree::Id>> children(paths.size());
  for (PathTree::Id path = paths.size() - 1; path != PathTree::kRoot; --path)
    if (nodes.count(path) || !children[path].empty())
      children[paths.getParent(path)].push_back(path);

  std::vector<std::optional<PathTree::Id>> stack = {PathTree::kRoot};
  while (!stack.empty()) {
    std::optional<PathTree::Id> path = stack.back();
    stack.pop_back();
    if (!path) {
      json.arrayEnd();
      json.attributeEnd();
      json.objectEnd();
      continue;
    }
    json.objectBegin();
    json.attributeObject("frame", [&] {
      json.attribute("name", toJsonText(paths.getName(*path)));
      json.attribute("type", "function");
    });
    json.attributeBegin("metrics");
    nodes[*path].write(json);
    json.attributeEnd();
    json.attributeBegin("children");
    json.arrayBegin();
    stack.emplace_back();
    append_range(stack, children[*path]);
  }
}

void HatchetRecording::write(json::OStream &json, PathTree paths) const {
  Nodes nodes = scopes;
  for (const auto &[key, times] : runs)
    addKernels(nodes, paths, key.first, *key.second, times);
  nodes[PathTree::kRoot] = getRootMetrics(nodes);
  json.array([&] {
    writeTree(json, std::move(nodes), paths);
    // Proton describes its GPUs here.
    json.object([] {});
  });
}

std::unique_ptr<Recording> profiler::createHatchetRecording() {
  return std::make_unique<HatchetRecording>();
}
