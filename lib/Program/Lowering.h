//===- Lowering.h - Running the pipelines on a program --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROGRAM_LOWERING_H
#define ETYMON_LIB_PROGRAM_LOWERING_H

#include "etymon/Pipelines/Pipelines.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

namespace etymon {

/// Without `verifiesEach`, the module is verified only at the end.
llvm::Error runPasses(mlir::ModuleOp module,
                      llvm::function_ref<void(mlir::OpPassManager &)> build,
                      bool verifiesEach = true);

/// Runs one of the code generation pipelines on a copy of `tosa`.
llvm::Expected<mlir::OwningOpRef<mlir::ModuleOp>>
lowerCopy(mlir::ModuleOp tosa,
          void (*build)(mlir::OpPassManager &, const CodegenOptions &),
          CodegenOptions options);

/// Takes the result of the call pipeline on to the LLVM dialect.
llvm::Error lowerBodies(mlir::ModuleOp module, const CodegenOptions &options);

} // namespace etymon

#endif // ETYMON_LIB_PROGRAM_LOWERING_H
