//===- OutputFile.h - All-or-nothing file output --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_SUPPORT_OUTPUTFILE_H
#define ETYMON_SUPPORT_OUTPUTFILE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace etymon {

/// What follows the name of a file in the name of its temporary one.
constexpr llvm::StringLiteral kTemporarySuffix = ".tmp-etymon";

enum class Access : uint8_t {
  /// A file keeps its owner and its rights, and a link its target.
  Kept,
  /// A file for the owner alone takes the place of whatever has that name.
  Private,
};

/// Runs `write` on a temporary file and renames it to `path`, which is left as
/// it was on any failure, a full disk included. The temporary file of a writer
/// that was killed is removed by the next one. The path "-" is the standard
/// output, and a device or pipe is written in place.
llvm::Error
writeFile(llvm::StringRef path,
          llvm::function_ref<llvm::Error(llvm::raw_ostream &)> write,
          Access access = Access::Kept);

struct FileBytes {
  llvm::StringRef path, bytes;
};

/// Writes files that belong together: none is replaced until all are written.
llvm::Error writeFiles(llvm::ArrayRef<FileBytes> files,
                       Access access = Access::Kept);

} // namespace etymon

#endif // ETYMON_SUPPORT_OUTPUTFILE_H
