//===- ShapeOps.h - TOSA's ops on shapes ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CODEGEN_LEGALIZE_SHAPEOPS_H
#define ETYMON_LIB_CODEGEN_LEGALIZE_SHAPEOPS_H

#include "mlir/IR/Operation.h"

namespace etymon {

/// Whether `op` computes a shape or checks one, or is opaque because it takes
/// one that is computed.
bool isShapeOp(mlir::Operation *op);

/// Replaces such an op, once the shapes that it takes are known: by a constant,
/// by nothing, or by an op that MLIR has. Returns that op or null, and `op`
/// itself if it has to stay.
mlir::FailureOr<mlir::Operation *> resolveShapeOp(mlir::Operation *op);

} // namespace etymon

#endif // ETYMON_LIB_CODEGEN_LEGALIZE_SHAPEOPS_H
