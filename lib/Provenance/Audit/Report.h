//===- Report.h - The findings of an audit --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_AUDIT_REPORT_H
#define ETYMON_LIB_PROVENANCE_AUDIT_REPORT_H

#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

namespace etymon {

/// A lost origin, or an op without one. It owns its text, since the report
/// outlives the IR. Missing strings are empty.
struct Finding {
  /// The op that had the origin, or that has none.
  std::string op;
  /// The function that the op lies in.
  std::string function;

  /// The origin that was lost. For an op without one, that of a user, if any.
  std::string kind;
  std::string graph;
  std::string node;
  std::string target;
  std::string module;
  std::string file;
  unsigned line = 0;
};

/// One place in a pipeline, with the findings of all the ops that it ran on.
struct PassReport {
  /// The kind of op, the position in the pipeline for that kind, and the name.
  /// Threads reach the places in any order, and this sorts them.
  using Place = std::tuple<std::string, unsigned, std::string>;

  /// Empty for a pass that only runs others.
  std::string name;
  std::string anchor;
  std::vector<Finding> lost;
  std::vector<Finding> withoutOrigin;
  /// The passes that this one ran.
  std::map<Place, std::unique_ptr<PassReport>> inner;
};

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_AUDIT_REPORT_H
