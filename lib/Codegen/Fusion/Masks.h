//===- Masks.h - Tensors too large to keep --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CODEGEN_FUSION_MASKS_H
#define ETYMON_LIB_CODEGEN_FUSION_MASKS_H

#include "mlir/IR/Operation.h"

namespace etymon {

/// Whether `op` broadcasts its operands to a result that is better computed
/// where it is read than kept.
bool isVastBroadcast(mlir::Operation *op);

/// Whether a few elementwise ops make `tensor` of such a broadcast and of small
/// tensors, as they make a causal mask of two rows of numbers.
bool isImplied(mlir::Value tensor);

/// Gives each elementwise op that reads an implied tensor a copy of the
/// ops that make it, so that they can join its kernel.
void copyImpliedTensors(mlir::Operation *root);

} // namespace etymon

#endif // ETYMON_LIB_CODEGEN_FUSION_MASKS_H
