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

  bool matches(const OriginInfo &info) const;

private:
  bool matchesFrame(const Frame &frame) const;
  bool matchesModule(llvm::StringRef path) const;

  std::string file;
  unsigned line = 0;
  /// On the heap, since the glob points into it.
  std::unique_ptr<std::string> modulePattern;
  std::optional<llvm::GlobPattern> moduleGlob;
  std::optional<std::string> node;
};

} // namespace etymon

#endif // ETYMON_PROVENANCE_QUERY_H
