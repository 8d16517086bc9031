//===- Report.h - The findings of an audit --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_AUDIT_REPORT_H
#define ETYMON_LIB_PROVENANCE_AUDIT_REPORT_H

#include "mlir/IR/Location.h"

#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

namespace etymon {

/// The version of the report in docs/formats.md.
constexpr int64_t kAuditFormatVersion = 1;

/// Why an origin counts as dead.
constexpr const char *kUnused = "its op had no path to an output";
constexpr const char *kUnreferenced = "nothing referred to its function";
constexpr const char *kRecorded = "tracking found no op that does its work";

/// What the audit says of one origin, or of an op without one. It owns its
/// text, since the report outlives the IR. Missing strings are empty.
struct Finding {
  Finding() = default;
  /// `origin` may be null, or a plain location.
  Finding(llvm::StringRef op, llvm::StringRef function,
          mlir::LocationAttr origin);

  /// The op that had the origin, or that has none.
  std::string op;
  /// The function that the op lies in.
  std::string function;

  /// The origin. For an op without one, that of a user, if any.
  std::string kind;
  std::string graph;
  std::string node;
  std::string target;
  std::string module;
  std::string file;
  unsigned line = 0;

  /// What is to blame.
  std::string pattern;
  std::string transform;
  /// Why it counts as dead, or cannot be decided.
  std::string reason;
  /// Whether the baseline has it.
  bool isKnown = false;
};

/// One place in a pipeline, with the findings of all the ops that it ran on.
struct PassReport {
  /// The kind of op, the position in the pipeline for that kind, and the name.
  /// Threads reach the places in any order, and this sorts them.
  using Place = std::tuple<std::string, unsigned, std::string>;

  /// Returns the pass at `place` inside this one, adding it if it is new.
  PassReport &getInner(const Place &place, llvm::StringRef innerName,
                       llvm::StringRef innerAnchor);
  /// This pass and those inside it, in order, but for those without a name.
  std::vector<PassReport *> listPasses();

  /// Empty for a pass that only runs others.
  std::string name;
  std::string anchor;
  /// If dumps did not let some of its runs be audited, why.
  std::string unchecked;
  std::vector<Finding> lost;
  std::vector<Finding> withoutOrigin;
  /// These two are shown, but fail no audit.
  std::vector<Finding> dead;
  std::vector<Finding> undecided;
  /// The passes that this one ran.
  std::map<Place, std::unique_ptr<PassReport>> inner;
};

void writeReport(llvm::ArrayRef<PassReport *> passes, llvm::raw_ostream &os);

struct SummaryOptions {
  bool hasBaseline;
  /// Whether to list every entry, those that are no findings too.
  bool listsAll;
};
void printSummary(llvm::ArrayRef<PassReport *> passes, SummaryOptions options,
                  llvm::raw_ostream &os);

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_AUDIT_REPORT_H
