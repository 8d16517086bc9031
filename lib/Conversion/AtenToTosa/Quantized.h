//===- Quantized.h - Sums of products of integers -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CONVERSION_ATENTOTOSA_QUANTIZED_H
#define ETYMON_LIB_CONVERSION_ATENTOTOSA_QUANTIZED_H

#include "Node.h"

namespace etymon::aten {

/// The type in which TOSA adds up products of `input`: i32 or i48.
mlir::Type getAccumulatorType(mlir::Value input);

/// Brings sums of 48 bits to 32, by the node's argument `shift`.
mlir::Value narrowSums(Node &n, mlir::Value sums);

} // namespace etymon::aten

#endif // ETYMON_LIB_CONVERSION_ATENTOTOSA_QUANTIZED_H
