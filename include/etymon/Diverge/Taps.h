//===- Taps.h - The values inside a program -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_DIVERGE_TAPS_H
#define ETYMON_DIVERGE_TAPS_H

#include "etymon/Program/Program.h"
#include "etymon/Provenance/Locations.h"
#include "llvm/ADT/MapVector.h"

namespace etymon {

/// Numbers the values of an entry function: its arguments, and then the results
/// of the ops in its block.
using ValueId = size_t;

/// A part of the entry function that computes `outputs` from `inputs`.
struct Slice {
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  /// In order, with the constants that they use.
  std::vector<mlir::Operation *> ops;
};

/// Finds the values of a program that hold the results of its origins, and cuts
/// the program up so that they can be seen. The program must outlive it.
class Taps {
public:
  struct Mark {
    Origin origin;
    ValueMark layout;
    ValueId value;
    /// What the model's other ops get in its place, if someone has put ops in
    /// between that have no origin or this one. Otherwise `value`.
    ValueId seen;
  };

  /// The first read of a variable counts as an argument, and its last write as
  /// an output.
  struct Variable {
    std::optional<ValueId> before, after;
  };

  /// Fails if the entry function holds anything but TOSA and calls, or uses a
  /// variable inside a branch or a loop.
  static llvm::Expected<Taps> create(Program &program);

  /// In program order. Marks on dead ops, in regions, or on a result with
  /// another number of elements are left out.
  llvm::ArrayRef<Mark> getMarks() const { return marks; }
  llvm::ArrayRef<ValueId> getOutputs() const { return outputs; }
  const llvm::MapVector<llvm::StringRef, Variable> &getVariables() const {
    return variables;
  }
  size_t getNumValues() const { return values.size(); }
  mlir::Value getValue(ValueId id) const { return values[id]; }
  /// The index of `op` among the program's ops, if it is TOSA.
  std::optional<size_t> getIndex(mlir::Operation *op) const;

  /// Chooses the values to look at, and returns stages that compute them in
  /// this order. Each takes only arguments and the outputs of earlier stages.
  ///
  /// A stage ends after a convolution or a matrix product, so repeated layers
  /// give equal stages that share cached code, and only a few values and packed
  /// weights are in memory at once.
  std::vector<Slice> select(llvm::ArrayRef<ValueId> order);
  /// The ops between `value` and the selected values that it depends on.
  Slice getSlice(ValueId value) const;
  /// The ops behind `wanted`. It takes every argument of the function, and the
  /// variables that are read.
  Slice getWhole(llvm::ArrayRef<ValueId> wanted) const;

  /// Makes a program of `slice`, which shares the weights.
  llvm::Expected<std::unique_ptr<Program>> extract(const Slice &slice) const;

private:
  explicit Taps(Program &program) : program(&program) {}

  mlir::LogicalResult read(mlir::func::FuncOp entry);
  mlir::LogicalResult followVariables(mlir::func::FuncOp entry);
  bool isInput(mlir::Operation *op) const;
  /// Goes back from `wanted` to arguments and to values that are `known`.
  Slice trace(llvm::ArrayRef<ValueId> wanted,
              llvm::function_ref<bool(ValueId)> isKnown) const;

  Program *program;
  std::vector<mlir::Value> values;
  llvm::DenseMap<mlir::Value, ValueId> ids;
  llvm::DenseMap<mlir::Operation *, size_t> indices;
  std::vector<Mark> marks;
  std::vector<ValueId> outputs;
  llvm::MapVector<llvm::StringRef, Variable> variables;
  /// For each later read of a variable, the value that it gives.
  llvm::DenseMap<mlir::Operation *, ValueId> rereads;
  llvm::DenseSet<ValueId> selected;
};

} // namespace etymon

#endif // ETYMON_DIVERGE_TAPS_H
