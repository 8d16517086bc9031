//===- Obstacles.h - Valid text that MLIR 22 cannot read ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROGRAM_OBSTACLES_H
#define ETYMON_LIB_PROGRAM_OBSTACLES_H

#include "etymon/Provenance/Dumps/Scanner.h"

namespace etymon {

/// Says, with its place in `file`, what keeps this MLIR from reading `text`:
/// TOSA from before 1.0, or the custom syntax of an op that it lacks. Returns
/// nothing if there is neither, and the text is malformed.
std::optional<std::string> findObstacle(mlir::MLIRContext &context,
                                        const ScannedText &text,
                                        llvm::StringRef file);

/// Whether `text` is MLIR, but more than a program in TOSA or the aten dialect.
bool isForeign(mlir::MLIRContext &context, const ScannedText &text);

} // namespace etymon

#endif // ETYMON_LIB_PROGRAM_OBSTACLES_H
