//===- Constants.h - The values of integer constants ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CODEGEN_LEGALIZE_CONSTANTS_H
#define ETYMON_LIB_CODEGEN_LEGALIZE_CONSTANTS_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Value.h"

#include <optional>

namespace etymon {

/// Returns `values`, or a copy of them if they are a resource. The result is
/// null if the resource has no data, or not that of its type.
mlir::DenseElementsAttr makeDense(mlir::ElementsAttr values);

/// Returns the sign-extended elements of `tensor`, if it is a constant.
std::optional<llvm::SmallVector<int64_t>> getIntegers(mlir::Value tensor);

} // namespace etymon

#endif // ETYMON_LIB_CODEGEN_LEGALIZE_CONSTANTS_H
