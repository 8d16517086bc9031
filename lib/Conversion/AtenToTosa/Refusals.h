//===- Refusals.h - Why a node cannot be lowered ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CONVERSION_ATENTOTOSA_REFUSALS_H
#define ETYMON_LIB_CONVERSION_ATENTOTOSA_REFUSALS_H

#include "etymon/Dialect/Aten/Aten.h"

namespace etymon::aten {

// Each reason completes "cannot lower X: ...".

inline constexpr llvm::StringLiteral kEmptyReason = "TOSA has no empty tensors";

/// Returns why TOSA cannot hold a value of `type`, or an empty string. An empty
/// tensor passes, since it may fold away.
std::string checkType(mlir::Type type);
bool isEmpty(mlir::Value value);

/// Says why the table has no lowering for `op`.
std::string explainMissingLowering(OperatorOp op);

} // namespace etymon::aten

#endif // ETYMON_LIB_CONVERSION_ATENTOTOSA_REFUSALS_H
