//===- Flops.h - The arithmetic of a TOSA op ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_PROGRAM_FLOPS_H
#define ETYMON_PROGRAM_FLOPS_H

#include "mlir/IR/Operation.h"

namespace etymon {

/// The arithmetic operations that the definition of `op` asks for, however it
/// is compiled. A multiply-add is two, and integers count as floats do.
double countFlops(mlir::Operation *op);

/// A measure of the cost of `op`: its FLOPs, or the cost of the elements that
/// it writes if that is more. An op that needs no code has none.
double estimateWork(mlir::Operation *op);

} // namespace etymon

#endif // ETYMON_PROGRAM_FLOPS_H
