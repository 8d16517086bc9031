//===- Stops.h - Where a debugger stops for each line ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CODEGEN_LLVM_STOPS_H
#define ETYMON_LIB_CODEGEN_LLVM_STOPS_H

#include "etymon/Provenance/Origin.h"
#include "mlir/IR/BuiltinOps.h"

namespace etymon {

/// The point at which the program reaches a line of the model.
struct Stop {
  /// The first op that does the work of `origin`, or else that carries it.
  mlir::Operation *before;
  Origin origin;
  /// The outer frames of `origin`, down to the one that is at the line.
  llvm::SmallVector<Frame> frames;
  /// How many earlier stops have the same frames.
  unsigned repeat;
};

/// Returns, in order, a stop for each frame of each origin in `main`, but for
/// the outer frames that an origin shares with the one before it. `prepare`
/// gets stops only for the stacks that `main` lacks.
std::vector<Stop> findStops(mlir::ModuleOp module);

} // namespace etymon

#endif // ETYMON_LIB_CODEGEN_LLVM_STOPS_H
