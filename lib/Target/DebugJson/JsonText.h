//===- JsonText.h - JSON from any file ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_TARGET_DEBUGJSON_JSONTEXT_H
#define ETYMON_LIB_TARGET_DEBUGJSON_JSONTEXT_H

#include "llvm/Support/JSON.h"

namespace etymon {

constexpr size_t kMaxJsonBytes = size_t(256) << 20;
constexpr size_t kMaxJsonDepth = 64;

/// Parses debug data within the limits above. The order of an `nn_module_stack` matters, and llvm::json
/// forgets it, so that object is read as an array: key, value, key, value.
llvm::Expected<llvm::json::Value> parseDebugData(llvm::StringRef text);

} // namespace etymon

#endif // ETYMON_LIB_TARGET_DEBUGJSON_JSONTEXT_H
