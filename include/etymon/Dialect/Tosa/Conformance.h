//===- Conformance.h - What the specification asks for --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_DIALECT_TOSA_CONFORMANCE_H
#define ETYMON_DIALECT_TOSA_CONFORMANCE_H

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace etymon {

/// Passes to each branch and loop under `root` what its regions use from
/// outside.
void isolateRegions(mlir::Operation *root);

/// The variables whose element types the specification does not list.
llvm::SmallVector<mlir::tosa::VariableOp>
findUnlistedVariables(mlir::ModuleOp module);

/// Checks all of `module` but the types of its variables against its target.
mlir::LogicalResult validateStrictly(mlir::ModuleOp module);

} // namespace etymon

#endif // ETYMON_DIALECT_TOSA_CONFORMANCE_H
