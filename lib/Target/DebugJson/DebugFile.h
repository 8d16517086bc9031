//===- DebugFile.h - Origins from a separate debug.json -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_TARGET_DEBUGJSON_DEBUGFILE_H
#define ETYMON_LIB_TARGET_DEBUGJSON_DEBUGFILE_H

#include "etymon/Target/TosaOrigins.h"

namespace etymon {

/// Gives each of `operators` the origins of its event in `debugJson`. Unless
/// the events are those of exactly these operators, none gets any. Unless
/// `isSure`, that includes a file that may be a twin partition's.
mlir::LogicalResult readDebugFile(mlir::MLIRContext *context,
                                  llvm::MemoryBufferRef debugJson,
                                  llvm::ArrayRef<ImportedOperator> operators,
                                  llvm::StringRef fileName, bool isSure);

} // namespace etymon

#endif // ETYMON_LIB_TARGET_DEBUGJSON_DEBUGFILE_H
