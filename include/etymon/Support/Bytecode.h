//===- Bytecode.h - Bytecode with a checksum ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_SUPPORT_BYTECODE_H
#define ETYMON_SUPPORT_BYTECODE_H

// MLIR's reader trusts its input, and may crash or hang on one changed byte. So
// the bytecode that Etymon writes has a checksum, in the name of its producer,
// which other tools pass over.

#include "mlir/IR/Operation.h"
#include "llvm/Support/Error.h"

namespace etymon {

mlir::LogicalResult writeBytecode(mlir::Operation *op, llvm::raw_ostream &os);

/// Fails if `bytes` are bytecode with a checksum that is wrong. `afterBlock` is
/// called after each megabyte.
llvm::Error checkBytecode(llvm::StringRef bytes,
                          llvm::function_ref<void()> afterBlock = nullptr);

} // namespace etymon

#endif // ETYMON_SUPPORT_BYTECODE_H
