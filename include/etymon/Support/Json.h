//===- Json.h - JSON from any file ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_SUPPORT_JSON_H
#define ETYMON_SUPPORT_JSON_H

#include "llvm/Support/JSON.h"

namespace etymon {

constexpr size_t kMaxJsonBytes = size_t(256) << 20;
constexpr size_t kMaxJsonDepth = 64;

/// Parses JSON within the limits above. llvm::json forgets the order of keys,
/// so an object under `orderedKey` is read as an array: key, value, key, value.
llvm::Expected<llvm::json::Value> parseJson(llvm::StringRef text,
                                            llvm::StringRef orderedKey = {});

} // namespace etymon

#endif // ETYMON_SUPPORT_JSON_H
