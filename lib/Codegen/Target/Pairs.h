//===- Pairs.h - Dot products of 16-bit integers --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CODEGEN_TARGET_PAIRS_H
#define ETYMON_LIB_CODEGEN_TARGET_PAIRS_H

#include "mlir/IR/Builders.h"

namespace etymon {

/// Multiplies two vectors of i16, and adds each two neighbouring products into
/// an i32, which wraps. On x86 that is `pmaddwd`, and LLVM joins it with the
/// sum that follows into VNNI's `vpdpwssd` where the processor has that.
mlir::Value multiplyPairs(mlir::ImplicitLocOpBuilder &b, mlir::Value lhs,
                          mlir::Value rhs);

} // namespace etymon

#endif // ETYMON_LIB_CODEGEN_TARGET_PAIRS_H
