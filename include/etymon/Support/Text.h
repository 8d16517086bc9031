//===- Text.h - From the bytes of a file to text --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_SUPPORT_TEXT_H
#define ETYMON_SUPPORT_TEXT_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace etymon {

/// Returns the text in `bytes` as UTF-8. A file is UTF-8, or UTF-16 if it has
/// that byte-order mark. The result has no mark, and lies in `bytes` or in
/// `storage`. It ends where they do.
llvm::Expected<llvm::StringRef> decodeText(llvm::StringRef bytes,
                                           std::string &storage);

/// Returns `text` with a question mark for each control character, so that text
/// from a file cannot steer a terminal.
std::string makePrintable(llvm::StringRef text);

} // namespace etymon

#endif // ETYMON_SUPPORT_TEXT_H
