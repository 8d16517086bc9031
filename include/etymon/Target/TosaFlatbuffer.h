//===- TosaFlatbuffer.h - TOSA's own file format --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_TARGET_TOSAFLATBUFFER_H
#define ETYMON_TARGET_TOSAFLATBUFFER_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/MemoryBufferRef.h"

#include <optional>

namespace etymon {

struct TosaImportOptions {
  /// The `debug.json` is known to be this file's, and not that of a partition
  /// with the same operators.
  bool isDebugJsonSure = false;
  /// Leaves the weights unread, as resources without data.
  bool skipsWeights = false;
  /// Gets the op of each operator of the file, in the order of `getTosaOps`.
  std::vector<mlir::Operation *> *operators = nullptr;
};

/// Reads a TOSA 1.0 or 1.1 flatbuffer into verified TOSA with origins. These
/// come from `debugJson`, ExecuTorch's separate file, or else from the location
/// text of the operators. The buffers' identifiers name them in diagnostics.
/// Returns null after an error. The module does not refer to the buffers.
mlir::OwningOpRef<mlir::ModuleOp>
importTosa(mlir::MLIRContext *context, llvm::MemoryBufferRef flatbuffer,
           std::optional<llvm::MemoryBufferRef> debugJson = std::nullopt,
           const TosaImportOptions &options = {});

struct TosaExportOptions {
  /// Where to write a `debug.json`. Without it, origins go in location text.
  llvm::raw_ostream *debugJson = nullptr;
  /// Writes int64, which TOSA 1.0 lacks, as int32 even where it may not fit.
  bool narrowInt64 = false;
};

/// Writes `module` as a TOSA 1.0 flatbuffer, and leaves it as it is. After an
/// error, nothing has been written.
mlir::LogicalResult exportTosa(mlir::ModuleOp module, llvm::raw_ostream &os,
                               const TosaExportOptions &options = {});

} // namespace etymon

#endif // ETYMON_TARGET_TOSAFLATBUFFER_H
