//===- TosaOrigins.h - Origins in TOSA flatbuffers ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_TARGET_TOSAORIGINS_H
#define ETYMON_TARGET_TOSAORIGINS_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/MemoryBufferRef.h"

#include <optional>

namespace etymon {

/// An op that was read from a flatbuffer, with what the file says about it.
struct ImportedOperator {
  mlir::Operation *op;
  /// The name of its first output, which `debug.json` refers to.
  llvm::StringRef output;
  /// As the flatbuffer has them: `CONV2D` and 3.
  llvm::StringRef name;
  uint32_t id;
  llvm::StringRef locationText;
};

/// Gives `operators`, in the order of the file `fileName`, their origins, and
/// restores what else `getLocationTexts` kept of `module`. Debug data that does
/// not belong to the operators gives an error or a warning, and no origin.
mlir::LogicalResult attachImportedOrigins(
    mlir::ModuleOp module, llvm::ArrayRef<ImportedOperator> operators,
    llvm::StringRef fileName, std::optional<llvm::MemoryBufferRef> debugJson,
    bool isDebugJsonSure = false);

/// Returns the location text for each op of `getTosaOps(module)`, constants
/// included. Without `withOrigins` these hold only how the module is called.
std::vector<std::string> getLocationTexts(mlir::ModuleOp module,
                                          bool withOrigins);

} // namespace etymon

#endif // ETYMON_TARGET_TOSAORIGINS_H
