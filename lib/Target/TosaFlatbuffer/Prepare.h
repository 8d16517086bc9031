//===- Prepare.h - Making a module fit for TOSA 1.0 -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_TARGET_TOSAFLATBUFFER_PREPARE_H
#define ETYMON_LIB_TARGET_TOSAFLATBUFFER_PREPARE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace etymon::wire {

// The steps before a module is written, in order. They keep origins.

/// Returns `main` or the only public function, and erases the others.
mlir::FailureOr<mlir::func::FuncOp> keepEntry(mlir::ModuleOp module);

/// Turns int64 into int32 in `module`, signature included. The ops whose
/// results may not fit are marked, and named in a warning. Unless it
/// `isAskedFor`, this is done only if no call of `entry` can tell, and the
/// signature stays.
mlir::LogicalResult narrowInt64(mlir::ModuleOp module, mlir::func::FuncOp entry,
                                bool isAskedFor);

/// Reports the first op that a file of TOSA 1.0 has no way to hold.
mlir::LogicalResult checkRepresentable(mlir::ModuleOp module);

/// Makes each block a graph of its own, as a file has it: it uses no value from
/// outside, each input has a user, and each output has its own operator.
void closeBlocks(mlir::func::FuncOp entry);

/// Checks `module` against the specification of 1.0 with all its extensions,
/// and warns if it is beyond the level 8K.
mlir::LogicalResult validate(mlir::ModuleOp module);

} // namespace etymon::wire

#endif // ETYMON_LIB_TARGET_TOSAFLATBUFFER_PREPARE_H
