//===- Opaque.h - Ops that are known by name alone ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_SUPPORT_OPAQUE_H
#define ETYMON_SUPPORT_OPAQUE_H

// An op that this MLIR cannot represent still has operands, results and a
// location. It is kept as an unregistered op, whose name is its own behind
// `opaque.`, so it can be queried and listed, but not run.

#include "mlir/IR/Operation.h"

namespace etymon {

/// Returns the name of the opaque op that stands for one called `name`.
mlir::OperationName getOpaqueName(mlir::MLIRContext *context,
                                  llvm::StringRef name);
bool isOpaque(mlir::Operation *op);

/// Returns the name of `op`, or of the op that it stands for.
llvm::StringRef getOpName(mlir::Operation *op);

/// Puts an opaque op in the place of `op`, and returns it. `reason` says what
/// is missing, and completes "cannot run X: ...".
mlir::Operation *makeOpaque(mlir::Operation *op, const llvm::Twine &reason);
void setOpaqueReason(mlir::Operation *op, const llvm::Twine &reason);
/// Empty if none was given.
llvm::StringRef getOpaqueReason(mlir::Operation *op);

} // namespace etymon

#endif // ETYMON_SUPPORT_OPAQUE_H
