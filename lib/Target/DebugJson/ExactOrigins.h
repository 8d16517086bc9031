//===- ExactOrigins.h - Etymon's own key in location text -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_TARGET_DEBUGJSON_EXACTORIGINS_H
#define ETYMON_LIB_TARGET_DEBUGJSON_EXACTORIGINS_H

#include "mlir/IR/Operation.h"
#include "llvm/Support/JSON.h"

namespace etymon {

/// What ExecuTorch's layout cannot hold stands under this key of an event.
constexpr llvm::StringLiteral kExactKey = "etymon";
constexpr int64_t kExactVersion = 1;

/// Returns the value of the key for `op`, or nothing if there is nothing to
/// keep. The first op of a function also speaks for the function and its
/// module. What cannot be written is left out with a warning.
std::optional<llvm::json::Value> writeExact(mlir::Operation *op, bool isFirst,
                                            bool withOrigins);

/// Restores all that `writeExact` kept. Returns whether that included the
/// location of `op` itself.
llvm::Expected<bool> readExact(const llvm::json::Value &exact,
                               mlir::Operation *op);

} // namespace etymon

#endif // ETYMON_LIB_TARGET_DEBUGJSON_EXACTORIGINS_H
