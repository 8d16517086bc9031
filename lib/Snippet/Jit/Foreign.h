//===- Foreign.h - Functions that users write in MLIR ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_SNIPPET_JIT_FOREIGN_H
#define ETYMON_LIB_SNIPPET_JIT_FOREIGN_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

namespace etymon {

/// Lowers `text` to the LLVM dialect and moves it into `module`, in the place
/// of the declaration of `kForeignEntry`.
llvm::Error linkForeign(mlir::ModuleOp module, llvm::StringRef text,
                        bool checks);

} // namespace etymon

#endif // ETYMON_LIB_SNIPPET_JIT_FOREIGN_H
