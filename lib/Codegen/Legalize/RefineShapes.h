//===- RefineShapes.h - Static shapes from those of the inputs ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CODEGEN_LEGALIZE_REFINESHAPES_H
#define ETYMON_LIB_CODEGEN_LEGALIZE_REFINESHAPES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace etymon {

/// Gives the arguments of `function` these `shapes`, if there are any, as
/// `spellShape` writes them. Then gives each value the static shape that
/// follows, and makes constants of the ops on shapes. What does not follow from
/// the arguments stays dynamic.
mlir::LogicalResult refineShapes(mlir::func::FuncOp function,
                                 llvm::ArrayRef<std::string> shapes);

} // namespace etymon

#endif // ETYMON_LIB_CODEGEN_LEGALIZE_REFINESHAPES_H
