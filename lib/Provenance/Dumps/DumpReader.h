//===- DumpReader.h - The dumps in logs and folders -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_DUMPS_DUMPREADER_H
#define ETYMON_LIB_PROVENANCE_DUMPS_DUMPREADER_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace etymon {

/// The IR that a tool printed at one moment. The strings last until the next.
struct Dump {
  enum class Kind : uint8_t {
    Before,
    After,
    /// What a pass left when it failed.
    Failed,
    /// A file without a header, such as the input of the compile.
    Plain,
  };

  Kind kind = Kind::Plain;
  /// The argument of the pass, as in `cse`, or else the name of its class.
  std::string pass;
  /// If the whole module was printed for a pass on one of its ops: the name of
  /// that op, and its symbol.
  std::string anchor, symbol;
  /// Without what else the tool wrote between its dumps.
  llvm::StringRef text;
  llvm::StringRef file;
  /// The line at which `text` starts.
  unsigned line = 1;
};

/// Calls `visit` on each dump at `path`, in the order in which they were
/// printed. The path is a file, a folder, or "-" for the standard input. Only
/// one dump is in memory at a time.
llvm::Error readDumps(llvm::StringRef path,
                      llvm::function_ref<llvm::Error(const Dump &)> visit);

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_DUMPS_DUMPREADER_H
