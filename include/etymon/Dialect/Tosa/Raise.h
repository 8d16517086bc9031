//===- Raise.h - Constants and views as TOSA ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_DIALECT_TOSA_RAISE_H
#define ETYMON_DIALECT_TOSA_RAISE_H

#include "mlir/IR/Operation.h"

namespace etymon {

/// Other compilers mix constants and views from the arith, tensor and linalg
/// dialects into their TOSA. This writes those under `root` that have static
/// shapes as TOSA, at their own locations, and leaves every other op.
void raiseToTosa(mlir::Operation *root);

} // namespace etymon

#endif // ETYMON_DIALECT_TOSA_RAISE_H
