//===- ArrayKernel.h - TOSA compiled for each shape -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_SNIPPET_JIT_ARRAYKERNEL_H
#define ETYMON_LIB_SNIPPET_JIT_ARRAYKERNEL_H

#include "etymon/Program/Program.h"

#include <set>

namespace etymon {

/// A TOSA function of a snippet. The codegen pipeline needs static shapes, so
/// it becomes one program for each set of shapes that it meets.
class ArrayKernel {
public:
  /// Shapes that keep changing, as in `x[:i].sum()`, must not compile for ever.
  static constexpr size_t kMaxShapes = 8;

  ArrayKernel(std::string text, cache::Options options)
      : text(std::move(text)), options(std::move(options)) {}

  /// See `Snippet::runKernel`.
  llvm::Expected<bool> run(const int64_t *operands);

private:
  std::string text;
  cache::Options options;
  std::mutex mutex;
  /// Parsed at the first run.
  std::unique_ptr<Program> general;
  std::set<Shape> seen;
};

} // namespace etymon

#endif // ETYMON_LIB_SNIPPET_JIT_ARRAYKERNEL_H
