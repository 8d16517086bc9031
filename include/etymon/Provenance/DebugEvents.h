//===- DebugEvents.h - Debug JSON for any backend -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_PROVENANCE_DEBUGEVENTS_H
#define ETYMON_PROVENANCE_DEBUGEVENTS_H

#include "mlir/IR/Operation.h"

namespace llvm::json {
class OStream;
} // namespace llvm::json

namespace etymon {

/// An op of a backend's output, which need not be an MLIR op.
struct BackendOp {
  /// Holds its origins.
  mlir::Location loc;
  /// Tells it from the other ops, as `conv2d_7` does.
  std::string nodeName;
  /// Its operator, and the number that the backend has for that.
  std::string operatorName;
  int64_t operatorId = 0;
};

/// Writes the debug JSON of docs/formats.md, with one event for each of `ops`.
void writeDebugEvents(llvm::ArrayRef<BackendOp> ops, llvm::raw_ostream &os);

/// Writes the debug JSON of the ops under `root` that do work, in any dialect.
/// The third, if an `arith.addf`, is the node `addf_2` of the operator
/// `arith.addf`, whose id is 0. Constants are counted but have no events.
void writeDebugEvents(mlir::Operation *root, llvm::raw_ostream &os);

/// Returns one event as a line of JSON, for a format that stores it in its op.
/// It holds the origins in `loc`, and does not name the op. `addKeys` may write
/// further attributes.
std::string formatDebugEvent(
    mlir::Location loc, int64_t eventId,
    llvm::function_ref<void(llvm::json::OStream &)> addKeys = nullptr);

} // namespace etymon

#endif // ETYMON_PROVENANCE_DEBUGEVENTS_H
