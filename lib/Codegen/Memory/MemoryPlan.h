//===- MemoryPlan.h - Where each tensor lives -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CODEGEN_MEMORY_MEMORYPLAN_H
#define ETYMON_LIB_CODEGEN_MEMORY_MEMORYPLAN_H

#include "etymon/Codegen/Abi.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/SetVector.h"

namespace etymon {

enum class Pool : uint8_t { Input, Output, Weight, Prepared, Arena };

/// Where a tensor lives: an argument's number, or an offset in bytes.
struct Place {
  bool operator==(const Place &other) const {
    return pool == other.pool && position == other.position;
  }

  Pool pool;
  int64_t position;
};

/// A place for each tensor of a function of calls of kernels and TOSA's control
/// flow. A reshape has the place of its input. The arguments of a loop's
/// regions have the places of its results. Variables count as inputs.
struct MemoryPlan {
  static mlir::FailureOr<MemoryPlan> create(mlir::func::FuncOp entry);

  Place getPlace(mlir::Value tensor) const;

  /// The calls that depend on weights alone.
  llvm::SmallVector<mlir::Operation *> prepareSteps;
  /// The other calls and the control flow of the function's own block.
  llvm::SmallVector<mlir::Operation *> mainSteps;
  llvm::DenseMap<mlir::Value, Place> places;
  /// If a loop yields one of its arguments as another, the value waits here
  /// while the arguments are overwritten.
  llvm::DenseMap<mlir::OpOperand *, Place> detours;
  /// How many of the last arguments and results are variables.
  unsigned numStates = 0;
  Abi abi;
};

/// Whether the kernel of `call` writes its result over its first operand.
bool isInPlace(mlir::func::CallOp call, mlir::SymbolTableCollection &symbols);

/// How many of the last arguments of `entry` are variables.
unsigned countStates(mlir::func::FuncOp entry);

/// The calls of `entry` that depend on weights alone, in order.
llvm::SetVector<mlir::Operation *> getFixedCalls(mlir::func::FuncOp entry);

/// The calls and the control flow of `block`, in order.
llvm::SmallVector<mlir::Operation *> getSteps(mlir::Block &block);

} // namespace etymon

#endif // ETYMON_LIB_CODEGEN_MEMORY_MEMORYPLAN_H
