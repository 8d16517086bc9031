//===- DebugJson.h - ExecuTorch's Arm debug data --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_TARGET_DEBUGJSON_H
#define ETYMON_TARGET_DEBUGJSON_H

#include "mlir/IR/Operation.h"

namespace etymon {

/// Returns the TOSA ops under `root` in order, constants included and
/// terminators not. An op's place in this list is its index.
llvm::SmallVector<mlir::Operation *> getTosaOps(mlir::Operation *root);

/// Whether `debug.json` has an event for the TOSA op `op`. Constants have none,
/// nor have the ops of variables that lack an output for an event to name.
bool hasDebugEvent(mlir::Operation *op);

/// Writes the `debug.json` of the TOSA ops under `root`: one event for each op
/// that is not a constant. docs/formats.md gives the layout.
void writeDebugJson(mlir::Operation *root, llvm::raw_ostream &os);

/// On a TOSA op: its event as one line of JSON, for `location.text`.
constexpr llvm::StringLiteral kLocationTextAttr = "etymon.location_text";

/// Sets `kLocationTextAttr` on each op under `root` that has an event.
void attachLocationText(mlir::Operation *root);

} // namespace etymon

#endif // ETYMON_TARGET_DEBUGJSON_H
