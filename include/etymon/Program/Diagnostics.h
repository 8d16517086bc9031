//===- Diagnostics.h - MLIR diagnostics as llvm::Error --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_PROGRAM_DIAGNOSTICS_H
#define ETYMON_PROGRAM_DIAGNOSTICS_H

#include "mlir/IR/Location.h"
#include "llvm/Support/Error.h"

namespace etymon {

/// Runs `action`. If it fails, returns the errors that it emitted in `context`,
/// each as "file:line: message"; as an `UnsupportedError` if all are such.
/// Its warnings are added to `warnings`, if that is given.
llvm::Error collectErrors(mlir::MLIRContext &context,
                          llvm::function_ref<mlir::LogicalResult()> action,
                          std::vector<std::string> *warnings = nullptr);

/// Returns "file:line: " for the user's line behind `loc`, or an empty string.
std::string formatPlace(mlir::Location loc);

} // namespace etymon

#endif // ETYMON_PROGRAM_DIAGNOSTICS_H
