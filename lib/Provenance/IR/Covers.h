//===- Covers.h - One line for DWARF on an op with several ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_IR_COVERS_H
#define ETYMON_LIB_PROVENANCE_IR_COVERS_H

#include "mlir/IR/Operation.h"

namespace etymon {

/// MLIR translates a fusion of two lines to line 0. This covers each fusion in
/// an `llvm.func` under `root` with its first part, the primary origin.
/// Unless `alsoPlain`, a location that holds no origin is left alone.
void coverFusionsForDwarf(mlir::Operation *root, bool alsoPlain);

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_IR_COVERS_H
