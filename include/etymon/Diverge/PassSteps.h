//===- PassSteps.h - A program after each pass ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_DIVERGE_PASSSTEPS_H
#define ETYMON_DIVERGE_PASSSTEPS_H

#include "etymon/Program/Program.h"

namespace etymon {

/// Makes the passes of an `mlir-opt` pass plugin known by name, for the rest of
/// the process. Loading one again does nothing.
llvm::Error loadPassPlugin(llvm::StringRef path);

struct PassStep {
  std::string name;
  /// Which of the passes that ran it was, from 1.
  size_t number;
  /// What the pass left.
  std::unique_ptr<Program> program;
};

struct PassSteps {
  /// One for each pass that changed the IR.
  std::vector<PassStep> steps;
  /// If the next pass failed, why. An earlier one may be to blame.
  std::string failure;
};

/// Runs `pipeline` on a copy of `program`, with tracking. The text is that of
/// `--pass-pipeline`, but needs no `builtin.module` around it, and passes on
/// functions nest by themselves. It may name upstream's passes, Etymon's and
/// those of plugins.
llvm::Expected<PassSteps> runPassSteps(Program &program,
                                       llvm::StringRef pipeline);

} // namespace etymon

#endif // ETYMON_DIVERGE_PASSSTEPS_H
