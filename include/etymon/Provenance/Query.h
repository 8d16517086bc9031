//===- Query.h - Selecting origins ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_PROVENANCE_QUERY_H
#define ETYMON_PROVENANCE_QUERY_H

#include "etymon/Provenance/Origin.h"
#include "llvm/Support/GlobPattern.h"

#include <memory>

namespace etymon {

/// A test of origins. An origin matches if it meets every condition given.
class OriginQuery {
public:
  /// Asks for a frame at `FILE:LINE`. FILE is the whole path or its last
  /// components.
  llvm::Error setLine(llvm::StringRef fileAndLine);
  /// Asks for a module whose path is `pattern` or matches it as a glob, or
  /// that lies inside such a module.
  void setModule(llvm::StringRef pattern);
  /// Asks for the node `name`.
  void setNode(llvm::StringRef name) { node = name.str(); }

  /// Asks for the ops in a function or other symbol, and those that name it.
  /// `pattern` is its name or a glob.
  void setSymbol(llvm::StringRef pattern);

  bool matches(const OriginInfo &info) const;
  /// Whether `op` meets the condition that is about ops, and not their origins.
  bool admits(mlir::Operation *op) const;
  bool admitsSymbol(llvm::StringRef name) const;
  /// Whether it asks for nothing but this place in the file `path`.
  bool isOnlyLine(llvm::StringRef path, unsigned number) const;
  /// Returns the error for a query that none of `origins` meets, with what
  /// comes close.
  llvm::Error explainMiss(llvm::ArrayRef<Origin> origins) const;

private:
  /// A name, or a glob. A name may hold any character, so what is no glob is
  /// one.
  struct Pattern {
    explicit Pattern(llvm::StringRef text);
    bool matches(llvm::StringRef name) const;

    /// On the heap, since the glob points into it.
    std::unique_ptr<std::string> text;
    std::optional<llvm::GlobPattern> glob;
  };

  std::string suggestLines(llvm::ArrayRef<OriginInfo> infos) const;
  bool matchesFile(llvm::StringRef path) const;
  bool matchesFrame(const Frame &frame) const;
  bool matchesModule(llvm::StringRef path) const;

  std::string file;
  unsigned line = 0;
  std::optional<Pattern> module, symbol;
  std::optional<std::string> node;
};

} // namespace etymon

#endif // ETYMON_PROVENANCE_QUERY_H
