//===- OutputFile.h - All-or-nothing file output --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_SUPPORT_OUTPUTFILE_H
#define ETYMON_SUPPORT_OUTPUTFILE_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace etymon {

/// Runs `write` on a temporary file and renames it to `path`, which is left as
/// it was on any failure, a full disk included. The path "-" is the standard
/// output, and a device or pipe is written in place.
llvm::Error
writeFile(llvm::StringRef path,
          llvm::function_ref<llvm::Error(llvm::raw_ostream &)> write);

} // namespace etymon

#endif // ETYMON_SUPPORT_OUTPUTFILE_H
