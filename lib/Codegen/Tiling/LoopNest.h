//===- LoopNest.h - linalg ops as strided loops ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CODEGEN_TILING_LOOPNEST_H
#define ETYMON_LIB_CODEGEN_TILING_LOOPNEST_H

#include "Tiling/Access.h"

#include <optional>

namespace etymon {

/// Which of the ops beside a reduction may join its loops.
struct Neighbours {
  bool fill = false, epilogue = false;
};

/// A `linalg.generic` on buffers with one result, and for a reduction also the
/// ops that set and use its accumulator. Views and transposes are all strides
/// here, loops of one iteration are dropped, and loops that run on through
/// memory are merged.
struct LoopNest {
  static std::optional<LoopNest> match(mlir::linalg::GenericOp op,
                                       Neighbours wanted);
  /// The same, but with the loops of `op` as they are.
  static std::optional<LoopNest> read(mlir::linalg::GenericOp op,
                                      Neighbours wanted);
  /// Returns those neighbours that can join `op` without a change of meaning.
  static Neighbours findNeighbours(mlir::linalg::GenericOp op);

  /// Erases the ops, once their work is done by others.
  void erase();

  bool hasReduction() const { return extents.size() > numParallel; }
  /// The last parallel loop runs over the columns of the result. If the nest is
  /// a product, these are its factor that is the same for all columns and the
  /// one that is not; otherwise both are null.
  std::pair<const Access *, const Access *> getFactors() const;

  mlir::linalg::GenericOp op;
  /// If set, the fill that gives the accumulator the value `initial`.
  mlir::linalg::GenericOp fill;
  mlir::Value initial;
  /// If set, the elementwise op whose argument `accumulator` is the result of
  /// `op`, which is then never stored.
  mlir::linalg::GenericOp epilogue;
  mlir::Value accumulator;

  /// The parallel loops in the order of the output, then the reduced ones.
  /// There is at least one parallel loop.
  llvm::SmallVector<int64_t> extents;
  unsigned numParallel = 0;
  /// The width of the blocks of packed weights, or 0, and their loop in `op`.
  int64_t blockWidth = 0;
  unsigned blockedLoop = 0;
  /// The loops that were joined into the last parallel loop but one, if any.
  llvm::SmallVector<int64_t, 3> rowExtents;

  llvm::SmallVector<Access, 2> inputs;
  llvm::SmallVector<Access, 2> epilogueInputs;
  /// Its name is null unless `op` starts from what the output holds.
  Access output;
};

} // namespace etymon

#endif // ETYMON_LIB_CODEGEN_TILING_LOOPNEST_H
