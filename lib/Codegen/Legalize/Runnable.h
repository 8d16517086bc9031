//===- Runnable.h - What the JIT takes ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CODEGEN_LEGALIZE_RUNNABLE_H
#define ETYMON_LIB_CODEGEN_LEGALIZE_RUNNABLE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace etymon {

/// Reports each op of `function` that the JIT does not have, and each that
/// TOSA's verifiers let pass although it has no meaning.
mlir::LogicalResult checkRunnable(mlir::func::FuncOp function);

/// Whether `op` gives the same bits whatever its elements mean.
bool onlyMovesData(mlir::Operation *op);

} // namespace etymon

#endif // ETYMON_LIB_CODEGEN_LEGALIZE_RUNNABLE_H
