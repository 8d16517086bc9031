//===- Dumps.h - Provenance in the IR dumps of any compiler ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Any MLIR tool prints its IR around each pass if it is given
// `--mlir-print-ir-after-all` or `--mlir-print-ir-before-all`, and its
// locations with `--mlir-print-debuginfo`. These functions read that text, so
// they need neither the tool's dialects nor its LLVM.

#ifndef ETYMON_PROVENANCE_DUMPS_H
#define ETYMON_PROVENANCE_DUMPS_H

#include "etymon/Provenance/Audit.h"
#include "etymon/Provenance/Query.h"

#include <functional>
#include <map>

namespace etymon {

/// The longest dump of one op. A log may have any length.
constexpr size_t kMaxDumpBytes = size_t(2) << 30;

struct DumpOptions {
  /// Logs, folders of dumps, or "-" for the standard input, in the order of the
  /// compile. A file without headers is the IR at that point.
  std::vector<std::string> paths;
  /// The file of origins that short locations refer to, if any.
  std::string origins = {};
  /// Called before each dump. An error stops the reading.
  std::function<llvm::Error()> poll = {};
};

/// Whether `path` is a folder, or a log with several dumps.
bool holdsDumps(llvm::StringRef path);

/// Adds to `audit` what the dumps show of each pass.
llvm::Error auditDumps(const DumpOptions &options, Audit &audit);

/// A pass that changed which ops of a function carry some origins.
struct OriginStep {
  /// How many ops of each name.
  using Ops = std::map<std::string, size_t>;

  /// From 1, as in the audit's summary. 0 for the input.
  size_t position;
  std::string pass;
  /// The function, or other symbol, that the ops lie in.
  std::string symbol;
  /// `before` is missing where no dump shows the IR before the pass.
  std::optional<Ops> before;
  Ops after;
  /// The audit's verdicts on those of the origins that are gone.
  std::vector<std::string> verdicts = {};
};

/// Follows the origins that match `query` through the passes. It is an error if
/// no dump has one.
llvm::Expected<std::vector<OriginStep>>
followOrigins(const DumpOptions &options, const OriginQuery &query);

} // namespace etymon

#endif // ETYMON_PROVENANCE_DUMPS_H
