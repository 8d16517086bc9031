//===- Recording.h - What one session keeps -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROFILER_RECORDING_H
#define ETYMON_LIB_PROFILER_RECORDING_H

#include "etymon/Profiler/Profiler.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/JSON.h"

namespace etymon::profiler {

/// Numbers each sequence of nested names, a parent before its children.
class PathTree {
public:
  using Id = uint32_t;
  static constexpr Id kRoot = 0;

  /// Adds the path if it is new.
  Id getChild(Id parent, llvm::StringRef name);
  Id getParent(Id path) const { return nodes[path].parent; }
  llvm::StringRef getName(Id path) const { return nodes[path].name; }
  size_t size() const { return nodes.size(); }

private:
  struct Node {
    Id parent;
    std::string name;
    llvm::StringMap<Id> children;
    /// The child that was last asked for, which spares a loop the hashing.
    Id recent = kRoot;
  };
  std::vector<Node> nodes = {{kRoot, "ROOT", {}}};
};

/// Where something happened: on which thread, and in which scope.
struct Place {
  uint64_t thread;
  PathTree::Id path;
  /// The child of `path` that is named after the state, or else `path`.
  PathTree::Id leaf;
};

class Recording {
public:
  virtual ~Recording() = default;

  /// Adds a stretch of time in the scope at `place`. A metric may come twice.
  virtual void addScope(Place place, int64_t begin, int64_t end,
                        llvm::ArrayRef<Metric> metrics) = 0;
  virtual void addRun(Place place,
                      const std::shared_ptr<const KernelTable> &table,
                      const runtime::KernelTimes &times) = 0;
  virtual void write(llvm::json::OStream &json, PathTree paths) const = 0;
  /// What later metrics at `leaf` will be added to.
  virtual llvm::ArrayRef<Metric> getTotals(PathTree::Id leaf) const {
    return {};
  }
};

std::unique_ptr<Recording> createHatchetRecording();
std::unique_ptr<Recording> createTraceRecording();
std::unique_ptr<Recording> createRecording(Format format);

/// Metrics with distinct names.
class MetricSet {
public:
  void add(llvm::ArrayRef<Metric> more);
  llvm::ArrayRef<Metric> get() const { return metrics; }
  /// Writes an object.
  void write(llvm::json::OStream &json) const;

private:
  std::vector<Metric> metrics;
};

/// Fails if a metric of `more` cannot be added to its namesake in `known`.
llvm::Error checkAddable(llvm::ArrayRef<Metric> known,
                         llvm::ArrayRef<Metric> more);

/// Returns `a`, `a.b` and `a.b.c` for the last of these.
llvm::SmallVector<llvm::StringRef> getEnclosingModules(llvm::StringRef module);

/// Returns `text` as valid UTF-8.
std::string toJsonText(llvm::StringRef text);

} // namespace etymon::profiler

#endif // ETYMON_LIB_PROFILER_RECORDING_H
